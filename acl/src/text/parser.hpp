#pragma once

#include "elements/formula.hpp"

namespace acl::detail {

/// The formula that the text of a parsed or text element spells.
Element parse_text(const Formula& source);

bool is_name_character(char c);

}  // namespace acl::detail
