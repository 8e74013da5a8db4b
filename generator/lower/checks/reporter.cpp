#include "generator/lower/checks/reporter.hpp"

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

void Reporter::report(Value fails, Check check, std::span<const Value> coordinates, int step) {
  Builder& b = builder_;
  // A stray lane is told from the ends of a ramp, and that is quicker than any test of all lanes.
  const Instruction test = b[fails];
  const bool is_masked = test.lanes > 1 && test.op == Op::bit_and;
  const Value might = is_masked ? b.any_lane(test.operands[1]) : b.boolean(true);
  b.branch(b.both(might, b.any_lane(fails)), [&] {
    if (record_ < 0) {
      record_ = b.add_memory(
          {.type = Type::u32, .name = "failure", .argument = {Argument::Kind::check_record}});
    }
    Values operands{b.argument({Argument::Kind::check_tag}, Type::u32, "failure_tag"),
                    names_step_ ? b.plus(operands_.step_index(), step) : b.index(-1)};
    for (const Value coordinate : coordinates.first(check.rank))
      operands.push_back(in_first_lane(fails, coordinate));
    b.report(record_, std::move(check), std::move(operands));
  });
}

}  // namespace heddle::detail
