// Decides whether some nodes of a step are bounded stencils over one domain, which is what a tile
// needs.
#pragma once

#include "generator/transform/sites.hpp"

namespace heddle::detail {

struct TiledCells {
  Shape domain;
  std::array<bool, max_rank> wraps{};
  /// The cells at which no large view ends and no read meets a boundary, as far as that is a box.
  Box interior;
  /// Every field starts at the domain's first cell, and has its axes.
  bool is_plain = true;
  /// That the values at its points have room for.
  std::int64_t most_steps = INT64_MAX;

  /// Whether most of the domain can skip the work of these cells.
  bool is_sparse(const Box& box) const { return 4 * cells_in(box) <= domain.cells(); }
};

/// The times of a graph's nodes. With `repeats`, they are its `repeated_span` and follow
/// themselves.
struct NodeSpan {
  int begin = 0;
  int end = 0;
  bool repeats = false;
};

struct Stencils : TiledCells {
  /// Why the nodes cannot be tiled, in a user's words; or empty.
  std::string obstacle;

  const CellStep* step = nullptr;
  NodeSpan span;
  std::span<const CellNode> nodes;
  std::optional<Sites> sites;
  std::vector<const Grid*> written;  // by first write
  /// Those of them that nothing here reads and that have no site. They are stored in place.
  std::set<const Grid*> outlets;
  /// The fields that a tile loads once for each cell, to pass their values on.
  std::set<const Grid*> loaded;
  /// Whether it has points, and a pass without them leaves nothing wrong that a later pass over the
  /// cells near them would not replace.
  bool may_be_repaired = false;
  WantedCells wanted;  // as in the context
};

/// The step must outlive them.
Stencils stencils_of(const CellStep& step, NodeSpan span, const Context& context);

/// Whether a node at `site` cannot read this as a row, and has to work out each cell's place.
bool needs_gather(const Access& read, const Site& site, const Shape& domain);

}  // namespace heddle::detail
