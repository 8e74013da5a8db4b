// Solves the tridiagonal system of every line along an axis.
#pragma once

#include <functional>

#include "runtime/solvers/tridiagonal_chunk.hpp"

namespace heddle::detail::algorithms::tridiagonal {

/// One of the four members of the rows.
struct Column {
  std::function<Value(const Values& cell)> at;
  bool is_uniform = false;
};

struct Lines {
  /// A cell of it is written only when the columns have been read there for the last time.
  ViewRef result;
  int axis = 0;
  std::array<Column, 4> columns;  // in the order of a Row
  /// Gives the row at that end of the line through `cell`, with 0 for its outermost coefficient,
  /// from what the columns hold. Without it the lines are cyclic.
  std::function<Row(Side side, const Row& row, const Values& cell)> end_row;
  /// Where this does not hold, the solve fails as for a zero pivot.
  Value may_be_regular = true;
  Where where;
};

void solve_lines(const Lines& lines);

}  // namespace heddle::detail::algorithms::tridiagonal
