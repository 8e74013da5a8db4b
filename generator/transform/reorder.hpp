// Moves an assignment past a reduction, where the later sweep reads its fields anyway.
#pragma once

#include "elements/inventory.hpp"
#include "generator/context.hpp"

namespace heddle::detail {

struct Ordering {
  std::vector<Statement> statements;  // empty if they stay as recorded
  std::vector<int> recorded_at;
  /// The statements that must not fuse with the one before them.
  std::vector<bool> starts_stage;

  /// The statements that `first` may fuse with, and all before them.
  std::span<const Statement> up_to_next_stage(int first) const;
};

Ordering sink_statements(std::span<const Statement> statements, const Inventory& inventory,
                         const Context& context);

}  // namespace heddle::detail
