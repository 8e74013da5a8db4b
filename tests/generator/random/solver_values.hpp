// Random expressions of given operands, for the parts of a solver.
#pragma once

#include "expressions.hpp"

namespace heddle::oracle {

class SolverValues : Expressions {
 public:
  /// Those operands that have a shape all have the same.
  SolverValues(Dice& dice, const World& world, std::vector<NodeRef> operands)
      : Expressions(dice, world), operands_(std::move(operands)) {}

  using Expressions::adapt;
  using Expressions::blend;

  /// Each operand shows in it.
  NodeRef of_all(Type type);
  NodeRef condition() { return value(Type::boolean, 1); }
  /// A term of a reduction whose result does not depend on the order.
  NodeRef orderless(ReductionKind kind, Type type);
  /// It needs a costly value at several cells, and that may need another in the same way.
  NodeRef divergence(Type type, int levels);
  /// By a few cells, as far as the boundary rules allow.
  NodeRef shifted(const NodeRef& node);

  /// How often an operand is read at a neighbour.
  int shift_chance = 0;

 private:
  NodeRef leaf() override;
  NodeRef plain_leaf();
  NodeRef finish(NodeRef node) override { return node; }
  NodeRef costly(const NodeRef& node);

  std::vector<NodeRef> operands_;
};

}  // namespace heddle::oracle
