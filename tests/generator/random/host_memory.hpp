// The interpreter's copies of grids.
#pragma once

#include <map>

#include "values.hpp"

namespace heddle::oracle {

/// A grid's cells as `read()` gives them: dense, with x fastest.
using Cells = std::vector<std::byte>;

/// As a value of the loaded type.
Bits load_value(Type stored, const std::byte* place);
void store_value(Type stored, std::byte* place, Bits value);

/// The cell at a position in the dense order of `shape`.
Coordinates cell_at(const Shape& shape, std::int64_t position);

class HostMemory {
 public:
  /// A grid that has not been given cells holds zeros.
  Cells& cells(const GridRef& grid);
  /// By subscript, which knows no rules.
  Bits load(const View& view, const Coordinates& cell);
  void store(const View& view, const Coordinates& cell, Bits value);
  /// A cell beyond the grid, or on a Dirichlet wall, meets its rules. Throws if there is none.
  Bits read(const View& view, const Coordinates& cell);
  /// A cell on a Dirichlet wall takes the value of its rule instead.
  Bits held_or(const View& view, const Coordinates& cell, Bits value);

 private:
  /// The rule of the highest axis that is outside refers to a cell that the others then place.
  Bits read_in_grid(const View& view, Coordinates at);
  Bits given_value(const View& view, int axis, const Coordinates& at);
  std::byte* place_of(const View& view, const Coordinates& in_grid);

  std::map<GridRef, Cells> grids_;
};

}  // namespace heddle::oracle
