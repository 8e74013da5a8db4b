#include "replay/arithmetic.hpp"

namespace acl::detail {
namespace {

using core::Number;
using core::Op;
using core::Type;

struct Named {
  std::string_view name;
  Op op;
};

#define HEDDLE_ACL_NAMED(name) {#name, Op::name},
constexpr Named unary_maths[] = {HEDDLE_DETAIL_UNARY_MATHS(HEDDLE_ACL_NAMED)};
constexpr Named binary_maths[] = {HEDDLE_DETAIL_BINARY_MATHS(HEDDLE_ACL_NAMED)};
constexpr Named exponent_maths[] = {HEDDLE_DETAIL_EXPONENT_MATHS(HEDDLE_ACL_NAMED)};
constexpr Named float_tests[] = {HEDDLE_DETAIL_FLOAT_TESTS(HEDDLE_ACL_NAMED)};
constexpr Named unary_integer[] = {HEDDLE_DETAIL_UNARY_INTEGER(HEDDLE_ACL_NAMED)};
constexpr Named binary_integer[] = {HEDDLE_DETAIL_BINARY_INTEGER(HEDDLE_ACL_NAMED)};
#undef HEDDLE_ACL_NAMED

constexpr Named arithmetic[] = {
    {"+", Op::add}, {"-", Op::subtract}, {"*", Op::multiply}, {"/", Op::divide}};
constexpr Named bitwise[] = {
    {"%", Op::modulo}, {"&", Op::bit_and}, {"|", Op::bit_or}, {"^", Op::bit_xor}};
constexpr Named shifts[] = {{"<<", Op::shift_left}, {">>", Op::shift_right}};
constexpr Named comparisons[] = {
    {"<", Op::less}, {"<=", Op::less_equal}, {"==", Op::equal}, {"!=", Op::not_equal}};
constexpr Named logic[] = {{"&&", Op::bit_and}, {"||", Op::bit_or}};
constexpr Named extremes[] = {{"min", Op::min}, {"max", Op::max}};

std::optional<Op> find(std::span<const Named> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Named::name);
  return found != table.end() ? std::optional(found->op) : std::nullopt;
}

bool is_word(Type type) { return type == Type::i32 || type == Type::u32; }
Type promoted(Type type) { return common_type(type, Type::i32); }
Type unsigned_of(Type type) { return is_word(type) ? Type::u32 : Type::u64; }
Value number(Type type, int value) { return constant_value(type, Number(value)); }

Type integer(Type type, std::string_view name) {
  if (is_floating(type))
    fail("{} takes integers, not a {}", name, type == Type::f32 ? "float" : "double");
  return type;
}

/// `op` on operands converted to `type`.
template <class... Values>
Value apply(Op op, Type result, Type type, const Values&... operands) {
  return {core::make_op(op, result, converted(operands, type).node...), result};
}

std::int64_t wrapped(std::int64_t value) { return static_cast<std::int32_t>(value); }

/// `sum + factor * term`, in 32 bits.
Affine plus(Affine sum, std::int64_t factor, const Affine& term) {
  sum.items = wrapped(sum.items + factor * term.items);
  sum.groups = wrapped(sum.groups + factor * term.groups);
  sum.constant = wrapped(sum.constant + factor * term.constant);
  for (const auto& [variable, multiple] : term.variables) {
    std::int64_t& total = sum.variables[variable];
    total = wrapped(total + factor * multiple);
    if (total == 0) sum.variables.erase(variable);
  }
  return sum;
}

std::optional<Affine> affine_of(Op op, const Value& a, const Value& b) {
  if (!a.affine || !b.affine) return std::nullopt;
  if (op == Op::add || op == Op::subtract)
    return plus(*a.affine, op == Op::add ? 1 : -1, *b.affine);
  if (op != Op::multiply) return std::nullopt;
  for (const auto& [factor, term] :
       {std::tie(*a.affine, *b.affine), std::tie(*b.affine, *a.affine)}) {
    // A large multiple of an unknown value may be meant to wrap, as in a hash.
    const bool is_safe = term.variables.empty() || std::abs(factor.constant) == 1;
    if (factor.differs_by_constant({}) && is_safe) return plus({}, factor.constant, term);
  }
  return std::nullopt;
}

Value absolute_difference(const Value& a, const Value& b) {
  const Type type = common_type(a.type, b.type);
  if (is_floating(type)) return apply(Op::fabs, type, type, apply_infix("-", a, b));
  const Type result = unsigned_of(type);
  return apply(Op::subtract, result, result, apply(Op::max, type, type, a, b),
               apply(Op::min, type, type, a, b));
}

/// As in OpenCL, a zero keeps its sign and NaN gives 0.
Value sign_of(const Value& a) {
  const Type type = promoted(a.type);
  const Value zero = number(type, 0);
  const Value minus_one = apply(Op::negate, type, type, number(type, 1));
  return choose(
      apply_infix(">", a, zero), number(type, 1),
      choose(apply_infix("<", a, zero), minus_one, choose(apply_infix("==", a, zero), a, zero)));
}

std::optional<Value> call_with(std::string_view name, const Value& a, Type real) {
  const Type type = promoted(a.type), floating = is_floating(type) ? type : real;
  if (const auto op = find(unary_maths, name)) return apply(*op, floating, floating, a);
  if (const auto op = find(float_tests, name)) return apply(*op, Type::boolean, floating, a);
  if (const auto op = find(unary_integer, name)) return apply(*op, type, integer(type, name), a);
  if (name == "abs") return absolute_difference(a, number(type, 0));
  if (name == "sign") return sign_of(a);
  if (name == "recip") return apply_infix("/", number(floating, 1), a);
  return std::nullopt;
}

std::optional<Value> call_with(std::string_view name, const Value& a, const Value& b, Type real) {
  const Type type = common_type(a.type, b.type), floating = is_floating(type) ? type : real;
  if (const auto op = find(binary_maths, name)) return apply(*op, floating, floating, a, b);
  if (const auto op = find(binary_integer, name))
    return apply(*op, type, integer(type, name), a, b);
  if (const auto op = find(extremes, name)) return apply(*op, type, type, a, b);
  if (const auto op = find(exponent_maths, name)) {
    integer(b.type, fmt::format("the second operand of {}", name));
    return Value{
        core::make_op(*op, floating, converted(a, floating).node, converted(b, Type::i32).node),
        floating};
  }
  if (name == "abs_diff") return absolute_difference(a, b);
  if (name == "divide") return apply(Op::divide, floating, floating, a, b);
  if (name == "step")
    return choose(apply_infix("<", b, a), number(floating, 0), number(floating, 1));
  return std::nullopt;
}

std::optional<Value> call_with(std::string_view name, const Value& a, const Value& b,
                               const Value& c, Type real) {
  const Type type = common_type(common_type(a.type, b.type), c.type);
  const Type floating = is_floating(type) ? type : real;
  if (name == "select") return choose(c, b, a);
  if (name == "mad") return apply(Op::add, type, type, apply(Op::multiply, type, type, a, b), c);
  if (name == "fma") return apply(Op::fma, floating, floating, a, b, c);
  if (name == "clamp") return apply(Op::min, type, type, apply(Op::max, type, type, a, b), c);
  if (name == "mix")
    return call_with("mad", apply(Op::subtract, floating, floating, b, a), c, a, real);
  return std::nullopt;
}

}  // namespace

