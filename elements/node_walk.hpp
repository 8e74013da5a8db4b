#pragma once

#include <unordered_set>

#include "elements/node.hpp"

namespace heddle::detail {

/// Only such a node can be met twice in a walk. Most are not, and need not be remembered.
inline bool is_shared(const Node& node) {
  return node.references.load(std::memory_order_relaxed) > 1;
}

/// Visits each node of any number of trees once, operands first.
class NodeWalk {
 public:
  void add(const Node& root, Callback<void(const Node&)> visit) {
    const auto is_done = [&](const Node& node) { return is_shared(node) && seen_.contains(&node); };
    visit_operands_first(root, is_done, [&](const Node& node) {
      if (is_shared(node)) seen_.insert(&node);
      visit(node);
    });
  }

 private:
  std::unordered_set<const Node*> seen_;
};

}  // namespace heddle::detail
