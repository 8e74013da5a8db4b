#include "generator/print/c_text.hpp"

#include <fmt/format.h>

#include <cmath>

namespace heddle::detail {
namespace {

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

}  // namespace

std::string type_name(Type type, int lanes, int mask_bytes) {
  constexpr std::array<std::string_view, 12> names{"bool",   "char", "uchar", "short",
                                                   "ushort", "int",  "uint",  "long",
                                                   "ulong",  "half", "float", "double"};
  if (type == Type::boolean && lanes > 1) type = integer_type(mask_bytes, true);
  return std::string(names[static_cast<std::size_t>(type)]) +
         (lanes == 1 ? "" : std::to_string(lanes));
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

std::string_view atomic_update(AtomicKind kind) {
  constexpr std::array updates{"old + value",
                               "old < value || old != old ? old : value",
                               "old > value || old != old ? old : value",
                               "old & value",
                               "old | value",
                               "old ^ value"};
  return updates[static_cast<std::size_t>(kind)];
}

}  // namespace heddle::detail
