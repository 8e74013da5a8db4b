#pragma once

#include <map>

#include "elements/node.hpp"

namespace heddle::detail::autodiff {

/// An integer tree as a constant plus multiples of trees that are no such sums.
struct LinearForm {
  explicit LinearForm(const Node& tree) { add(tree, 1, 0); }

  /// Adds a multiple of the tree.
  void add(const Node& tree, std::int64_t factor, int depth = 0);
  bool is_constant() const { return factors.empty(); }

  std::int64_t constant = 0;
  std::map<const Node*, std::int64_t> factors;
};

}  // namespace heddle::detail::autodiff
