#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// Throws if some items of a group might reach a barrier that others do not.
void check_barriers(const Actions& body);

}  // namespace heddle::detail
