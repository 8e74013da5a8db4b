#pragma once

#include "elements/statement.hpp"

namespace heddle::detail {

/// The grids that nothing but these statements holds, and that each step overwrites before it
/// reads.
std::vector<const Grid*> private_grids(std::span<const Statement> statements);

}  // namespace heddle::detail
