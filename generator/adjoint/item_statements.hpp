#pragma once

#include "generator/adjoint/model.hpp"

namespace heddle::detail::autodiff {

/// With its loops unrolled and its branches as selects.
ModelPart item_statements(const ItemKernel& kernel, Where where);

}  // namespace heddle::detail::autodiff
