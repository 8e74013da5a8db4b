#include "generator/ir/join_accesses.hpp"

#include <algorithm>
#include <map>

#include "generator/ir/kernel_copier.hpp"
#include "generator/schedule/tile_rates.hpp"

namespace heddle::detail {
namespace {

/// An index, as a constant and the rest.
struct Element {
  Value base = no_value;
  std::int64_t offset = 0;
};

std::size_t index_operand(const Instruction& access) { return access.code == Code::store ? 1 : 0; }

/// Nothing unless it is a plain access to one element of a buffer, of a pair that is aligned.
std::optional<Element> element_of(const Kernel& kernel, const Instruction& access) {
  if ((access.code != Code::load && access.code != Code::store) || access.lanes > 1 ||
      access.operands.size() != index_operand(access) + 1 || size_of(access.type) < 4)
    return std::nullopt;
  const Memory& memory = kernel.memories[access.memory];
  if (memory.space != Space::global) return std::nullopt;
  Element element{access.operands.back()};
  const Instruction& sum = kernel[element.base];
  if (sum.op == Op::add && !sum.may_wrap && kernel[sum.operands[1]].code == Code::constant)
    element = {sum.operands[0], static_cast<std::int64_t>(kernel[sum.operands[1]].bits)};
  if (kernel[element.base].facts.zero_bits == 0) return std::nullopt;
  return element;
}

/// Finds the accesses that fill a vector, each in the order of its lanes.
class Joins {
 public:
  explicit Joins(const Kernel& kernel) : kernel_(kernel) {
    const std::vector<Use> uses = find_uses(kernel);
    for (const Values& block : kernel.blocks) {
      for (const Value value : block) {
        if (uses[value].is_live) note(value);
      }
      close_rows();
    }
  }

  std::vector<Values> vectors;

 private:
  using Row = std::map<std::int64_t, Value>;  // by offset

  /// An access may move past those of its own kind, but no store past one that might overlap it.
  void note(Value value) {
    const Instruction& each = kernel_[value];
    if (each.code != Code::load && !has_effect(each.code)) return;
    const std::optional<Element> element = element_of(kernel_, each);
    if (std::exchange(last_code_, each.code) != each.code || (!element && has_effect(each.code)))
      close_rows();
    if (!element) return;
    const auto might_overlap = [&](const auto& entry) {
      const auto [memory, base] = entry.first;
      return memory == each.memory &&
             (base != element->base || entry.second.contains(element->offset));
    };
    if (each.code == Code::store && std::ranges::any_of(rows_, might_overlap)) close_rows();
    rows_[{each.memory, element->base}].emplace(element->offset, value);
  }

  void close_rows() {
    for (auto& [key, row] : std::exchange(rows_, {})) {
      const Memory& memory = kernel_.memories[key.first];
      const std::int64_t bytes = std::min<std::int64_t>(memory.alignment, gpu::vector_bytes);
      const int zero_bits = std::min(kernel_[key.second].facts.zero_bits, 2);
      for (auto lanes = std::min<std::int64_t>(bytes / size_of(memory.type), 1 << zero_bits);
           lanes > 1; lanes /= 2)
        take_vectors(row, lanes);
    }
  }

  void take_vectors(Row& row, std::int64_t lanes) {
    std::map<std::int64_t, Values> candidates;
    for (const auto& [offset, value] : row) candidates[floor_div(offset, lanes)].push_back(value);
    for (auto& [place, members] : candidates) {
      if (std::ssize(members) < lanes) continue;
      row.erase(row.find(place * lanes), row.lower_bound((place + 1) * lanes));
      vectors.push_back(std::move(members));
    }
  }

  const Kernel& kernel_;
  std::map<std::pair<int, Value>, Row> rows_;  // by memory and base
  Code last_code_ = Code::load;
};

class Joiner final : public KernelCopier {
 public:
  Joiner(const Kernel& kernel, const std::vector<Values>& vectors) : KernelCopier(kernel) {
    for (const Values& members : vectors) {
      for (const Value member : members) vector_of_[member] = &members;
    }
  }

 private:
  /// The first load brings the vector, and the last store leaves it.
  void copy_first(std::span<const Value> ahead) override {
    const Value value = ahead.front();
    const auto found = vector_of_.find(value);
    if (found == vector_of_.end()) return copy(value);
    const Values& members = *found->second;
    if (from_[value].code == Code::store && value != std::ranges::max(members)) return;
    Instruction whole = translated(members.front());
    whole.lanes = static_cast<int>(members.size());
    whole.aligned = true;
    whole.code == Code::store ? store(whole, members) : load(whole, members);
  }

  void load(Instruction whole, const Values& members) {
    const Value index = from_[members.front()].operands[0];
    copy_with_operands(index);
    whole.operands = {copies_[index]};
    const Value vector = add(whole, whole.block);
    for (std::size_t lane = 0; lane < members.size(); ++lane) {
      copies_[members[lane]] = add({.code = Code::extract,
                                    .type = whole.type,
                                    .operands = {vector},
                                    .bits = lane,
                                    .facts = from_[members[lane]].facts},
                                   whole.block);
    }
  }

  void store(Instruction whole, const Values& members) {
    Instruction vector{.code = Code::compose, .type = whole.type, .lanes = whole.lanes};
    for (const Value member : members)
      vector.operands.push_back(copies_[from_[member].operands[0]]);
    whole.operands[0] = add(std::move(vector), whole.block);
    add(whole, whole.block);
  }

  std::map<Value, const Values*> vector_of_;
};

}  // namespace

Kernel with_accesses_joined(Kernel kernel) {
  const std::vector<Values> vectors = Joins(kernel).vectors;
  return vectors.empty() ? std::move(kernel) : Joiner(kernel, vectors).copied();
}

}  // namespace heddle::detail
