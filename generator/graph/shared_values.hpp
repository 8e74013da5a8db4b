// Finds the subexpressions that are needed at several cells, before their shifts reach the leaves.
// Two trees are one value if one is the other shifted, however they were made.
//
//   u += flux(u, u(1)) - flux(u(-1), u);    ->    s = flux(u[x-1], u[x]), over one cell more
//                                                 u = u[x] + (s[x+1] - s[x])
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "elements/statement.hpp"
#include "generator/context.hpp"
#include "generator/graph/access.hpp"

namespace heddle::detail {

struct SharedValue {
  const Node* tree = nullptr;
  /// Its first cell is the tree's value at this shift.
  Coordinates first{};
  Shape shape;
  /// Along these axes it has no halo, since all that it reads is periodic.
  std::array<bool, max_rank> wraps{};
  double copies = 0;  // as in a `GraphNode`
  double cost = 0;
  int statement = 0;   // before which it is computed
  Access stored = {};  // for the graph's writer to fill in
};

struct SharedValues {
  /// Under no shift, a node's first cell is that cell of that value.
  struct Use {
    std::size_t value = 0;
    Coordinates cell{};
  };
  std::vector<SharedValue> values;  // in the order in which to compute them
  std::unordered_map<const Node*, Use> uses;
};

/// The statements are assignments, and start at place `first` of a Program; or they run at once.
SharedValues find_shared_values(std::span<const Statement> statements, int first, bool run_at_once,
                                const Context& context);

}  // namespace heddle::detail
