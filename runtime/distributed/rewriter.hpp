// Copies trees and statements with other leaves.
#pragma once

#include <functional>
#include <map>

#include "elements/statement.hpp"

namespace heddle::detail {

class Rewriter {
 public:
  /// What a read or a coordinate becomes, given the sum of the shifts above it.
  using Leaves = std::function<NodeRef(const Node&, const Coordinates&)>;
  /// What a view that a work-item subscripts becomes.
  using Views = std::function<ViewRef(const ViewRef&)>;

  /// The leaves take the shifts over. Those stay as shifts by nothing, since a shift keeps a
  /// product from being fused into a sum. Without `leaves` the shifts stay, and `views` gets all.
  explicit Rewriter(Leaves leaves, Views views = {})
      : leaves_(std::move(leaves)), views_(std::move(views)) {}

  NodeRef rewrite(const Node& root);
  /// Its target stays.
  Statement rewrite(Statement statement);

 private:
  using Shifted = std::pair<const Node*, Coordinates>;

  Shifted operand_of(const Shifted& user, const Node& operand) const;
  NodeRef copy_of(const Shifted& shifted) const;
  void rewrite(Actions& actions);

  Leaves leaves_;
  Views views_;
  std::map<Shifted, NodeRef> copies_;
};

/// Calls `visit` for each read and coordinate, once for each sum of the shifts above it.
void for_each_leaf(const Statement& statement,
                   Callback<void(const Node&, const Coordinates&)> visit);

/// A read or a coordinate like `leaf`, with other bits, of another view.
NodeRef leaf_like(const Node& leaf, std::uint64_t bits, ViewRef view);

/// Adds statements that copy whole cells as they are at `time`.
void add_copy(const ViewRef& from, const ViewRef& to, std::uint64_t time,
              std::vector<Statement>& statements);

}  // namespace heddle::detail
