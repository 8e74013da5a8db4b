#include "generator/ir/analysis.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "elements/fail.hpp"
#include "generator/print/uses.hpp"

namespace heddle::detail {
namespace {

std::optional<std::int64_t> result_of(Op op, Type type, std::int64_t a, std::int64_t b) {
  const Facts result = derive_facts(op, type, std::array{Facts{a, a}, Facts{b, b}});
  return result.low == result.high ? std::optional(static_cast<std::int64_t>(result.low))
                                   : std::nullopt;
}

/// The first items of a group in the middle of the launch, in the first turn of every loop.
class Wavefront {
 public:
  Wavefront(const Kernel& kernel, int most) : kernel_(kernel), known_(kernel.instructions.size()) {
    const auto& [x, y, z] = kernel.geometry;
    size =
        static_cast<int>(std::min<std::int64_t>(most, x.group_size * y.group_size * z.group_size));
    for (const Instruction& each : kernel.instructions) {
      if (each.code == Code::loop && !each.operands.empty())
        begins_[each.operands[0]] = each.operands[1];
    }
    for (Value value = 0; value < std::ssize(known_); ++value) evaluate(value);
  }

  /// Nothing if it depends on data.
  std::optional<std::int64_t> at(Value value, int item, int lane = 0) const {
    const std::vector<std::int64_t>& known = known_[value];
    if (known.empty()) return std::nullopt;
    const int lanes = kernel_[value].lanes;
    return known[item * lanes + (lanes > 1 ? lane : 0)];
  }

  int size = 1;

 private:
  void evaluate(Value value) {
    const Instruction& instruction = kernel_[value];
    if (is_floating(instruction.type) || has_effect(instruction.code)) return;
    std::vector<std::int64_t> all;
    for (int item = 0; item < size; ++item) {
      for (int lane = 0; lane < instruction.lanes; ++lane) {
        const auto one = evaluate(value, item, lane);
        if (!one) return;
        all.push_back(static_cast<std::int64_t>(wrap_literal(instruction.type, *one)));
      }
    }
    known_[value] = std::move(all);
  }

  std::int64_t id(Code code, std::uint64_t axis, std::int64_t item) const {
    const LaunchAxis& along = kernel_.geometry[axis];
    for (std::uint64_t lower = 0; lower < axis; ++lower) item /= kernel_.geometry[lower].group_size;
    const std::int64_t local = item % along.group_size,
                       group = ceil_div(along.count, along.per_group) / 2;
    return code == Code::local_id   ? local
           : code == Code::group_id ? group
                                    : group * along.group_size + local;
  }

  std::optional<std::int64_t> evaluate(Value value, int item, int lane) const {
    const Instruction& instruction = kernel_[value];
    const Values& operands = instruction.operands;
    const auto bits = static_cast<std::int64_t>(instruction.bits);
    switch (instruction.code) {
      case Code::constant: return bits;
      case Code::global_id:
      case Code::local_id:
      case Code::group_id: return id(instruction.code, instruction.bits, item);
      case Code::counter: return at(begins_.at(value), item);
      case Code::alias: return at(operands[0], item, lane);
      case Code::extract: return at(operands[0], item, static_cast<int>(bits));
      case Code::compose: return at(operands[lane], item);
      case Code::ramp: {
        const auto base = at(operands[0], item);
        return base ? result_of(Op::add, instruction.type, *base, bits * lane) : base;
      }
      case Code::compute: {
        const auto first = at(operands.front(), item, lane), last = at(operands.back(), item, lane);
        if (!first || !last) return std::nullopt;
        if (instruction.op == Op::select) return *first != 0 ? at(operands[1], item, lane) : last;
        return result_of(instruction.op, instruction.type, *first, *last);
      }
      default: return std::nullopt;
    }
  }

