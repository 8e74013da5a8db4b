// A cell's place in a list of cells, as terms.
#pragma once

#include "generator/transform/cell_step.hpp"

namespace heddle::detail {

/// For the cells of the list's box: an i64, which is -1 where the cell is not listed. Any other
/// coordinates still read within the table.
TermId place_in_list(Formula& formula, const ListedCells& listed);

}  // namespace heddle::detail
