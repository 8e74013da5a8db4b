#include "generator/ir/batch_divisions.hpp"

#include <algorithm>
#include <span>

#include "generator/graph/costs.hpp"
#include "generator/ir/kernel_copier.hpp"

namespace heddle::detail {
namespace {

/// A batch holds three registers for each member, and what it takes from far ahead holds more.
constexpr std::size_t max_batch = 8, max_lookahead = 256;

class Batcher final : public KernelCopier {
 public:
  explicit Batcher(const Kernel& kernel)
      : KernelCopier(kernel), waits_for_(kernel.instructions.size(), no_value) {}

 private:
  bool can_estimate(Value value) const {
    const Instruction& each = from_[value];
    // A compiler has its own ways with a divisor that it knows.
    return each.code == Code::compute && has_estimate(each.op, each.type) &&
           from_[each.operands.back()].code != Code::constant;
  }

  /// Those ahead in the block that need no result of the first, or of each other.
  Values batch_from(std::span<const Value> ahead) {
    const Value first = ahead.front();
    const auto waits = [&](Value operand) { return waits_for_[operand] == first; };
    Values batch;
    for (const Value value : ahead.first(std::min(ahead.size(), max_lookahead))) {
      if (has_effect(from_[value].code) || batch.size() == max_batch) break;
      if (copies_[value] != no_value) continue;
      if (std::ranges::any_of(from_[value].operands, waits)) {
        waits_for_[value] = first;
      } else if (can_estimate(value)) {
        waits_for_[value] = first;
        batch.push_back(value);
      }
    }
    return batch;
  }

  void copy_batch(const Values& batch, int block) {
    const auto rarely = static_cast<int>(to_.blocks.size());
    to_.blocks.resize(rarely + 2);
    Value all_exact = add({.bits = 1, .facts = facts_of_literal(Type::boolean, 1)}, block);
    std::vector<Instruction> results;
    for (const Value value : batch) {
      for (const Value operand : from_[value].operands) copy_with_operands(operand);
      Instruction operation = translated(value);
      operation.code = Code::estimate;
      const Value quick = add(operation, block);
      operation.code = Code::seldom;
      all_exact = add(
          {.code = Code::is_exact, .operands = {all_exact, quick, operation.operands[0]}}, block);
      const auto variable = static_cast<int>(to_.memories.size());
      to_.memories.push_back({.space = Space::variable,
                              .type = operation.type,
                              .name = operation.op == Op::divide ? "quotient" : "root",
                              .written = true});
      const auto access = [&](Code code, Values operands) {
        return Instruction{.code = code,
                           .type = operation.type,
                           .operands = std::move(operands),
                           .memory = variable};
      };
      add(access(Code::declare, {quick}), block);
      add(access(Code::store, {add(operation, rarely)}), rarely);
      results.push_back(access(Code::load, {}));
    }
    const Value doubts =
        add({.code = Code::compute, .operands = {all_exact}, .op = Op::bit_not}, block);
    add({.code = Code::branch, .operands = {doubts}, .body = rarely, .otherwise = rarely + 1},
        block);
    for (std::size_t k = 0; k < batch.size(); ++k) copies_[batch[k]] = add(results[k], block);
  }

  void copy_first(std::span<const Value> ahead) override {
    const Value value = ahead.front();
    const Values batch = can_estimate(value) ? batch_from(ahead) : Values{};
    batch.size() > 1 ? copy_batch(batch, from_[value].block) : copy(value);
  }

  Values waits_for_;  // the first member of the latest batch that it depends on
};

}  // namespace

Kernel with_divisions_batched(Kernel kernel) {
  // Among more other operations than this, the branches cost little.
  constexpr std::int64_t most_operations_a_division = 40;
  std::int64_t divisions = 0, operations = 0;
  for (const Instruction& each : kernel.instructions) {
    if (each.code != Code::compute || !is_floating(each.type)) continue;
    ++(has_estimate(each.op, each.type) ? divisions : operations);
  }
  return operations < most_operations_a_division * divisions ? Batcher(kernel).copied()
                                                             : std::move(kernel);
}

}  // namespace heddle::detail
