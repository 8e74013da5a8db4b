// A kernel's link to the world: buffers, host numbers and the step. Both kinds of kernel use it.
#pragma once

#include <map>

#include "generator/context.hpp"
#include "generator/graph/access.hpp"
#include "generator/graph/formula.hpp"
#include "generator/ir/builder.hpp"

namespace heddle::detail {

/// The slot that holds each version while a kernel runs. A version that is overwritten in place
/// shares its slot with the one that replaces it.
using Slots = std::unordered_map<Version, int>;

class KernelOperands {
 public:
  KernelOperands(Builder& builder, const Context& context, const Slots& slots)
      : builder_(builder), context_(context), slots_(slots) {}

  /// The memory that an access reaches. Its first use says whether the kernel writes it.
  int memory(const Access& access, bool is_written = false, std::string_view name_suffix = "");
  /// An identifier: the user's name for the grid, or one by order of first use.
  const std::string& name_of(const Grid& grid);
  /// Along an axis of the grid, for a cell of the access, before any fold.
  Value coordinate(const Access& access, int axis, std::span<const Value> cell);
  /// The index of the element at these coordinates of the grid. An axis may be left out with
  /// `no_value`.
  Value element_index(const Access& access, std::span<const Value> coordinates);

  /// Of an access that stands still.
  Value first_element(const Access& access);
  /// A load term of the formula, for each lane's count of elements.
  Value gather(const Formula& formula, const Term& load, Values elements);
  std::int64_t table_bytes() const { return table_bytes_; }

  Value number(int place, Type type);
  /// As `Formula::step_index` has it.
  Value step_index(const StepCount& count = {});
  /// For a kernel whose items belong to several steps: how far this one's is from the first.
  void set_step_in_pass(Value steps) { step_in_pass_ = steps; }
  /// A term that depends on no cell but through its operands, whose values are given.
  Value evaluate(const Formula& formula, const Term& term, Values operands);

 private:
  /// How far ahead a called Program is; see `StepCount`.
  Value lead_of(int program);
  int memory_of(const Scratch& table, Type held);

  using Key = std::pair<int, Type>;
  Key key_of(const Access& access) const {
    return {slots_.at(access.version), access.placement.type};
  }

  Builder& builder_;
  const Context& context_;
  const Slots& slots_;
  std::map<Key, int> memories_;
  std::map<const Grid*, std::string> names_;
  std::map<const Scratch*, int> tables_;
  std::int64_t table_bytes_ = 0;
  int number_table_ = -1;
  Value step_in_pass_ = no_value;
};

}  // namespace heddle::detail
