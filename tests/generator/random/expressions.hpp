// Random expressions that have exactly one right value, apart from the payload of a NaN.
#pragma once

#include "world.hpp"

namespace heddle::oracle {

/// Braces evaluate from left to right, so a seed gives one program with every compiler.
NodeRef operation(Op op, std::initializer_list<NodeRef> operands);
NodeRef number(Type type, Exact value);
inline NodeRef index_number(std::int64_t value) { return number(Type::i64, value); }

/// A derived class supplies the leaves.
class Expressions {
 public:
  Expressions(Dice& dice, const World& world) : dice_(dice), world_(world) {}
  virtual ~Expressions() = default;

 protected:
  /// Of any type.
  virtual NodeRef leaf() = 0;
  /// Sees each inner node, to keep it for later or to wrap it.
  virtual NodeRef finish(NodeRef node) = 0;

  NodeRef value(Type type, int depth);
  /// A value to store, which does not run away to infinity over a few steps.
  NodeRef bounded_value(Type type, int depth);
  /// An operand of a sum, minimum or maximum whose result does not depend on the order.
  NodeRef orderless_value(Type type, int depth);
  /// Converts in a way that keeps the variety of values.
  NodeRef adapt(Type type, NodeRef node);
  /// Depends on both, whatever their values.
  NodeRef blend(const NodeRef& a, NodeRef b);
  NodeRef literal(Type type);
  /// Now and then an element of a table or of one of the `fields`, at subscripts made of `key`.
  NodeRef maybe_looked_up(const NodeRef& key, int chance, std::span<const ViewRef> fields);
  NodeRef without_negative_zero(const NodeRef& node);
  Type any_type() { return loaded_type(dice_.pick(world_.types)); }

  /// Whether the tree, with nothing shared, is small enough to become part of another.
  static bool is_small(const Node& node);

  Dice& dice_;
  const World& world_;

 private:
  NodeRef condition(int depth);
  NodeRef integer(Type type, int depth);
  NodeRef quotient(Type type, int depth);
  NodeRef real(Type type, int depth);
  NodeRef product(Type type, int depth);
  NodeRef value_or_literal(Type type, int depth);
  NodeRef not_nan(const NodeRef& node);
  Rounding rounding();
};

}  // namespace heddle::oracle
