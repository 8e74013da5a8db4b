// What every probe does with its series.
#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

/// The shape of what one step records. Throws if no probe can stand here.
Shape sample_shape(const ViewRef& series, Where where);

/// Along the last axis.
Value present_slot(const View& series, Where where);

}  // namespace heddle::detail::algorithms
