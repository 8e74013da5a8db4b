#include "replay/arithmetic.hpp"

namespace acl::detail {
namespace {

using core::Number;
using core::Op;
using core::Type;

constexpr Named arithmetic[] = {
    {"+", Op::add}, {"-", Op::subtract}, {"*", Op::multiply}, {"/", Op::divide}};
constexpr Named bitwise[] = {
    {"%", Op::modulo}, {"&", Op::bit_and}, {"|", Op::bit_or}, {"^", Op::bit_xor}};
constexpr Named shifts[] = {{"<<", Op::shift_left}, {">>", Op::shift_right}};
constexpr Named comparisons[] = {
    {"<", Op::less}, {"<=", Op::less_equal}, {"==", Op::equal}, {"!=", Op::not_equal}};
constexpr Named logic[] = {{"&&", Op::bit_and}, {"||", Op::bit_or}};

bool is_word(Type type) { return type == Type::i32 || type == Type::u32; }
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

}  // namespace

std::optional<Op> find(std::span<const Named> table, std::string_view name) {
  const auto found = std::ranges::find(table, name, &Named::name);
  return found != table.end() ? std::optional(found->op) : std::nullopt;
}

Type integer(Type type, std::string_view name) {
  if (is_floating(type)) fail("{} takes integers, not a {}", name, opencl_name(type));
  return type;
}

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
  if (name == ",") return b;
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
