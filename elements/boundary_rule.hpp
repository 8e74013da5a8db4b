#pragma once

#include <map>

#include "elements/grid.hpp"

namespace heddle::detail {

/// The rule as that face of the field keeps it. Throws if it does not suit the field.
BoundaryRule rule_for(const View& field, int axis, Side side, BoundaryRule rule, Where where);

/// Throws unless the rule makes sense, for cells or members of that type.
void check_rule_suits(const BoundaryRule& rule, Type stored, Where where);

/// Visits the scalars and fields that it reads.
void for_each_value_of(const BoundaryRule& rule, Callback<void(const View&)> visit);
/// Whether its value may differ from cell to cell of the face.
bool varies_along_face(const BoundaryRule& rule);
/// Why no linear solve can use the grid's rules, or nothing.
std::string obstacle_to_solve(const Grid& grid);
/// Gives words that are equal for grids whose rules act alike, but for the values that they read.
void for_each_word_of_rules(const Grid& grid, Callback<void(std::uint64_t)> take);

// Of a cell beyond a face. `distance` is 0 for the first.

struct RobinWeights {
  double of_given = 0;
  double of_mirrored = 0;
};
/// Where the face lies between equal cells. They are not finite if no value meets the rule.
RobinWeights robin_weights(const BoundaryRule& rule, std::int64_t distance);

/// A weighted sum of the grid's cells, plus a multiple of the rule's value.
struct GhostTerms {
  std::map<std::int64_t, double> by_depth;  // 0 is the outermost cell. It may pass the far face
  double of_value = 0;
};
/// What each kind of rule means. A negative distance is that of a cell inside.
GhostTerms ghost_terms(const Grid& grid, int axis, Side side, std::int64_t distance);
/// For a grid that has a place.
double ghost_position(const Grid& grid, int axis, Side side, std::int64_t distance);

}  // namespace heddle::detail
