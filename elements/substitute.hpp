// What the statements of a solve, a transform or the like come to. A derivative takes that in their
// place, and so does not follow their iterations.
#pragma once

#include <functional>

#include "elements/statement.hpp"

namespace heddle::detail {

/// What an iterative solve knows of its operator, which is the derivative of its residual.
struct Equation {
  /// The residual is that of these fields, which an earlier substitute has given.
  std::vector<ViewRef> solution;
  /// Fields like those, with 0 for each boundary value.
  std::vector<ViewRef> residual, preconditioned = {};
  /// They set the second of those from the first.
  std::vector<Statement> preconditioner = {};
};

struct Substitute {
  /// From one tree for each field to as many.
  using Product = std::function<std::vector<NodeRef>(const std::vector<NodeRef>&)>;

  /// Fields with the shapes of the sources and the results, or the reverse if it is transposed.
  struct Application {
    std::span<const ViewRef> from, to;
    std::span<const NodeRef> coefficients;
    bool is_transposed = false;
    /// Of an equation, and transposed as well. The second may be empty.
    Product multiply = {}, precondition = {};
  };

  /// The results are a linear map of the sources.
  std::vector<ViewRef> results;
  std::vector<NodeRef> sources;
  /// Records the statements of the map or its transpose. Without it, the results count as
  /// constants.
  std::function<void(const Application&)> apply;
  Shape source_shape;

  // A solve has one source and one result. Its map is the operator's inverse.
  std::vector<NodeRef> coefficients = {};  // some may be null
  /// Records the source less the operator on the result.
  std::function<NodeRef(const Substitute&)> residual = {};
  NodeRef kept_cells = {};  // where the result keeps its values

  /// Instead of those, for a solve whose sources are its residual.
  std::shared_ptr<const Equation> equation = {};
  /// Which grids are the user's, if the user's lambdas may write some.
  std::function<bool(const Grid&)> is_foreign = {};

  std::size_t length = 0;  // in statements

  /// Visits those that are not null.
  void for_each_tree(Callback<void(const NodeRef&)> visit) const;
};

/// Runs `body`. In a Program, its statements get the substitute.
void record_with(Substitute substitute, Callback<void()> body);

/// Runs `body`, and gives copies of the statements that it records, as a list of their own. What
/// they read from before is read at its start.
std::vector<Statement> record_and_copy(Callback<void()> body);

/// The place of the statement after that one, and after those that its substitute stands for.
inline std::size_t after_whole(std::span<const Statement> statements, std::size_t place) {
  return place + (statements[place].substitute ? statements[place].substitute->length : 1);
}

/// Gives the statement a copy of its substitute, if it has one, in which `change` has had each
/// tree.
void change_substitute(Statement& statement, Callback<void(NodeRef&)> change);

}  // namespace heddle::detail
