// A boundary rule chooses its ghost value at an edge, and a folded read chooses its offset there.
// Where both mean the same cell, one choice does.
#pragma once

#include "generator/graph/formula.hpp"

namespace heddle::detail {

/// Adds a select that agrees with `select` at every cell of `box`.
TermId add_edge_select(Formula& formula, const Term& select, const Box& box);

}  // namespace heddle::detail