  const Kernel& kernel_;
  std::vector<std::vector<std::int64_t>> known_;
  std::map<Value, Value> begins_;
};

using Bytes = std::set<std::int64_t>;

/// The bytes of its memory that an access touches, or nothing if that depends on data.
std::optional<Bytes> bytes_of(const Kernel& kernel, const Instruction& access,
                              const Wavefront& wavefront) {
  const Memory& memory = kernel.memories[access.memory];
  const Value index = access.operands[access.code == Code::store ? 1 : 0];
  const std::int64_t size = size_of(memory.type),
                     unit = access.aligned ? memory.lanes * size : size;
  Bytes bytes;
  for (int item = 0; item < wavefront.size; ++item) {
    const auto first = wavefront.at(index, item);
    if (!first || std::abs(*first) > max_field_bytes) return std::nullopt;
    for (std::int64_t byte = 0; byte < access.lanes * size; ++byte)
      bytes.insert(*first * unit + byte);
  }
  return bytes;
}

Bytes pieces_of(const Bytes& bytes, std::int64_t size) {
  Bytes pieces;
  for (const std::int64_t byte : bytes) pieces.insert(floor_div(byte, size));
  return pieces;
}

int conflicts_of(const Bytes& bytes, int banks) {
  const Bytes words = pieces_of(bytes, 4);
  std::vector<std::int64_t> in_bank(banks);
  for (const std::int64_t word : words) ++in_bank[floor_mod(word, banks)];
  return static_cast<int>(std::ranges::max(in_bank) / ceil_div(std::ssize(words), banks));
}

void note_lines(KernelAnalysis& analysis, const Memory& memory, const Bytes& bytes,
                const Target& target) {
  const std::int64_t lines = std::ssize(pieces_of(bytes, target.cache_line_bytes));
  const std::int64_t fewest = ceil_div(std::ssize(bytes), target.cache_line_bytes);
  analysis.cache_lines += lines;
  analysis.fewest_cache_lines += fewest;
  std::int64_t runs = 0;
  for (const std::int64_t byte : bytes) runs += bytes.contains(byte - 1) ? 0 : 1;
  // A stencil's few rows are runs too, but each is longer than one item's share.
  if (lines >= 2 * fewest && runs >= 8 && std::ssize(bytes) <= runs * 2 * size_of(memory.type)) {
    analysis.notes.push_back(fmt::format(
        "Strided access to {}: a wavefront touches {} cache lines for the bytes of {}. Let "
        "neighbouring items take neighbouring elements.",
        memory.name, lines, fewest));
  }
}

}  // namespace

KernelAnalysis analyse(const Kernel& kernel, const Target& target) {
  KernelAnalysis analysis{.summary = kernel.summary, .notes = kernel.notes};
  const Wavefront wavefront(kernel, std::max(target.wavefront, 32));
  const std::vector<Use> uses = find_uses(kernel);
  std::map<int, Bytes> touched;
  std::map<int, int> conflicts;
  std::set<int> gathered;
  for (Value value = 0; value < std::ssize(uses); ++value) {
    const Instruction& access = kernel[value];
    if (!uses[value].is_live || access.memory < 0 || access.code == Code::report) continue;
    const Space space = kernel.memories[access.memory].space;
    if (space != Space::global && space != Space::local) continue;
    const auto bytes = bytes_of(kernel, access, wavefront);
    if (!bytes) {
      gathered.insert(access.memory);
    } else if (space == Space::global) {
      touched[access.memory].insert(bytes->begin(), bytes->end());
    } else {
      conflicts[access.memory] =
          std::max(conflicts[access.memory], conflicts_of(*bytes, target.local_banks));
    }
  }
  for (const auto& [memory, bytes] : touched)
    note_lines(analysis, kernel.memories[memory], bytes, target);
  for (const auto& [memory, ways] : conflicts) {
    analysis.bank_conflicts = std::max(analysis.bank_conflicts, ways);
    if (ways < 2) continue;
    analysis.notes.push_back(
        fmt::format("A {}-way bank conflict in the local array {}, on a GPU of {} banks. Pad its "
                    "rows by an element.",
                    ways, kernel.memories[memory].name, target.local_banks));
  }
  for (const int memory : gathered) {
    analysis.notes.push_back(
        fmt::format("Some indices into {} depend on data, and are left out here.",
                    kernel.memories[memory].name));
  }

  for (const Memory& memory : kernel.memories) {
    if (memory.space == Space::local) analysis.local_bytes += memory.size * size_of(memory.type);
  }
  const auto& [x, y, z] = kernel.geometry;
  const std::int64_t items = round_up(x.group_size * y.group_size * z.group_size, target.wavefront);
  analysis.resident_groups =
      target.architecture != Architecture::gpu
          ? 1
          : std::clamp<std::int64_t>(std::min(target.unit_items / items,
                                              target.unit_local_bytes / (analysis.local_bytes + 1)),
                                     1, target.unit_groups);
  return analysis;
}

}  // namespace heddle::detail
