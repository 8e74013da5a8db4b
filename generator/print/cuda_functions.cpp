#include "generator/print/cuda_functions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "generator/print/c_text.hpp"

namespace heddle::detail {
namespace {

/// Helpers do not call each other, so their order is free.
CudaFunction helper(std::string_view what, Type result, std::string_view parameters,
                    std::string_view body, bool is_large = false) {
  std::string name = fmt::format("heddle_{}", what);
  return {name, fmt::format("static __device__ {} {} {}({}) {{\n  {}\n}}\n",
                            is_large ? "__noinline__" : "__forceinline__", cuda_type_name(result),
                            name, parameters, body)};
}

std::string bit_cast_text(Type to, Type from, std::string_view value) {
  if (to == Type::f32) return fmt::format("__uint_as_float({})", value);
  if (to == Type::f64) return fmt::format("__longlong_as_double({})", value);
  if (from == Type::f32) return fmt::format("__float_as_uint({})", value);
  if (from == Type::f64) return fmt::format("__double_as_longlong({})", value);
  return std::string(value);
}

std::string ptx_type(Type type) {
  return fmt::format("{}{}",
                     is_floating(type) ? 'f'
                     : is_signed(type) ? 's'
                                       : 'u',
                     8 * size_of(type));
}

char register_letter(Type type) {
  if (is_floating(type)) return type == Type::f32 ? 'f' : 'd';
  return size_of(type) == 8 ? 'l' : 'r';
}

/// `value`, of an integer type, limited to the range of another.
std::string clamped(Type to, Type from, std::string value) {
  const Facts source = facts_of_type(from), target = facts_of_type(to);
  const auto bound = [&](Wide limit) {
    return cuda_literal(from, static_cast<std::uint64_t>(limit));
  };
  if (source.low < target.low) value = fmt::format("max({}, {})", value, bound(target.low));
  if (source.high > target.high) value = fmt::format("min({}, {})", value, bound(target.high));
  return value;
}

/// C++ leaves a cast that overflows undefined, while PTX saturates.
CudaFunction conversion(Type to, Type from, Conversion how) {
  const bool is_exact = is_floating(to) && size_of(from) < size_of(to);
  if (how.packed() == 0 || is_exact) return {};
  constexpr std::array<std::string_view, 5> roundings{"rz", "rn", "rz", "rp", "rm"};
  const std::string_view rounding = roundings[static_cast<std::size_t>(how.rounding)];
  const std::string parameter = cuda_type_name(from) + " a";
  const std::string name = fmt::format("{}_to_{}", type_name(from), type_name(to));
  if (is_integer(from) && is_integer(to)) {
    return helper(name, to, parameter, fmt::format("return {};", clamped(to, from, "a")));
  }
  const Type wide = size_of(to) < 4 ? Type::i32 : to;
  return helper(
      fmt::format("{}_{}", name, rounding), to, parameter,
      fmt::format(
          "{} b;\n  asm(\"cvt.{}{}.{}.{} %0, %1;\" : \"={}\"(b) : \"{}\"(a));\n  return {};",
          cuda_type_name(wide), rounding, is_integer(to) ? "i" : "", ptx_type(wide), ptx_type(from),
          register_letter(wide), register_letter(from), wide == to ? "b" : clamped(to, wide, "b")));
}

std::string integer_body(Op op, Type type) {
  const int bits = 8 * size_of(type);
  const std::string low = cuda_literal(type, lowest_literal(type));
  const std::string high = cuda_literal(type, highest_literal(type));
  const std::string plain = type_name(integer_type(size_of(type), false));
  const Type wide = integer_type(8, is_signed(type));
  switch (op) {
    case Op::clz:
      return bits == 64 ? "return __clzll(a);"
                        : fmt::format("return __clz(({})a) - {};", plain, 32 - bits);
    case Op::popcount: return fmt::format("return __popc{}(({})a);", bits == 64 ? "ll" : "", plain);
    case Op::add_sat:
      return fmt::format(
          "return b > 0 ? (a > {1} - b ? {1} : a + b) : (a < {0} - b ? {0} : a + b);", low, high);
    case Op::sub_sat:
      return fmt::format(
          "return b > 0 ? (a < {0} + b ? {0} : a - b) : (a > {1} + b ? {1} : a - b);", low, high);
    case Op::hadd: return "return (a >> 1) + (b >> 1) + (a & b & 1);";
    case Op::rhadd: return "return (a >> 1) + (b >> 1) + ((a | b) & 1);";
    case Op::mul_hi:
      if (bits < 32)
        return fmt::format("return ({})a * b >> {};", is_signed(type) ? "int" : "uint", bits);
      return fmt::format("return __{}mul{}hi(a, b);", is_signed(type) ? "" : "u",
                         bits == 64 ? "64" : "");
    case Op::rotate:
      return fmt::format(
          "const int n = b & {1};\n  return ({2})({0})a << n | ({2})({0})a >> (-n & {1});", plain,
          bits - 1, bits == 64 ? "ulong" : "uint");
    case Op::mad_sat:  // a signed one of 64 bits has been rewritten
      if (bits == 64) return "return __umul64hi(a, b) != 0 || a * b + c < c ? ~0ul : a * b + c;";
      return fmt::format("return {};",
                         clamped(type, wide, fmt::format("({})a * b + c", type_name(wide))));
    case Op::min: return "return a < b ? a : b;";
    case Op::max: return "return a < b ? b : a;";
    default: return "";
  }
}

/// Those that lose accuracy on the way work in double.
std::string floating_body(Op op, Type type) {
  constexpr std::string_view pi = "3.141592653589793";
  const std::string nan = cuda_literal(Type::f64, 0x7ff8000000000000);
  switch (op) {
    case Op::acospi: return fmt::format("return acos((double)a) / {};", pi);
    case Op::asinpi: return fmt::format("return asin((double)a) / {};", pi);
    case Op::atanpi: return fmt::format("return atan((double)a) / {};", pi);
    case Op::atan2pi: return fmt::format("return atan2((double)a, (double)b) / {};", pi);
    case Op::tanpi: return "return sinpi((double)a) / (cospi((double)a) + 0.0);";
    case Op::maxmag: return "return fabs(a) > fabs(b) ? a : fabs(b) > fabs(a) ? b : fmax(a, b);";
    case Op::minmag: return "return fabs(a) < fabs(b) ? a : fabs(b) < fabs(a) ? b : fmin(a, b);";
    case Op::isnormal:
      return fmt::format("return isfinite(a) && fabs(a) >= {};",
                         type == Type::f32 ? "0x1p-126f" : "0x1p-1022");
    case Op::pown:
      return type == Type::f32 ? "return b == (int)(float)b && b != 0x7fffffff ? powf(a, (float)b) "
                                 ": pow((double)a, (double)b);"
                               : "return pow(a, (double)b);";
    case Op::powr:
      return fmt::format(
          "if (!(a >= 0) || b != b || (a == 1 && isinf(b)) || (b == 0 && (a == 0 || isinf(a)))) "
          "{{\n"
          "    return {};\n  }}\n  return pow(fabs(a), b);",
          nan);
    case Op::rootn:
      return fmt::format(
          "if (b == 0 || (a < 0 && b % 2 == 0)) return {};\n"
          "  const double size = fabs((double)a), power = 1.0 / b, lost = fma(-power, (double)b, "
          "1.0) / b;\n"
          "  double root = pow(size, power);\n"
          "  if (isfinite(root) && root != 0) root = fma(root, lost * log(size), root);\n"
          "  return b % 2 == 0 ? root : copysign(root, (double)a);",
          nan);
    default: return "";
  }
}

/// The hardware's approximation, refined by Newton's method. These are the steps that NVIDIA's
/// assembler takes for ordinary operands, and like those they rest on the hardware's tables, which
/// are better than PTX promises. An overflow, or a divisor that is not normal, gives NaN or 0.
CudaFunction estimate_of(Op op) {
  if (op == Op::divide) {
    return helper("estimate_quotient", Type::f32, "float a, float b",
                  "float r;\n"
                  "  asm(\"rcp.approx.ftz.f32 %0, %1;\" : \"=f\"(r) : \"f\"(b));\n"
                  "  r = fmaf(r, fmaf(-b, r, 1.0f), r);\n"
                  "  const float q = __fmul_rn(a, r);\n"
                  "  return fabsf(a) < 0x1p-100f ? q : fmaf(r, fmaf(-b, q, a), q);");
  }
  return helper("estimate_root", Type::f32, "float a",
                "float r;\n"
                "  asm(\"rsqrt.approx.ftz.f32 %0, %1;\" : \"=f\"(r) : \"f\"(a));\n"
                "  const float s = __fmul_rn(a, r);\n"
                "  return fabsf(a) < 0x1p-100f ? a : fmaf(fmaf(-s, s, a), __fmul_rn(0.5f, r), s);");
}

/// The remainder is exact unless it underflows, which it can below 2^-102. For so small an `a`,
/// only 0 reaches the least size.
CudaFunction estimate_test() {
  return helper(
      "is_exact", Type::boolean, "bool so_far, float estimate, float a",
      "const float least = fabsf(a) < 0x1p-100f ? __fmul_rn(fabsf(a), 0x1p127f) : 0x1p-100f;\n"
      "  return so_far & (fabsf(estimate) >= least);");
}

std::string compare_and_swap_loop(AtomicKind kind, Type type) {
  const Type word = integer_type(size_of(type), false);
  return fmt::format(
      "for ({0} seen = *(volatile {0}*)target;;) {{\n"
      "    const {1} old = {2}, next = {3};\n"
      "    if (({0}){4} == seen) return old;\n"
      "    const {0} found = atomicCAS(({0}*)target, seen, ({0}){4});\n"
      "    if (found == seen) return old;\n"
      "    seen = found;\n"
      "  }}",
      size_of(type) == 8 ? "unsigned long long" : "uint", type_name(type),
      bit_cast_text(type, word, "seen"), atomic_update(kind), bit_cast_text(word, type, "next"));
}

}  // namespace

std::string cuda_type_name(Type type) { return type == Type::i8 ? "signed char" : type_name(type); }

std::string cuda_literal(Type type, std::uint64_t bits) {
  if (type == Type::i8) return fmt::format("(signed char){}", static_cast<std::int64_t>(bits));
  if (!is_floating(type) || std::isfinite(floating_value(type, bits)))
    return literal_text(type, bits);
  return bit_cast_text(type, Type::u64,
                       fmt::format("{:#x}{}", bits, type == Type::f32 ? "u" : "ul"));
}

CudaFunction cuda_function(const Instruction& compute, Type from) {
  const Op op = compute.op;
  const Type type = compute.type;
  const std::string operand = cuda_type_name(from);
  if (compute.code == Code::estimate) return estimate_of(op);
  if (compute.code == Code::is_exact) return estimate_test();
  if (compute.code == Code::seldom) {
    return op == Op::divide ? helper("quotient", type, "float a, float b", "return a / b;", true)
                            : helper("root", type, "float a", "return sqrtf(a);", true);
  }
  switch (op) {
    case Op::convert: return conversion(type, from, Conversion::unpack(compute.bits));
    case Op::bit_cast:
      if (is_floating(type) == is_floating(from)) return {};
      return helper(fmt::format("{}_as_{}", type_name(from), type_name(type)), type, operand + " a",
                    fmt::format("return {};", bit_cast_text(type, from, "a")));
    case Op::to_half:
      return helper(
          "to_half", type, "float a",
          "ushort b;\n  asm(\"cvt.rn.f16.f32 %0, %1;\" : \"=h\"(b) : \"f\"(a));\n  return b;");
    case Op::from_half:
      return helper(
          "from_half", type, "ushort a",
          "float b;\n  asm(\"cvt.f32.f16 %0, %1;\" : \"=f\"(b) : \"h\"(a));\n  return b;");
    // These are never contracted, whatever the compiler's flags.
    case Op::multiply:
      return {type == Type::f32 ? "__fmul_rn" : type == Type::f64 ? "__dmul_rn" : ""};
    default: break;
  }
  if (op != Op::min && op != Op::max && !is_call(op)) return {};
  const std::string name(name_of(op));
  if ((op == Op::min || op == Op::max) && size_of(type) >= 4) return {name};
  const std::string body = is_floating(from) ? floating_body(op, from) : integer_body(op, type);
  if (body.empty()) {
    return type == Type::boolean ? helper(name + "_" + operand, type, operand + " a",
                                          fmt::format("return {}(a);", name))
                                 : CudaFunction{from == Type::f32 ? name + "f" : name};
  }
  std::string parameters = operand + " a";
  if (compute.operands.size() > 1) {
    parameters += fmt::format(", {} b", op == Op::pown || op == Op::rootn ? "int" : operand);
  }
  if (compute.operands.size() > 2) parameters += fmt::format(", {} c", operand);
  const bool is_large = is_floating(type) && op != Op::maxmag && op != Op::minmag;
  return helper(name + "_" + type_name(from), type, parameters, body, is_large);
}

CudaFunction cuda_byte_cast(Type type) {
  return helper(
      type_name(type), type, "uint a",
      fmt::format("int b;\n  asm(\"cvt.s32.{} %0, %1;\" : \"=r\"(b) : \"r\"(a));\n  return b;",
                  ptx_type(type)));
}

CudaFunction cuda_atomic(AtomicKind kind, Type type) {
  constexpr std::array<std::string_view, 8> verbs{"Add", "Min", "Max",  "And",
                                                  "Or",  "Xor", "Exch", "CAS"};
  const std::string function = fmt::format("atomic{}", verbs[static_cast<std::size_t>(kind)]);
  const bool compares = kind == AtomicKind::compare_exchange;
  const bool orders = kind == AtomicKind::min || kind == AtomicKind::max;
  std::string body;
  if (is_floating(type) && orders) {
    body = compare_and_swap_loop(kind, type);
  } else if (type == Type::f32 && kind == AtomicKind::add) {
    // The instruction flushes subnormals, which cannot matter beside a term this large.
    body = "if (fabsf(value) >= 0x1p-100f) return atomicAdd(target, value);\n  " +
           compare_and_swap_loop(kind, type);
  } else if (type == Type::f64 && kind == AtomicKind::add) {
    body = fmt::format(
        "#if __CUDA_ARCH__ >= 600\n  return atomicAdd(target, value);\n  #else\n  {}\n  #endif",
        compare_and_swap_loop(kind, type));
  } else {
    const Type bits = integer_type(size_of(type), false);
    const std::string word = fmt::format("{}{}", orders && is_signed(type) ? "" : "unsigned ",
                                         size_of(type) == 8 ? "long long" : "int");
    const auto as_word = [&](std::string_view name) {
      return fmt::format("({}){}", word, bit_cast_text(bits, type, name));
    };
    const std::string call =
        fmt::format("{}(({}*)target, {}{})", function, word,
                    compares ? as_word("expected") + ", " : "", as_word("value"));
    body = fmt::format("return {};", bit_cast_text(type, bits, call));
  }
  return helper(fmt::format("{}_{}", function, type_name(type)), type,
                fmt::format("{0}* target, {1}{0} value", type_name(type),
                            compares ? type_name(type) + " expected, " : ""),
                body);
}

}  // namespace heddle::detail
