#include "generator/ir/scalarise.hpp"

#include <utility>

namespace heddle::detail {
namespace {

class Scalariser {
 public:
  explicit Scalariser(const Kernel& kernel)
      : from_(kernel), to_(kernel), first_lanes_(kernel.memories.size()) {
    to_.instructions.clear();
    to_.blocks.assign(kernel.blocks.size(), {});
    for (std::size_t place = 0; place < kernel.memories.size(); ++place) {
      Memory lane = kernel.memories[place];
      if (lane.space != Space::variable || lane.lanes == 1) continue;
      first_lanes_[place] = static_cast<int>(to_.memories.size());
      const int lanes = std::exchange(lane.lanes, 1);
      to_.memories.insert(to_.memories.end(), lanes, lane);
      to_.memories[place].written = false;
    }
    for (const Instruction& instruction : kernel.instructions) {
      block_ = instruction.block;
      lanes_.push_back(split(instruction));
    }
  }

  Kernel take() { return std::move(to_); }

 private:
  Value add(Instruction instruction) {
    const auto value = static_cast<Value>(to_.instructions.size());
    instruction.block = block_;
    to_.blocks[block_].push_back(value);
    to_.instructions.push_back(std::move(instruction));
    return value;
  }

  Value lane_of(Value value, int lane) const {
    return lanes_[value][lanes_[value].size() == 1 ? 0 : lane];
  }

  Instruction in_lane(Instruction instruction, int lane) const {
    instruction.lanes = 1;
    for (Value& operand : instruction.operands) operand = lane_of(operand, lane);
    return instruction;
  }

  Value plus(Value base, std::int64_t offset, const Facts& facts, bool may_wrap) {
    if (offset == 0) return base;
    const Type type = to_[base].type;
    const auto bits = static_cast<std::uint64_t>(offset);
    const Value step = add({.type = type, .bits = bits, .facts = facts_of_literal(type, bits)});
    return add({.code = Code::compute,
                .type = type,
                .operands = {base, step},
                .op = Op::add,
                .may_wrap = may_wrap,
                .facts = facts});
  }

  Values split(const Instruction& instruction) {
    const Values& operands = instruction.operands;
    if (instruction.code == Code::extract) {
      return {lane_of(operands[0], static_cast<int>(instruction.bits))};
    }
    if (instruction.code == Code::any_lane) return {across(Op::bit_or, operands[0])};
    if (instruction.code == Code::all_lanes) return {across(Op::bit_and, operands[0])};
    if (instruction.lanes == 1) return {add(in_lane(instruction, 0))};
    if (instruction.aligned && from_.memories[instruction.memory].space != Space::variable) {
      return instruction.code == Code::load ? load_whole(instruction) : store_whole(instruction);
    }
    Values lanes;
    for (int lane = 0; lane < instruction.lanes; ++lane) lanes.push_back(one(instruction, lane));
    return lanes;
  }

  Value one(const Instruction& vector, int lane) {
    if (vector.code == Code::compose) return lane_of(vector.operands[lane], 0);
    Instruction scalar = in_lane(vector, lane);
    if (vector.code == Code::ramp) {
      const auto stride = static_cast<std::int64_t>(vector.bits);
      return plus(scalar.operands[0], lane * stride, vector.facts, vector.may_wrap);
    }
    if (vector.memory >= 0 && from_.memories[vector.memory].space == Space::variable) {
      scalar.memory = first_lanes_[vector.memory] + lane;
    } else if (vector.memory >= 0) {
      Value& index = scalar.operands[vector.code == Code::store ? 1 : 0];
      index = plus(index, lane, facts_of_type(to_[index].type), false);
    }
    return add(std::move(scalar));
  }

  Value across(Op op, Value mask) {
    Value result = lanes_[mask][0];
    for (std::size_t lane = 1; lane < lanes_[mask].size(); ++lane) {
      result = add({.code = Code::compute, .operands = {result, lanes_[mask][lane]}, .op = op});
    }
    return result;
  }

  Values load_whole(const Instruction& load) {
    Instruction whole = in_lane(load, 0);
    whole.lanes = load.lanes;
    const Value vector = add(std::move(whole));
    Values lanes;
    for (int lane = 0; lane < load.lanes; ++lane) {
      lanes.push_back(add({.code = Code::extract,
                           .type = load.type,
                           .operands = {vector},
                           .bits = static_cast<std::uint64_t>(lane),
                           .facts = load.facts}));
    }
    return lanes;
  }

  Values store_whole(const Instruction& store) {
    Instruction vector{.code = Code::compose, .type = store.type, .lanes = store.lanes};
    for (int lane = 0; lane < store.lanes; ++lane) {
      vector.operands.push_back(lane_of(store.operands[0], lane));
    }
    Instruction whole = in_lane(store, 0);
    whole.lanes = store.lanes;
    whole.operands[0] = add(std::move(vector));
    return {add(std::move(whole))};
  }

  const Kernel& from_;
  Kernel to_;
  std::vector<int> first_lanes_;  // for each variable that was a vector, its first new one
  std::vector<Values> lanes_;     // for each old value
  int block_ = 0;
};

}  // namespace

Kernel scalarise(const Kernel& kernel) { return Scalariser(kernel).take(); }

}  // namespace heddle::detail
