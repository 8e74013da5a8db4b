// C's operators, with C's conversions, on Heddle's nodes.
#pragma once

#include <heddle/elements/node_ref.hpp>
#include <map>
#include <optional>

#include "elements/formula.hpp"

namespace acl::detail {

/// A 32-bit integer that is `items * item + groups * group + constant`, plus multiples of host
/// variables.
struct Affine {
  std::int64_t items = 0;
  std::int64_t constant = 0;
  std::int64_t groups = 0;
  /// Each variable's number in the kernel, and its factor.
  std::map<int, std::int64_t> variables = {};

  bool differs_by_constant(const Affine& other) const {
    return items == other.items && groups == other.groups && variables == other.variables;
  }
  friend auto operator<=>(const Affine&, const Affine&) = default;
};

struct Value {
  /// Null for a statement.
  core::NodeRef node;
  /// A truth value stays a bool until it is used as an int.
  core::Type type = core::Type::i32;
  std::optional<Affine> affine = {};
  /// It comes straight from a private variable that nothing has assigned yet.
  bool is_unset = false;
};

struct Named {
  std::string_view name;
  core::Op op;
};
std::optional<core::Op> find(std::span<const Named> table, std::string_view name);

Value constant_value(core::Type type, core::Number number);
Value converted(const Value& value, core::Type type);
core::Type common_type(core::Type a, core::Type b);
inline core::Type promoted(core::Type type) { return common_type(type, type); }
/// Throws unless `type`, which `name` is given, is an integer's.
core::Type integer(core::Type type, std::string_view name);

/// `op` on operands converted to `type`.
template <class... Values>
Value apply(core::Op op, core::Type result, core::Type type, const Values&... operands) {
  return {core::make_op(op, result, converted(operands, type).node...), result};
}

Value apply_prefix(std::string_view name, const Value& a);
Value apply_infix(std::string_view name, const Value& a, const Value& b);
Value choose(const Value& condition, const Value& if_true, const Value& if_false);

}  // namespace acl::detail
