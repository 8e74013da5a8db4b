#include "runtime/algorithms/warps.hpp"

#include <fmt/core.h>

#include <heddle/elements/escape.hpp>

namespace heddle::detail::algorithms {
namespace {

RawOperand operand(std::string_view name, const Value& value) {
  RawOperand result(name, 0);
  result.value = value.node();
  return result;
}

Value intrinsic(Type result, const std::string& text, const Value& value) {
  const RawOperand x = operand("x", value);
  return record_raw(&result, text, {&x, 1}, {});
}

}  // namespace

void with_warps(std::int64_t group_size, Callback<void()> fast, Callback<void()> portable) {
  if (group_size % warp_size != 0) return portable();
  when(share(new_node(Op::has_warps, Type::boolean)), fast).else_(portable);
}

Value from_earlier_lane(const Value& value, int by) {
  return intrinsic(value.type(), fmt::format("__shfl_up_sync(~0u, {{x}}, {})", by), value);
}

Value from_other_lane(const Value& value, int bits) {
  return intrinsic(value.type(), fmt::format("__shfl_xor_sync(~0u, {{x}}, {})", bits), value);
}

// A vote on each bit is faster than the instruction that compares whole values.
Value lanes_like(const Value& value, int bits) {
  Value lanes = ~Value(0).as(Type::u32);
  for (int bit = 0; bit < bits; ++bit) {
    const Value is_clear = (value & (1 << bit)) == 0;
    const Value clear = intrinsic(Type::u32, "__ballot_sync(~0u, {x})", is_clear);
    lanes = lanes & choose(is_clear, clear, ~clear);
  }
  return lanes;
}

void warp_barrier() { record_raw(nullptr, "__syncwarp()", {}, {}); }

Value fresh_load(const ViewRef& array, const Value& i) {
  std::array operands{operand("i", i), RawOperand("cells", 0)};
  operands[1].value = {};
  operands[1].field = array;
  const Type type = array->placement.type;
  return record_raw(&type, "__ldcv({cells} + {i})", operands, {});
}

}  // namespace heddle::detail::algorithms
