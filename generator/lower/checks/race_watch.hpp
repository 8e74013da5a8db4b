// Finds races in checked mode. Each element that a kernel may race on has a shadow, in which the
// items that touch it leave their marks.
#pragma once

#include "elements/statement.hpp"
#include "generator/lower/checks/reporter.hpp"
#include "generator/lower/item_launch.hpp"
#include "generator/lower/item_memory.hpp"

namespace heddle::detail {

/// Where the shadows of one kernel lie, in a buffer of u32 that must start at zero.
struct Shadows {
  struct Part {
    std::int64_t first_word = 0;
    std::int64_t elements = 0;  // that are watched, from the first on
    int element_bytes = 8;
    std::int64_t elements_per_group = 0;  // of a local array
  };
  /// For a Grid, or a Scratch.
  std::unordered_map<const void*, Part> parts;
  std::int64_t words = 0;
  Access buffer;  // which the planner provides
};

/// None, unless the kernel is checked.
Shadows shadows_for(const StepGraph& graph, const GraphNode& node, const Context& context);

class RaceWatch {
 public:
  RaceWatch(Builder& builder, KernelOperands& operands, Reporter& reporter,
            const ItemLaunch& launch, const ItemKernel& kernel, const Shadows& shadows, int width);

  /// Takes each pinned node before it is evaluated, with a mask of lanes that are in range.
  void note(const Node& node, const Values& operands, ItemMemory& memory, Value mask, Where where);

 private:
  /// Who touches an element and when, as a time above a key of that many bits.
  struct Mark {
    Value time = no_value;
    Value who = no_value;
    int key_bits = 0;
  };

  Value word(std::uint64_t value) { return b_.constant(Type::u32, value); }
  Value linear(std::span<const Value> ids, std::span<const std::int64_t> counts, int lane);
  Value digest_of(Value value);
  Value meets_other(Value pair, const Mark& mark, Value key, bool leaves_mark);
  Value clashes(Value shadow, const Mark& mark, Value written);
  void note_lane(const Node& node, const Values& operands, Value element, int lane, Where where);

  Builder& b_;
  KernelOperands& operands_;
  Reporter& reporter_;
  const ItemLaunch& launch_;
  const ItemKernel& kernel_;
  const Shadows& shadows_;
  int width_;
  int phase_ = -1;  // a variable that counts the barriers passed, from 1
};

}  // namespace heddle::detail
