#pragma once

#include "elements/grid.hpp"

namespace heddle::detail {

/// Gives one face of the field its rule. Throws, and changes nothing, if the rule does not suit it.
void install_rule(const View& field, int axis, Side side, const BoundaryRule& rule, Where where);

/// Throws unless the rule makes sense, for cells or members of that type.
void check_rule_suits(const BoundaryRule& rule, Type stored, Where where);

// Of a cell beyond a face. `distance` is 0 for the first.

struct RobinWeights {
  double of_given = 0;
  double of_mirrored = 0;
};
/// They are not finite if no value of that cell meets the rule.
RobinWeights robin_weights(const BoundaryRule& rule, std::int64_t distance);
/// `cell` counts inwards from the face.
double extrapolation_weight(int order, int cell, std::int64_t distance);

}  // namespace heddle::detail
