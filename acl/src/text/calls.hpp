// Calls of OpenCL's functions, reduced to those of scalars.
#pragma once

#include "text/terms.hpp"

namespace acl::detail {

/// Which operand of the function is written `&name`, if any.
std::optional<std::size_t> pointer_operand_of(std::string_view name);

/// A pointer is given as what it points to.
Term call_term(std::string_view name, const std::vector<Term>& operands);

}  // namespace acl::detail