bool is_floating(Type type) { return type == Type::f32 || type == Type::f64; }

// Heddle's types are listed in the order of C's ranks.
Type common_type(Type a, Type b) { return std::max({a, b, Type::i32}); }

Value constant_value(Type type, Number number) {
  Value value{core::make_constant(type, number), type};
  if (is_word(type)) value.affine = Affine{0, wrapped(static_cast<std::int64_t>(number.bits))};
  return value;
}

Value converted(const Value& value, Type type) {
  if (!value.node)
    fail("a statement, such as an ifElse or a barrier, has no value to compute with");
  if (is_floating(type) && value.type == Type::i32 && value.affine &&
      value.affine->differs_by_constant({})) {
    return constant_value(type, Number(static_cast<double>(value.affine->constant)));
  }
  return {core::make_convert(type, value.node), type, is_word(type) ? value.affine : std::nullopt,
          value.is_unset};
}

Value apply_prefix(std::string_view name, const Value& a) {
  const Type type = promoted(a.type);
  if (name == "+") return converted(a, type);
  if (name == "!") return apply(Op::bit_not, Type::boolean, Type::boolean, a);
  if (name == "~") return apply(Op::bit_not, type, integer(type, name), a);
  if (name != "-") fail("there is no prefix operator \"{}\"", name);
  Value result = apply(Op::negate, type, type, a);
  if (a.affine) result.affine = plus({}, -1, *a.affine);
  return result;
}

Value apply_infix(std::string_view name, const Value& a, const Value& b) {
  const Type type = common_type(a.type, b.type);
  if ((name == "/" || name == "%") && !is_floating(type) && b.affine == Affine{}) {
    fail("an integer is divided by the constant 0");
  }
  if (const auto op = find(arithmetic, name)) {
    Value result = apply(*op, type, type, a, b);
    result.affine = affine_of(*op, a, b);
    return result;
  }
  if (const auto op = find(bitwise, name)) return apply(*op, type, integer(type, name), a, b);
  if (const auto op = find(comparisons, name)) return apply(*op, Type::boolean, type, a, b);
  if (const auto op = find(logic, name)) return apply(*op, Type::boolean, Type::boolean, a, b);
  if (const auto op = find(shifts, name)) {
    integer(type, name);
    return apply(*op, promoted(a.type), promoted(a.type), a, b);
  }
  if (name == ">") return apply_infix("<", b, a);
  if (name == ">=") return apply_infix("<=", b, a);
  fail("there is no operator \"{}\"", name);
}

Value apply_call(std::string_view name, std::span<const Value> operands, Type real) {
  std::string_view exact = name;
  for (const std::string_view prefix : {"native_", "half_"}) {
    if (exact.starts_with(prefix)) exact.remove_prefix(prefix.size());
  }
  std::optional<Value> result;
  if (operands.size() == 1) result = call_with(exact, operands[0], real);
  if (operands.size() == 2) result = call_with(exact, operands[0], operands[1], real);
  if (operands.size() == 3) result = call_with(exact, operands[0], operands[1], operands[2], real);
  if (!result) fail("there is no function \"{}\" of {} operands", name, operands.size());
  return *result;
}

Value choose(const Value& condition, const Value& if_true, const Value& if_false) {
  const Type type = common_type(if_true.type, if_false.type);
  // OpenCL's compilers drop an undefined side, and ASL's free surface depends on that.
  if (if_true.is_unset || if_false.is_unset)
    return {converted(if_true.is_unset ? if_false : if_true, type).node, type};
  return {core::make_op(Op::select, type, converted(condition, Type::boolean).node,
                        converted(if_true, type).node, converted(if_false, type).node),
          type};
}

}  // namespace acl::detail
