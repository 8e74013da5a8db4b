#include "generator/checks/reporter.hpp"

#include <cstddef>

namespace heddle::detail {

Value Reporter::in_first_lane(Value mask, Value value) {
  Builder& b = builder_;
  int lane = std::max(b[mask].lanes, b[value].lanes) - 1;
  Value chosen = b.extract(value, lane);
  while (lane-- > 0) {
    const Value is_set = b.extract(mask, lane);
    chosen = b.select(is_set, b.extract(value, lane), chosen);
  }
  return chosen;
}

void Reporter::store(std::size_t byte, Value value) {
  Builder& b = builder_;
  const Value word = b.index(static_cast<std::int64_t>(byte / 4));
  b.store(record_, word, b.convert(Type::u32, value));
  if (b[value].type != Type::i64) return;
  const Value high = b.convert(Type::u32, b.apply(Op::shift_right, value, b.index(32)));
  b.store(record_, b.plus(word, 1), high);
}

void Reporter::report(Value fails, Check check, std::span<const Value> coordinates) {
  Builder& b = builder_;
  b.branch(b.any_lane(fails), [&] {
    if (record_ < 0) {
      record_ = b.add_memory({.type = Type::u32,
                              .name = "failure",
                              .argument = {Argument::Kind::check_record},
                              .is_shared = true});
    }
    const Value none = b.constant(Type::u32, 0);
    const Value tag = b.argument({Argument::Kind::check_tag}, Type::u32, "failure_tag");
    const Value earlier = b.atomic(AtomicKind::compare_exchange, record_, b.index(0), {none, tag});
    b.branch(b.apply(Op::equal, earlier, none), [&] {
      store(offsetof(CheckRecord, check), b.constant(Type::u32, b.kernel().checks.size()));
      store(offsetof(CheckRecord, step), operands_.step_index());
      for (int axis = 0; axis < check.rank; ++axis) {
        store(offsetof(CheckRecord, coordinates) + sizeof(std::int64_t) * axis,
              in_first_lane(fails, coordinates[axis]));
      }
    });
    b.kernel().checks.push_back(std::move(check));
  });
}

}  // namespace heddle::detail
