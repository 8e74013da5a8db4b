// Finds when a value depends on an integer division by zero. One that `select`, `&&` or `||` throws
// away does not count, since a whole-field statement has no other way to guard it.
#pragma once

#include "generator/context.hpp"

namespace heddle::detail {

class ZeroDivisors {
 public:
  explicit ZeroDivisors(const Context& context) : context_(context) {}

  /// A bool tree, which lasts as long as this does; or null, if the value never depends on one.
  const Node* spoil(const Node& value);

 private:
  NodeRef known(const Node& node) const;
  NodeRef derive(const Node& node) const;

  const Context& context_;
  std::unordered_map<const Node*, NodeRef> spoilt_;
};

}  // namespace heddle::detail
