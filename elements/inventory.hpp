// One walk over statements that lists what they use, in an order that depends only on their form.
#pragma once

#include <string>

#include "elements/statement.hpp"

namespace heddle::detail {

struct Inventory {
  struct Entry {
    GridRef grid;
    bool written = false;
    /// Nothing sees its values after a step; see `private_grids`.
    bool is_private = false;
  };
  /// By first use. A plan refers to a grid by its place here.
  std::vector<Entry> grids;
  /// The host numbers that become arguments: in statements that run now, all of them.
  std::vector<const Node*> numbers;
  /// For statements that run now: equal exactly when one plan serves both lists of statements.
  std::string key;

  int place_of(const Grid& grid) const;
};

/// Equal for grids of one shape, layout and name, with the same rules.
std::string key_of(const GridRef& grid);

Inventory inventory_of_program(std::span<const Statement> statements);

/// With those of boundary rules and of called Programs. It may visit one several times.
void for_each_view(std::span<const Statement> statements, Callback<void(const View&)> visit);
/// Throws if an operand has changed since it was read.
Inventory inventory_of_immediate(std::span<const Statement> statements);

}  // namespace heddle::detail
