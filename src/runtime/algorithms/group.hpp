#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

struct GroupSums {
  Value before;  // over the items before this one
  Value total;
};

/// Holds barriers, before which and after which the caller's own local stores are visible.
GroupSums group_sums(const Value& value, Where where);

}  // namespace heddle::detail::algorithms
