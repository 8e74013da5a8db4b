// A node's cells, and what it reads from memory, in terms of the cells of a tile's domain.
#pragma once

#include "generator/transform/sites.hpp"

namespace heddle::detail {

/// The node's own coordinate along one of its axes.
TermId own_coordinate(Formula& formula, const Site& site, int axis);
/// Whether the domain's cell is one of the site's. It is taken to lie in `known`.
TermId is_at_site(Formula& formula, const Site& site, const Box& known);
/// For an access that needs no gather; see `needs_gather`.
Access in_domain(Access access, const Site& site);
/// The same grid and member, at its first cell.
Access first_element_of(Access access);
/// How many elements after that the node's cell lies. For the domain's other cells, any in the
/// grid.
TermId elements_to_cell(Formula& formula, const Access& access, const Site& site);

}  // namespace heddle::detail
