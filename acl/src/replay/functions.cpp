#include "replay/functions.hpp"

#include <heddle/elements/maths.hpp>

namespace acl::detail {
namespace {

using core::Number;
using core::Op;
using core::Type;
using heddle::Rounding;

#define HEDDLE_ACL_NAMED(name) {#name, Op::name},
constexpr Named unary_maths[] = {HEDDLE_DETAIL_UNARY_MATHS(HEDDLE_ACL_NAMED)};
constexpr Named binary_maths[] = {HEDDLE_DETAIL_BINARY_MATHS(HEDDLE_ACL_NAMED)};
constexpr Named exponent_maths[] = {HEDDLE_DETAIL_EXPONENT_MATHS(HEDDLE_ACL_NAMED)};
constexpr Named float_tests[] = {HEDDLE_DETAIL_FLOAT_TESTS(HEDDLE_ACL_NAMED)};
constexpr Named unary_integer[] = {HEDDLE_DETAIL_UNARY_INTEGER(HEDDLE_ACL_NAMED)};
constexpr Named binary_integer[] = {HEDDLE_DETAIL_BINARY_INTEGER(HEDDLE_ACL_NAMED)};
#undef HEDDLE_ACL_NAMED
constexpr Named extremes[] = {{"min", Op::min}, {"max", Op::max}};

/// Functions that are operators by another name.
constexpr std::pair<std::string_view, std::string_view> operators[] = {
    {"isequal", "=="}, {"isnotequal", "!="},  {"isgreater", ">"}, {"isgreaterequal", ">="},
    {"isless", "<"},   {"islessequal", "<="}, {"mul24", "*"}};

constexpr std::pair<std::string_view, Rounding> roundings[] = {{"_rte", Rounding::nearest},
                                                               {"_rtz", Rounding::zero},
                                                               {"_rtp", Rounding::up},
                                                               {"_rtn", Rounding::down}};

Value number(Type type, int value) { return constant_value(type, Number(value)); }

/// Unlike an operator, a function has overloads for the narrow integers.
Type overload_for(Type a, Type b) { return a == b && a != Type::boolean ? a : common_type(a, b); }

bool strip_prefix(std::string_view& text, std::string_view prefix) {
  const bool has_it = text.starts_with(prefix);
  if (has_it) text.remove_prefix(prefix.size());
  return has_it;
}

bool strip_suffix(std::string_view& text, std::string_view suffix) {
  const bool has_it = text.ends_with(suffix);
  if (has_it) text.remove_suffix(suffix.size());
  return has_it;
}

/// `form` is such as int_sat_rte.
std::optional<Value> conversion(std::string_view form, const Value& a) {
  const auto* mode =
      std::ranges::find_if(roundings, [&](auto& each) { return strip_suffix(form, each.first); });
  const Rounding rounding = mode != std::end(roundings) ? mode->second : Rounding::usual;
  const bool saturates = strip_suffix(form, "_sat");
  const auto type = type_called(form);
  if (!type) return std::nullopt;
  if (rounding == Rounding::usual && !saturates) return converted(a, *type);
  return Value{core::make_convert(*type, converted(a, a.type).node, rounding, saturates), *type};
}

Value reinterpreted(const Value& a, Type type) {
  const Type from = overload_for(a.type, a.type);
  if (bits_of(from) != bits_of(type) || type == Type::boolean) {
    fail("as_{} needs {} bits, and a {} has {}", opencl_name(type), bits_of(type),
         opencl_name(from), bits_of(from));
  }
  return is_floating(from) == is_floating(type) ? converted(a, type)
                                                : apply(Op::bit_cast, type, from, a);
}

/// A function that Heddle's language composes from others.
template <class Function, class... Values>
Value composed(Type type, Function function, const Values&... operands) {
  const auto in = [&]<class T>(T) {
    return core::node_of(
        function(heddle::Expr<T>(core::Inside{}, converted(operands, type).node)...));
  };
  return {type == Type::f32 ? in(0.F) : in(0.0), type};
}

Value absolute_difference(const Value& a, const Value& b) {
  const Type type = overload_for(a.type, b.type);
  if (is_floating(type)) return apply(Op::fabs, type, type, apply_infix("-", a, b));
  const Type result = unsigned_type(bits_of(type));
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

Value upsample(const Value& high, const Value& low) {
  const Type type = overload_for(high.type, high.type), wide = doubled(type);
  const Value shifted = apply_infix("<<", converted(high, wide), number(Type::i32, bits_of(type)));
  return converted(apply_infix("|", shifted, converted(low, unsigned_type(bits_of(type)))), wide);
}

Value bitselect(Type type, const Value& a, const Value& b, const Value& mask) {
  const Type word = unsigned_type(bits_of(type));
  const auto bits = [&](const Value& value) { return reinterpreted(converted(value, type), word); };
  const Value changes = apply_infix("&", apply_infix("^", bits(a), bits(b)), bits(mask));
  return reinterpreted(converted(apply_infix("^", bits(a), changes), word), type);
}

std::optional<Value> call_with(std::string_view name, const Value& a, Type real) {
  const Type type = overload_for(a.type, a.type), floating = is_floating(type) ? type : real;
  if (const auto op = find(unary_maths, name)) return apply(*op, floating, floating, a);
  if (const auto op = find(float_tests, name)) return apply(*op, Type::boolean, floating, a);
  if (const auto op = find(unary_integer, name)) return apply(*op, type, integer(type, name), a);
  if (name == "abs") return absolute_difference(a, number(type, 0));
  if (name == "sign") return sign_of(a);
  if (name == "recip") return apply_infix("/", number(floating, 1), a);
  if (name == "ilogb") return apply(Op::ilogb, Type::i32, floating, a);
  if (name == "degrees")
    return composed(
        floating, [](auto x) { return heddle::degrees(x); }, a);
  if (name == "radians")
    return composed(
        floating, [](auto x) { return heddle::radians(x); }, a);
  if (name == "nan") {
    return constant_value(bits_of(type) == 64 ? real : Type::f32,
                          Number(std::numeric_limits<double>::quiet_NaN()));
  }
  if (strip_prefix(name, "convert_")) return conversion(name, a);
  if (!strip_prefix(name, "as_")) return std::nullopt;
  const auto target = type_called(name);
  return target ? std::optional(reinterpreted(a, *target)) : std::nullopt;
}

std::optional<Value> call_with(std::string_view name, const Value& a, const Value& b, Type real) {
  const Type type = overload_for(a.type, b.type), floating = is_floating(type) ? type : real;
  const Type first = is_floating(a.type) ? a.type : real;
  if (const auto op = find(binary_maths, name)) return apply(*op, floating, floating, a, b);
  if (const auto op = find(binary_integer, name))
    return apply(*op, type, integer(type, name), a, b);
  if (const auto op = find(extremes, name)) return apply(*op, type, type, a, b);
  if (const auto op = find(exponent_maths, name)) {
    integer(b.type, fmt::format("the second operand of {}", name));
    return Value{core::make_op(*op, first, converted(a, first).node, converted(b, Type::i32).node),
                 first};
  }
  for (const auto& [function, symbol] : operators) {
    if (name == function) return apply_infix(symbol, a, b);
  }
  if (name == "islessgreater")
    return apply_infix("|", apply_infix("<", a, b), apply_infix(">", a, b));
  if (name == "isordered")
    return apply_infix("&", apply_infix("==", a, a), apply_infix("==", b, b));
  if (name == "isunordered")
    return apply_infix("|", apply_infix("!=", a, a), apply_infix("!=", b, b));
  if (name == "abs_diff") return absolute_difference(a, b);
  if (name == "upsample") return upsample(a, b);
  if (name == "divide") return apply(Op::divide, floating, floating, a, b);
  if (name == "step")
    return choose(apply_infix("<", b, a), number(floating, 0), number(floating, 1));
  // Of these, `b` is the statement that has stored the second result.
  if (name == "sincos") return apply(Op::sin, first, first, a);
  if (name == "fract")
    return composed(
        first, [](auto x) { return heddle::fract(x); }, a);
  if (name == "modf")
    return composed(
        first, [](auto x) { return heddle::modf(x).first; }, a);
  if (name == "frexp")
    return composed(
        first, [](auto x) { return heddle::frexp(x).first; }, a);
  return std::nullopt;
}

std::optional<Value> call_with(std::string_view name, const Value& a, const Value& b,
                               const Value& c, Type real) {
  const Type type = overload_for(overload_for(a.type, b.type), c.type);
  const Type floating = is_floating(type) ? type : real;
  if (name == "select") return choose(c, b, a);
  if (name == "mad" || name == "mad24")
    return apply(Op::add, type, type, apply(Op::multiply, type, type, a, b), c);
  if (name == "mad_hi")
    return apply(Op::add, type, type, apply(Op::mul_hi, type, integer(type, name), a, b), c);
  if (name == "mad_sat") return apply(Op::mad_sat, type, integer(type, name), a, b, c);
  if (name == "fma") return apply(Op::fma, floating, floating, a, b, c);
  if (name == "clamp") return apply(Op::min, type, type, apply(Op::max, type, type, a, b), c);
  if (name == "bitselect") return bitselect(type, a, b, c);
  if (name == "smoothstep")
    return composed(
        floating, [](auto... x) { return heddle::smoothstep(x...); }, a, b, c);
  if (name == "mix")
    return call_with("mad", apply(Op::subtract, floating, floating, b, a), c, a, real);
  return std::nullopt;
}

}  // namespace

Value apply_call(std::string_view name, std::span<const Value> operands, Type real) {
  std::string_view exact = name;
  for (const std::string_view prefix : {"native_", "half_"}) strip_prefix(exact, prefix);
  std::optional<Value> result;
  if (operands.size() == 1) result = call_with(exact, operands[0], real);
  if (operands.size() == 2) result = call_with(exact, operands[0], operands[1], real);
  if (operands.size() == 3) result = call_with(exact, operands[0], operands[1], operands[2], real);
  if (!result) fail("there is no function \"{}\" of {} operands", name, operands.size());
  return *result;
}

}  // namespace acl::detail
