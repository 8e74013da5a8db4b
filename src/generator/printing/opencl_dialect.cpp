#include "generator/printing/opencl_dialect.hpp"

#include <fmt/format.h>

#include <cmath>

namespace heddle::detail {
namespace {

std::string lane_suffix(int lanes) { return lanes == 1 ? "" : fmt::format("{}", lanes); }

std::string floating_text(Type type, std::uint64_t literal) {
  const double value = floating_value(type, literal);
  const bool is_float = type == Type::f32;
  if (std::isinf(value)) {
    return fmt::format("{}{}INFINITY", value < 0 ? "-" : "", is_float ? "" : "(double)");
  }
  if (std::isnan(value)) {
    return fmt::format("as_{}({:#x}{})", type_name(type), literal, is_float ? "u" : "ul");
  }
  std::string text =
      is_float ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return is_float ? text + "f" : text;
}

std::string_view atomic_verb(AtomicKind kind) {
  constexpr std::array<std::string_view, 8> verbs{"add", "min", "max",  "and",
                                                  "or",  "xor", "xchg", "cmpxchg"};
  return verbs[static_cast<std::size_t>(kind)];
}

/// OpenCL 1.2 has atomics only for integers, so these work on the bits.
std::string floating_atomic_body(AtomicKind kind, Type type, const std::string& exchange) {
  const std::string real = type_name(type), bits = type_name(integer_type(size_of(type), false));
  if (kind == AtomicKind::exchange) {
    return fmt::format("  return as_{}({}(bits, as_{}(value)));\n", real, exchange, bits);
  }
  if (kind == AtomicKind::compare_exchange) {
    return fmt::format("  return as_{0}({1}(bits, as_{2}(expected), as_{2}(value)));\n", real,
                       exchange, bits);
  }
  const std::string_view next = kind == AtomicKind::add ? "old + value"
                                : kind == AtomicKind::min
                                    ? "old < value || old != old ? old : value"
                                    : "old > value || old != old ? old : value";
  return fmt::format(
      "  for ({2} seen = 0;;) {{\n"
      "    const {0} old = as_{0}(seen), next = {3};\n"
      "    const {2} found = {1}(bits, seen, as_{2}(next));\n"
      "    if (found == seen) return old;\n"
      "    seen = found;\n"
      "  }}\n",
      real, exchange, bits, next);
}

}  // namespace

std::string Prelude::text() const {
  std::string text = "#pragma OPENCL FP_CONTRACT OFF\n";
  for (const std::string& extension : extensions) {
    text += fmt::format("#pragma OPENCL EXTENSION {} : enable\n", extension);
  }
  for (const std::string& helper : helpers) text += "\n" + helper;
  return text;
}

std::string type_name(Type type, int lanes, int mask_bytes) {
  constexpr std::array<std::string_view, 12> names{"bool",   "char", "uchar", "short",
                                                   "ushort", "int",  "uint",  "long",
                                                   "ulong",  "half", "float", "double"};
  if (type == Type::boolean && lanes > 1) type = integer_type(mask_bytes, true);
  return std::string(names[static_cast<std::size_t>(type)]) + lane_suffix(lanes);
}

std::string literal_text(Type type, std::uint64_t literal) {
  if (type == Type::boolean) return literal != 0 ? "true" : "false";
  if (is_floating(type)) return floating_text(type, literal);
  const auto value = static_cast<std::int64_t>(literal);
  if (size_of(type) < 4) return fmt::format("({}){}", type_name(type), value);
  const std::string_view width = size_of(type) == 8 ? "l" : "";
  if (!is_signed(type)) return fmt::format("{}u{}", literal, width);
  if (literal == lowest_literal(type)) return fmt::format("({}{} - 1)", value + 1, width);
  return fmt::format("{}{}", value, width);
}

std::string string_literal(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (c == '\n') {
      quoted += "\\n";
    } else if (c < ' ' || c > '~' || c == '"' || c == '\\' || c == '?') {
      quoted += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + '"';
}

std::string_view space_qualifier(Space space) {
  constexpr std::array<std::string_view, 5> names{"__global ", "__local ", "", "__constant ", ""};
  return names[static_cast<std::size_t>(space)];
}

std::string conversion_function(Type type, int lanes, Conversion conversion) {
  constexpr std::array<std::string_view, 5> roundings{"", "_rte", "_rtz", "_rtp", "_rtn"};
  return fmt::format("convert_{}{}{}", type_name(type, lanes), conversion.saturate ? "_sat" : "",
                     roundings[static_cast<std::size_t>(conversion.rounding)]);
}

std::string half_function(Op op, int lanes, Prelude& prelude) {
  // Without cl_khr_fp16, half exists only behind a pointer.
  const std::string n = lane_suffix(lanes);
  const std::string_view aligned = lanes > 1 ? "a" : "";
  if (op == Op::from_half) {
    prelude.helpers.insert(
        fmt::format("float{0} heddle_from_half{0}(ushort{0} bits) {{\n"
                    "  return vload{1}_half{0}(0, (const half*)&bits);\n"
                    "}}\n",
                    n, aligned));
    return "heddle_from_half" + n;
  }
  prelude.helpers.insert(
      fmt::format("ushort{0} heddle_to_half{0}(float{0} value) {{\n"
                  "  ushort{0} bits;\n"
                  "  vstore{1}_half{0}_rte(value, 0, (half*)&bits);\n"
                  "  return bits;\n"
                  "}}\n",
                  n, aligned));
  return "heddle_to_half" + n;
}

std::string atomic_function(AtomicKind kind, Type type, Space space, Prelude& prelude) {
  const std::string prefix = size_of(type) == 8 ? "atom_" : "atomic_";
  if (size_of(type) == 8) {
    prelude.extensions.insert("cl_khr_int64_base_atomics");
    prelude.extensions.insert("cl_khr_int64_extended_atomics");
  }
  if (!is_floating(type)) return prefix + std::string(atomic_verb(kind));

  const std::string real = type_name(type);
  std::string name = fmt::format("heddle_atomic_{}_{}_{}", atomic_verb(kind),
                                 space == Space::local ? "local" : "global", real);
  const std::string exchange = prefix + (kind == AtomicKind::exchange ? "xchg" : "cmpxchg");
  prelude.helpers.insert(fmt::format(
      "{0} {1}({2}{0}* target, {3}{0} value) {{\n"
      "  volatile {2}{4}* bits = (volatile {2}{4}*)target;\n"
      "{5}}}\n",
      real, name, space_qualifier(space),
      kind == AtomicKind::compare_exchange ? real + " expected, " : "",
      type_name(integer_type(size_of(type), false)), floating_atomic_body(kind, type, exchange)));
  return name;
}

}  // namespace heddle::detail
