// The language with its types known only at run time, so that an algorithm is compiled once for
// all of them. Host integers become part of the kernel's text.
#pragma once

#include <heddle/elements/control.hpp>
#include <heddle/elements/kernel_arrays.hpp>
#include <heddle/runtime/view_ref.hpp>

#include "elements/node.hpp"

namespace heddle::detail::algorithms {

class Value {
 public:
  Value(NodeRef node) : node_(std::move(node)) {}
  template <class T>
  Value(const Expr<T>& value) : node_(node_of(value)) {}
  /// A constant, which takes the type of the other operand.
  template <HostNumber X>
  Value(X number) : node_(make_constant(Number(number).type, Number(number))) {}

  const NodeRef& node() const { return node_; }
  Type type() const { return node_->type; }
  Value as(Type type) const;
  Value bits_as(Type type) const;

  static Value arithmetic(Op op, const Value& a, const Value& b);
  static Value comparison(Op op, const Value& a, const Value& b);

  friend Value operator+(const Value& a, const Value& b) { return arithmetic(Op::add, a, b); }
  friend Value operator-(const Value& a, const Value& b) { return arithmetic(Op::subtract, a, b); }
  friend Value operator*(const Value& a, const Value& b) { return arithmetic(Op::multiply, a, b); }
  friend Value operator/(const Value& a, const Value& b) { return arithmetic(Op::divide, a, b); }
  friend Value operator%(const Value& a, const Value& b) { return arithmetic(Op::modulo, a, b); }
  friend Value operator&(const Value& a, const Value& b) { return arithmetic(Op::bit_and, a, b); }
  friend Value operator|(const Value& a, const Value& b) { return arithmetic(Op::bit_or, a, b); }
  friend Value operator^(const Value& a, const Value& b) { return arithmetic(Op::bit_xor, a, b); }
  friend Value operator<<(const Value& a, const Value& b) {
    return arithmetic(Op::shift_left, a, b);
  }
  friend Value operator>>(const Value& a, const Value& b) {
    return arithmetic(Op::shift_right, a, b);
  }
  friend Value operator<(const Value& a, const Value& b) { return comparison(Op::less, a, b); }
  friend Value operator<=(const Value& a, const Value& b) {
    return comparison(Op::less_equal, a, b);
  }
  friend Value operator==(const Value& a, const Value& b) { return comparison(Op::equal, a, b); }
  Value operator-() const { return make_op(Op::negate, type(), node_); }
  Value operator~() const { return make_op(Op::bit_not, type(), node_); }

 private:
  NodeRef node_;
};

using Values = std::vector<Value>;

/// An index that is an argument in a statement that runs now, so other sizes share its kernel.
inline Value argument(std::int64_t number) { return make_number(Type::i64, Number(number)); }

Value choose(const Value& condition, const Value& if_true, const Value& if_false);
inline Value least(const Value& a, const Value& b) { return Value::arithmetic(Op::min, a, b); }
inline Value greatest(const Value& a, const Value& b) { return Value::arithmetic(Op::max, a, b); }
inline Value magnitude(const Value& value) { return make_op(Op::fabs, value.type(), value.node()); }
inline Value is_finite(const Value& value) {
  return make_op(Op::isfinite, Type::boolean, value.node());
}
inline Expr<bool> as_condition(const Value& value) { return {Inside{}, value.node()}; }
/// From 1 to the next number of a floating type.
constexpr double epsilon_of(Type type) {
  return type == Type::f16 ? 0x1p-10 : type == Type::f32 ? 0x1p-23 : 0x1p-52;
}

/// `value`, whose use fails unless the condition `holds`.
Value required(const Value& value, const Value& holds, Requirement what = Requirement::total_fits);

Value identity(ReductionKind kind, Type type);
Value combine(ReductionKind kind, const Value& a, const Value& b);
/// Combines them in pairs, which is both more accurate and faster than a chain.
Value combine(ReductionKind kind, std::span<const Value> values);

/// A field, or an array or variable of the kernel. Only checked mode guards its subscripts.
class Memory {
 public:
  Memory(ViewRef view) : place_(std::move(view)) {}
  Memory(ScratchRef scratch) : place_(std::move(scratch)) {}

  Value load(const Values& subscripts) const;
  void store(const Values& subscripts, const Value& value) const;
  Value operator[](const Value& i) const { return load({i}); }
  void add(const Value& i, const Value& value) const { store({i}, load({i}) + value); }

 private:
  std::variant<ViewRef, ScratchRef> place_;
};

Memory local_array(Type type, std::int64_t size, Where where);

class Variable {
 public:
  explicit Variable(const Value& initial);
  Value get() const { return memory_.load({}); }
  void set(const Value& value) const { memory_.store({}, value); }

 private:
  Memory memory_;
};

OpenBranch when(const Value& condition, Callback<void()> body);
void loop(const Value& begin, const Value& end, const Value& step, Callback<void(Value)> body);
inline void loop(const Value& count, Callback<void(Value)> body) { loop(0, count, 1, body); }

}  // namespace heddle::detail::algorithms
