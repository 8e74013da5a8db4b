// Turns a shifted read into a folded access and the terms that its boundary rules add.
#pragma once

#include "generator/graph/formula.hpp"

namespace heddle::detail {

/// The version that a read sees of its grid, or of one that its boundary rules use.
using VersionOf = Callback<Version(const Grid&)>;

/// The value of `view` at `offsets` from each of its cells. Throws if that passes a face which has
/// no rule. At a corner, the rule of the highest axis is applied last.
TermId read_with_boundaries(Formula& formula, const View& view, const Coordinates& offsets,
                            VersionOf version_of, Where where);

/// A cell's coordinate along an axis of `view`, moved by `offset` and wrapped as a read would be.
TermId shifted_coordinate(Formula& formula, const View& view, int axis, std::int64_t offset);

}  // namespace heddle::detail
