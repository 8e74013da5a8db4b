#include "runtime/algorithms/warps.hpp"

#include <fmt/core.h>

#include <heddle/elements/escape.hpp>

namespace heddle::detail::algorithms {
namespace {

Value intrinsic(const std::string& text, const Value& value) {
  RawOperand x("x", 0);
  x.value = value.node();
  const Type result = value.type();
  return record_raw(&result, text, {&x, 1}, {});
}

}  // namespace

void with_warps(std::int64_t group_size, Callback<void()> fast, Callback<void()> portable) {
  if (group_size % warp_size != 0) return portable();
  when(share(new_node(Op::has_warps, Type::boolean)), fast).else_(portable);
}

Value from_earlier_lane(const Value& value, int by) {
  return intrinsic(fmt::format("__shfl_up_sync(~0u, {{x}}, {})", by), value);
}

Value from_other_lane(const Value& value, int bits) {
  return intrinsic(fmt::format("__shfl_xor_sync(~0u, {{x}}, {})", bits), value);
}

}  // namespace heddle::detail::algorithms
