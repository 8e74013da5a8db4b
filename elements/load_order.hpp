#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// Drops the loads that nothing uses, and sorts each run of loads by first use. C++ leaves the
/// order of operands open, and a kernel's text must not depend on the host's compiler.
void order_loads(Actions& body);

}  // namespace heddle::detail
