// Which values lie on a way from the inputs to the results. Only those have derivatives.
#pragma once

#include "generator/adjoint/value_graph.hpp"

namespace heddle::detail::autodiff {

struct Activity {
  /// `varied` has the members that may depend on the inputs before the graph, and `useful` those on
  /// which the results may depend after it. Each gets those that do so at its other end.
  Activity(const ValueGraph& graph, MemberFlags& varied, MemberFlags& useful);

  bool is_active(ValueId value) const {
    return value != no_value && is_varied[value] && is_useful[value];
  }
  /// Whether it makes an active value.
  bool is_active(const Operation& operation) const {
    return operation.kind != Operation::Kind::swap && is_active(operation.result);
  }

  std::vector<bool> is_varied, is_useful;  // by value
  std::vector<bool> is_term_varied;
  /// The first thing on such a way that has no derivative.
  const Operation* obstacle = nullptr;

 private:
  void find_varied(const ValueGraph& graph);
  void find_useful(const ValueGraph& graph);
};

/// Throws if there is an obstacle.
void refuse_obstacle(const ValueGraph& graph, const Activity& activity);

}  // namespace heddle::detail::autodiff
