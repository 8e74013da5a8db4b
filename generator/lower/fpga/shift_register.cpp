#include "generator/lower/fpga/shift_register.hpp"

#include "generator/graph/formula.hpp"

namespace heddle::detail {

void hinted_loop(Builder& builder, LoopHint hint, std::int64_t count, std::string name,
                 Callback<void(Value)> body) {
  if (count <= 0) return;
  builder.loop(builder.index(0), builder.index(count), builder.index(1), std::move(name), body);
  builder.kernel().instructions.back().bits = static_cast<std::uint64_t>(hint);
}

ShiftRegister::ShiftRegister(Builder& builder, std::string name, std::int64_t size, Value initial)
    : builder_(&builder),
      type_(builder[initial].type),
      size_(size),
      memory_(builder.add_memory({.space = Space::private_array,
                                  .type = bits_type(type_),
                                  .name = std::move(name),
                                  .size = size,
                                  .is_shift_register = true})) {
  const Value bits = builder.convert(bits_type(type_), initial);
  hinted_loop(builder, LoopHint::unroll, size, "k",
              [&](Value k) { builder.store(memory_, k, bits); });
}

Value ShiftRegister::at(std::int64_t place) const {
  return builder_->decode(builder_->load(memory_, builder_->index(place)), type_);
}

void ShiftRegister::push(Value value, int lanes) const {
  Builder& b = *builder_;
  const Value bits = b.convert(bits_type(type_), value);
  hinted_loop(b, LoopHint::unroll, size_ - lanes, "k",
              [&](Value k) { b.store(memory_, k, b.load(memory_, b.plus(k, lanes))); });
  for (int lane = 0; lane < lanes; ++lane)
    b.store(memory_, b.index(size_ - lanes + lane), b.extract(bits, lane));
}

}  // namespace heddle::detail
