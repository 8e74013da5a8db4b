// What the statements of a solve, a transform or the like come to. A derivative takes that in their
// place, and so does not follow their iterations.
#pragma once

#include <functional>

#include "elements/statement.hpp"

namespace heddle::detail {

struct Substitute {
  /// Fields with the shapes of the sources and the results, or the reverse if it is transposed.
  struct Application {
    std::span<const ViewRef> from, to;
    std::span<const NodeRef> coefficients;
    bool is_transposed = false;
  };

  /// The results are a linear map of the sources.
  std::vector<ViewRef> results;
  std::vector<NodeRef> sources;
  /// Records the statements of the map or its transpose.
  std::function<void(const Application&)> apply;
  Shape source_shape;

  // A solve has one source and one result. Its map is the operator's inverse.
  std::vector<NodeRef> coefficients = {};  // some may be null
  /// Records the source less the operator on the result.
  std::function<NodeRef(const Substitute&)> residual = {};
  NodeRef kept_cells = {};  // where the result keeps its values

  std::size_t length = 0;  // in statements

  /// Visits those that are not null.
  void for_each_tree(Callback<void(const NodeRef&)> visit) const;
};

/// Runs `body`. In a Program, its statements get the substitute.
void record_with(Substitute substitute, Callback<void()> body);

/// The place of the statement after that one, and after those that its substitute stands for.
inline std::size_t after_whole(std::span<const Statement> statements, std::size_t place) {
  return place + (statements[place].substitute ? statements[place].substitute->length : 1);
}

/// Gives the statement a copy of its substitute, if it has one, in which `change` has had each
/// tree.
void change_substitute(Statement& statement, Callback<void(NodeRef&)> change);

}  // namespace heddle::detail
