// Copies statements into a list in which they have other places.
#pragma once

#include <functional>
#include <unordered_map>

#include "elements/statement.hpp"

namespace heddle::detail {

class ReadMover {
 public:
  /// `change` gets a copy of each read, and may give it another time or view.
  explicit ReadMover(std::function<void(Node&)> change) : change_(std::move(change)) {}

  /// The original must outlive this.
  Statement copy_of(Statement statement);

 private:
  void move(Actions& actions);
  void move(NodeRef& root);
  NodeRef copy_of(const Node& node);

  std::function<void(Node&)> change_;
  std::unordered_map<const Node*, NodeRef> copies_;
};

/// Visits each node of its trees once.
void for_each_node(const Statement& statement, Callback<void(const Node&)> visit);

}  // namespace heddle::detail
