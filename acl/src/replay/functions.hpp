// OpenCL's functions of scalars, on Heddle's nodes.
#pragma once

#include "replay/arithmetic.hpp"

namespace acl::detail {

/// A floating function of integers computes in `real`.
Value apply_call(std::string_view name, std::span<const Value> operands, core::Type real);

}  // namespace acl::detail
