// The derivative of a solve is a solve with the derivative of its residual as the operator. That is
// a sweep over some of the step's operations, inside the sweep over all of them.
#pragma once

#include "runtime/adjoint/derivative_body.hpp"
#include "runtime/adjoint/linearised.hpp"

namespace heddle::detail::autodiff {

/// The derivative of some values by some earlier ones, or its transpose.
class InnerMap {
 public:
  /// `cells` are the views of the earlier values that count.
  InnerMap(const ValueGraph& whole, std::span<const ValueId> from, std::span<const ViewRef> cells,
           std::span<const ValueId> to, bool is_transposed);

  /// Throws if something on the way has no derivative.
  void refuse_obstacle() const { autodiff::refuse_obstacle(graph_, activity_); }
  /// Whether it has a derivative that does not depend on the earlier values.
  bool is_linear() const { return linear_ && !depends_on_argument(); }
  const std::vector<ValueId>& wanted() const { return wanted_; }

  /// Records its statements. The outer body must have the wanted values.
  std::vector<NodeRef> apply(const DerivativeBody& outer, const std::vector<NodeRef>& values);

 private:
  bool depends_on_argument() const;
  OwnFields& fields_like(const OwnFields& outer);

  std::vector<ValueId> from_, to_, wanted_;
  std::span<const ViewRef> cells_;
  bool is_transposed_;
  ValueGraph graph_;
  Activity activity_;
  std::optional<Linearised> linear_;
  std::optional<OwnFields> fields_;  // which all its applications share
};

struct EquationMaps {
  /// Throws if the residual has no derivative.
  EquationMaps(const ValueGraph& graph, const Operation& solve, bool is_transposed);

  /// The second is null if there is none, or it is not known to be linear: a solve is right
  /// without.
  std::unique_ptr<InnerMap> residual, preconditioner;
};

}  // namespace heddle::detail::autodiff
