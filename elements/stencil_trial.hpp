// Finds the stencils that formulas amount to, however they are spelled: it raises one cell of
// uniform fields on the host, and sees how far each node follows.
#pragma once

#include <boost/container/flat_map.hpp>

#include "elements/field_weights.hpp"

namespace heddle::detail {

/// The weight of the cell at each offset, where that is not 0.
using Stencil = boost::container::flat_map<Coordinates, double>;
/// A node that has none is left out.
using Stencils = std::unordered_map<const Node*, Stencil>;
/// For reads, the values that were assigned to their fields.
using Definitions = std::unordered_map<const Node*, const Node*>;

class StencilTrial {
 public:
  explicit StencilTrial(const FieldWeights& tree) : tree_(tree) {}

  /// What each node applies to the field, directly or through `definitions`.
  Stencils on_field(const View& field, const Definitions& definitions);
  /// What each node applies to `stage`, and to its copies, where that has the values of `field`.
  Stencils on_stage(const Node& stage, const View& field);

 private:
  class Pass;

  const FieldWeights& tree_;
  /// Values computed by all passes. Those that come after too many find nothing.
  std::size_t work_ = 0;
};

double sum_of(const Stencil& stencil);
/// Whether one is a positive multiple of the other, but for the weight of the cell itself.
bool have_like_neighbours(const Stencil& a, const Stencil& b);
/// 1 if both draw more on the same side, -1 if on opposite sides, and otherwise 0.
int compare_leaning(const Stencil& a, const Stencil& b);
/// Whether it goes on from the cell, away from one neighbour.
bool extrapolates(const Stencil& stencil);
/// Whether `step` is 1 + A + A A / 2 and up to two further terms, for some multiple A of `rate`.
bool is_taylor_series(const Stencil& step, const Stencil& rate);
/// What is left without the part that is the same on opposite sides.
Stencil odd_part(const Stencil& stencil);

}  // namespace heddle::detail
