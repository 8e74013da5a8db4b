// Where faces meet without sharing corners: at a T-junction, or between patches meshed apart.
#pragma once

#include "runtime/io/solids/faces.hpp"

namespace heddle::detail::solids {

/// For each of `edges`, the others that run beside its middle, within half a cell.
std::vector<std::vector<std::size_t>> edges_beside(const Points& points, const Edges& edges);

}  // namespace heddle::detail::solids
