// The numbers of OpenCL C, and the names that it predefines.
#pragma once

#include "elements/formula.hpp"

namespace acl::detail {

/// Takes a number from the start of `text`. Null if it is malformed, or its type cannot hold it.
Element take_number(std::string_view& text);

/// Null if the name is not predefined.
Element named_constant(std::string_view name);

}  // namespace acl::detail
