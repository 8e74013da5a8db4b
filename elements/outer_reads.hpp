// Lets a control's body use expressions that were written before it.
#pragma once

#include <map>

#include "elements/inventory.hpp"

namespace heddle::detail {

/// A read, or a `step_index()`, that was made in another recording.
struct OuterRead {
  ViewRef view;  // if it is a read
  std::uint64_t origin = 0;
  std::uint64_t time = 0;
  Where where;  // of the statement that uses it

  /// Those that its value depends on.
  void for_each_grid(Callback<void(const Grid&)> visit) const;
};

/// Replaces each with one that is made at the start of the statements, which have that origin.
std::vector<OuterRead> adopt_outer_reads(std::span<Statement> statements, std::uint64_t origin);

class ChangedGrids {
 public:
  explicit ChangedGrids(std::span<const Statement> statements) : statements_(statements) {}
  /// Whether that statement or a later one writes the grid.
  bool since(std::size_t statement, const Grid& grid);

 private:
  std::span<const Statement> statements_;
  std::map<std::size_t, Inventory> inventories_;
};

}  // namespace heddle::detail
