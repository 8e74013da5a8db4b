// Turns a shifted read into a folded access and the terms that its boundary rules add.
#pragma once

#include <optional>

#include "generator/graph/formula.hpp"

namespace heddle::detail {

/// The version that a read sees of its grid, or of one that its boundary rules use.
using VersionOf = Callback<Version(const Grid&)>;

/// The value of `view` at `offsets` from each of its `cells`. Throws if that passes a face which
/// has no rule. At a corner, the rule of the highest axis is applied last.
TermId read_with_boundaries(Formula& formula, const View& view, const Coordinates& offsets,
                            const Box& cells, VersionOf version_of, Where where);

/// What `target` stores when it is assigned `value`: a Dirichlet wall cell takes its rule's value.
TermId with_held_walls(Formula& formula, const View& target, TermId value, VersionOf version_of,
                       Where where);
/// The cells that take the value, if there are others.
std::optional<Box> cells_between_walls(const View& target);

/// For a coordinate that is at most `extent` beyond a face.
TermId folded_once(Formula& formula, TermId at, std::int64_t extent, std::array<Fold, 2> folds);

/// A cell's coordinate along an axis of `view`, moved by `offset` and wrapped as a read would be.
TermId shifted_coordinate(Formula& formula, const View& view, int axis, std::int64_t offset);

}  // namespace heddle::detail
