// An explicit kernel: flat SSA values in structured blocks. Variables are memory.
#pragma once

#include <string>
#include <vector>

#include "elements/node.hpp"
#include "generator/graph/check.hpp"
#include "generator/ir/facts.hpp"
#include "generator/plan.hpp"

namespace heddle::detail {

/// The place of an instruction in its kernel. Operands come before their users.
using Value = std::int32_t;
inline constexpr Value no_value = -1;
using Values = std::vector<Value>;

enum class Code : std::uint8_t {
  // Values. An operand with one lane stands for that value in every lane.
  constant,   // bits: the literal
  argument,   // bits: its place among the kernel's arguments
  global_id,  // bits: the axis
  local_id,
  group_id,
  counter,  // of the loop whose body it is in
  compute,  // op, on the operands. bits: a packed Conversion
  ramp,     // operand + lane * bits
  compose,  // one operand for each lane
  extract,  // lane `bits` of the operand
  any_lane,
  all_lanes,
  shuffle,   // the operand of the item that is `bits` further on in the warp; only in CUDA
  estimate,  // op without its branch for extreme operands; only in CUDA
  is_exact,  // operands: a bool that must hold too, an estimate, and its first operand
  seldom,    // op as a call, which keeps its code out of the way
  alias,     // the operand, known to be in a narrower range within this block
  load,      // operands: none for a variable; else the index, and perhaps a guard

  // Effects.
  declare,  // a variable, with the operand as its first value
  store,    // operands: the value; then the index, unless it is a variable
  atomic,   // operands: the index, then as in the tree. bits: the AtomicKind
  print,    // bits: the place of its text
  raw,
  report,   // a failure. operands: the tag, the step and the coordinates. bits: the check's place
  barrier,  // bits: 1 if it orders global memory too
  branch,   // operand: the condition
  loop,     // operands: counter, begin, end, step; or none. bits: a LoopHint
  jump,     // bits: the Jump
};

enum class LoopHint : std::uint8_t { none, unroll, pipeline, keep_rolled };

constexpr bool has_effect(Code code) { return code >= Code::declare; }

struct Instruction {
  Code code = Code::constant;
  Type type = Type::boolean;
  int lanes = 1;
  Values operands = {};
  std::uint64_t bits = 0;
  Op op = Op::constant;
  int memory = -1;
  bool aligned = false;  // a vector access whose index is a multiple of its lanes

  bool may_wrap = false;  // the mathematical result may not fit the type
  int mask_bytes = 4;     // a vector of bools is a vector of integers this wide
  Facts facts = {};
  int block = 0;
  int body = -1;  // blocks of a branch or loop
  int otherwise = -1;
  std::string name = {};  // a value with a name always gets a line of its own
};

enum class Space : std::uint8_t { global, local, private_array, table, variable };

struct Memory {
  Space space = Space::global;
  Type type = Type::u8;
  std::string name = {};
  /// Of a variable; or of the vectors as which a local array is declared. An aligned access to
  /// such an array counts vectors. Every other index counts elements.
  int lanes = 1;
  std::int64_t size = 0;  // in elements, unless it is global
  Argument argument = {};
  std::int64_t alignment = buffer_alignment;  // of its start, in bytes
  bool written = false;
  /// Nothing writes it and every index is in range, so a load may leave its loop.
  bool is_invariant = false;
  /// Other work-items may write what this one reads, which `restrict` would deny.
  bool is_shared = false;
  std::vector<std::uint64_t> entries = {};  // of a table
  bool is_shift_register = false;
  /// Has no `restrict`, so that the driver's compiler moves no access across a barrier or a store.
  bool keeps_order = false;
  /// What is loaded from it or stored there should be the first to leave the cache.
  bool is_passing = false;
};

/// A `Text` whose holes are resolved. A hole that is a pointer has a memory, and its operand is
/// the index of the first element.
struct KernelText {
  const Text* text = nullptr;
  std::vector<int> memories;
};

struct Kernel {
  std::vector<Instruction> instructions;
  std::vector<std::vector<Value>> blocks;  // the first is the kernel's body
  std::vector<Memory> memories;
  std::vector<Argument> arguments;  // passed by value
  std::vector<KernelText> texts;
  std::vector<Check> checks;
  LaunchGeometry geometry;
  std::int64_t inner_groups = 0;  // as in a `LaunchStep`
  int resident_groups = 0;        // on a compute unit, if the schedule counts on so many
  std::optional<std::int64_t> tolerated_spill;  // as in a `LaunchStep`
  KernelWork work;
  std::vector<std::string> notes;  // for the report: why it is not fused or vectorised further
  std::string summary;             // for the comment above it; never a user's text

  const Instruction& operator[](Value value) const { return instructions[value]; }
};

}  // namespace heddle::detail
