// Builds a kernel. Each value is simplified, shared with an equal one if there is one in sight,
// and placed outside the loops that it does not depend on.
#pragma once

#include <heddle/elements/control.hpp>
#include <optional>
#include <unordered_map>

#include "generator/ir/kernel.hpp"
#include "generator/ir/operation_table.hpp"

namespace heddle::detail {

/// Both ends are included.
struct Range {
  std::int64_t low = 0;
  std::int64_t high = 0;

  bool empty() const { return low > high; }
  bool operator==(const Range&) const = default;
};

/// Lanes that count up evenly from a base.
struct Ramp {
  Value base = no_value;
  std::int64_t stride = 0;
};

class Builder {
 public:
  Builder();

  Kernel& kernel() { return kernel_; }
  /// The reference lasts only until the next value is made.
  const Instruction& operator[](Value value) const { return kernel_[value]; }
  /// Whether `value` may be used at the present place.
  bool is_visible(Value value) const { return depth_of_block_[kernel_[value].block] >= 0; }
  /// Only for a value that is known to fit 64 signed bits.
  Range range(Value value) const;
  std::optional<std::uint64_t> literal(Value value) const;
  Value named(Value value, std::string name);

  Value constant(Type type, std::uint64_t literal);
  Value argument(Argument argument, Type type, std::string name);
  /// An i64 below `count`.
  Value id(Code code, int axis, std::int64_t count);

  /// Any element-wise operation of the tree, with the language's meaning.
  Value apply(Op op, Type type, Values operands, std::uint64_t bits = 0);
  /// The same, where the result is a bool or has the type of the first operand.
  Value apply(Op op, Value a, Value b);
  Value convert(Type type, Value value) { return apply(Op::convert, type, {value}); }
  /// The value of the bits that memory of type `stored` holds.
  Value decode(Value bits, Type stored) {
    if (stored == Type::f16) return apply(Op::from_half, Type::f32, {bits});
    return stored == Type::boolean ? apply(Op::not_equal, bits, constant(Type::u8, 0)) : bits;
  }
  Value select(Value condition, Value if_true, Value if_false);
  Value negation(Value condition) { return apply(Op::bit_not, Type::boolean, {condition}); }
  Value both(Value a, Value b) { return apply(Op::bit_and, a, b); }
  Value boolean(bool value) { return constant(Type::boolean, value ? 1 : 0); }

  // Indices are i64, and are computed in 32 bits wherever their range allows.
  Value index(std::int64_t value) { return constant(Type::i64, static_cast<std::uint64_t>(value)); }
  Value plus(Value a, std::int64_t b) { return apply(Op::add, a, index(b)); }
  Value times(Value a, std::int64_t b) { return apply(Op::multiply, a, index(b)); }
  /// An i32 with the value of this i64, if there is one to hand; else the operand.
  Value narrowed(Value value);
  Value is_between(Value index, Value begin, Value end);  // which is excluded
  Value is_within(Value index, Range range);
  /// States a range that holds wherever `index` is used.
  Value assume(Value index, Range range);
  /// `index` for use in the present block, where it is known to be in `range`.
  Value refine(Value index, Range range);

  Value ramp(Value base, std::int64_t stride, int lanes);
  std::optional<Ramp> as_ramp(Value value);
  Value compose(const Values& lanes);
  Value extract(Value value, int lane);
  Value any_lane(Value mask) { return across_lanes(Code::any_lane, mask); }
  Value all_lanes(Value mask) { return across_lanes(Code::all_lanes, mask); }
  /// A scalar as another item of the warp has it; beyond the warp, any value. Every item that
  /// the warp has must come here.
  Value shuffle(Value value, std::int64_t items_on);

  int add_memory(Memory memory);
  Memory& memory(int memory) { return kernel_.memories[memory]; }
  /// With a `guard`, gives 0 and reads nothing where that is false.
  Value load(int from, Value index_value, int lanes = 1, bool aligned = false,
             Value guard = no_value);
  void store(int to, Value index_value, Value value, int lanes = 1, bool aligned = false);
  Value atomic(AtomicKind kind, int at, Value index_value, const Values& operands);
  int declare(std::string name, int lanes, Value initial);
  int present_block() const { return open_.back().block; }
  /// A scalar that starts at 0, before the branch or loop of that outer block which is being made.
  int declare_in(int block, std::string name, Type type);
  Value get(int variable);
  void set(int variable, Value value);
  Value text(Code code, Type type, KernelText text, Values operands);
  void report(int record, Check check, Values operands);
  void barrier(bool orders_global_memory = true);
  void jump(Jump jump);

  void branch(Value condition, Callback<void()> body);
  void branch(Value condition, Callback<void()> body, Callback<void()> otherwise);
  /// Stops before `end`. `body` gets the counter, whose range is `known` if that is given.
  void loop(Value begin, Value end, Value step, std::string name, Callback<void(Value)> body,
            std::optional<Range> known = {});
  /// Ends only by a jump.
  void loop(Callback<void()> body);

 private:
  struct OpenBlock {
    int block = 0;
    bool is_loop = false;
  };

  // In simplify.cpp.
  Value simplify(Op op, Type type, Values& operands, std::uint64_t& bits);
  Value simplify_integer(Op op, Type type, const Values& operands);
  Value simplify_floating(Op op, Type type, const Values& operands);
  Value simplify_convert(Type type, Values& operands, std::uint64_t& bits);
  Value keep_ramp(Op op, Type type, const Values& operands);
  Value narrow(Op op, Type type, const Values& operands);
  Value gather_constants(Op op, Type type, const Values& operands);
  Facts exact_facts(Op op, Type type, const Values& operands) const;
  Value compute(Op op, Type type, Values operands, std::uint64_t bits = 0);

  // In legalise.cpp.
  Value legalise(Op op, Type type, Values& operands);
  Value saturated_mad(Value a, Value b, Value c);
  Value legalise_on_bools(Op op, Type type, const Values& operands);
  Value guarded_division(Op op, Type type, Value dividend, Value divisor);

  bool is_decided_at_ends(const Instruction& test);
  Value across_lanes(Code code, Value mask, int depth = 4);
  Value add_value(Instruction instruction, bool may_leave_loops = true, std::uint64_t version = 0);
  Value add_here(Instruction instruction);
  int fill_block(bool is_loop, Callback<void()> body);

  Kernel kernel_;
  std::vector<OpenBlock> open_;
  std::vector<int> depth_of_block_;      // -1 once it is closed
  OperationTable latest_;                // of each kind of value
  std::vector<std::uint64_t> versions_;  // of the memory that each value was loaded from
  /// When each memory, and when all of them, may last have changed.
  std::vector<std::uint64_t> changed_at_;
  std::uint64_t all_changed_at_ = 0;
  std::uint64_t clock_ = 0;
};

}  // namespace heddle::detail
