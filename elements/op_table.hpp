#pragma once

#include <array>
#include <heddle/elements/op.hpp>
#include <string_view>

namespace heddle::detail {

/// Computed from its operands alone, lane by lane.
constexpr bool is_elementwise(Op op) { return op >= Op::convert; }
/// Printed as a call to the function that `function_name` gives.
constexpr bool is_call(Op op) { return op > Op::select; }
constexpr bool is_comparison(Op op) { return op >= Op::less && op <= Op::not_equal; }
constexpr bool is_literal(Op op) { return op == Op::constant || op == Op::number; }
/// Takes its value, or has its effect, at one place in a kernel.
constexpr bool is_pinned(Op op) { return op >= Op::load && op <= Op::raw; }

/// Empty unless `is_call(op)`.
constexpr std::string_view function_name(Op op) {
  switch (op) {
#define HEDDLE_CASE(name) \
  case Op::name: return #name;
    HEDDLE_DETAIL_CALLS(HEDDLE_CASE)
#undef HEDDLE_CASE
    default: return {};
  }
}

/// As the enumerator is spelt.
constexpr std::string_view name_of(Op op) {
  constexpr std::array names{
      "constant", "number",     "read",     "coordinate", "step_index", "shift",      "item_id",
      "group_id", "has_warps",  "counter",  "load",       "store",      "atomic",     "barrier",
      "print",    "raw",        "convert",  "bit_cast",   "to_half",    "from_half",  "require",
      "negate",   "add",        "subtract", "multiply",   "divide",     "modulo",     "min",
      "max",      "bit_not",    "bit_and",  "bit_or",     "bit_xor",    "shift_left", "shift_right",
      "less",     "less_equal", "equal",    "not_equal",  "select"};
  static_assert(names.size() == static_cast<std::size_t>(Op::select) + 1);
  return is_call(op) ? function_name(op) : names[static_cast<std::size_t>(op)];
}

}  // namespace heddle::detail
