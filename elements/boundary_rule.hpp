#pragma once

#include "elements/grid.hpp"

namespace heddle::detail {

/// Gives one face of the field its rule. Throws, and changes nothing, if the rule does not suit it.
void install_rule(const View& field, int axis, Side side, const BoundaryRule& rule, Where where);

}  // namespace heddle::detail
