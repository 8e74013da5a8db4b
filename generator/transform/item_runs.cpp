#include "generator/transform/item_runs.hpp"

#include <algorithm>

#include "elements/op_table.hpp"
#include "generator/graph/access.hpp"
#include "generator/ir/facts.hpp"

namespace heddle::detail {
namespace {

/// Each is code in a tile, for each of its steps.
constexpr std::size_t max_item_runs = 32;
constexpr std::int64_t max_listed_items = 16384;
constexpr int max_subscript_nodes = 256;

/// A subscript's value for one item, and whether its form shows that it is linear in the items.
struct KnownSubscript {
  Wide value = 0;
  bool varies = false;
  bool is_linear = true;
};

std::optional<KnownSubscript> known_at(const Node& node, const Coordinates& item, int& budget) {
  if (--budget < 0 || is_floating(node.type) || node.is_argument) return std::nullopt;
  if (is_literal(node.op)) return KnownSubscript{facts_of_literal(node.type, node.bits).low};
  if (node.op == Op::item_id) return KnownSubscript{item[node.bits], true};
  const Scratch* table = node.op == Op::load ? node.scratch() : nullptr;
  if (table != nullptr ? table->kind != ScratchKind::table : !is_elementwise(node.op))
    return std::nullopt;
  KnownSubscript result;
  std::vector<Facts> operands;
  int varying = 0;
  for (const NodeRef& each : node.operands) {
    const auto operand = known_at(*each, item, budget);
    if (!operand) return std::nullopt;
    operands.push_back({operand->value, operand->value});
    varying += operand->varies ? 1 : 0;
    result.is_linear = result.is_linear && operand->is_linear;
  }
  result.varies = varying > 0;
  const bool keeps_lines =
      node.op == Op::add || node.op == Op::subtract || (node.op == Op::multiply && varying == 1);
  result.is_linear = !result.varies || (result.is_linear && keeps_lines && node.type == Type::i64);
  Facts facts;
  if (table == nullptr) {
    if (node.op == Op::require || may_divide_by_zero(node)) return std::nullopt;
    facts = derive_facts(node.op, node.type, operands);
  } else if (operands[0].low >= 0 && operands[0].low < table->size) {
    facts = facts_of_literal(node.type, table->entries[static_cast<std::size_t>(operands[0].low)]);
  } else {
    return std::nullopt;
  }
  if (facts.low != facts.high || !facts.within(facts_of_type(node.type))) return std::nullopt;
  result.value = facts.low;
  return result;
}

class RunFinder {
 public:
  RunFinder(const Coordinates& first, const Shape& items, std::span<const Node* const> accesses)
      : first_(first), items_(items), accesses_(accesses) {}

  std::optional<std::vector<ItemRun>> find() {
    const bool is_listed = items_.cells() == items_[0] && items_[0] <= max_listed_items;
    for (const Node* access : accesses_) {
      const Shape bounds = access->bounds();
      for (int axis = 0; axis < bounds.rank; ++axis) {
        const Node* subscript = access->operands[axis].get();
        if (!is_always_known(*subscript, bounds[axis], is_listed)) unknown_.push_back(subscript);
      }
    }
    if (!is_listed) {
      ItemRun whole = run_of({}, items_);
      return gives_own_cells(whole) ? std::optional(std::vector{whole}) : std::nullopt;
    }
    std::vector<ItemRun> runs;
    for (std::int64_t first = 0; first < items_[0]; first += runs.back().shape[0]) {
      if (runs.size() == max_item_runs) return std::nullopt;
      runs.push_back(longest_run_from(first));
    }
    return runs;
  }

 private:
  std::optional<KnownSubscript> known(const Node& subscript, const Coordinates& item) const {
    int budget = max_subscript_nodes;
    return known_at(subscript, sum_of(first_, item), budget);
  }

  std::int64_t value_of(const Node& subscript, const Coordinates& item) const {
    return static_cast<std::int64_t>(known(subscript, item).value_or(KnownSubscript{}).value);
  }

  /// A linear subscript is in range if it is so at the corners.
  bool is_always_known(const Node& subscript, std::int64_t bound, bool is_listed) const {
    for (std::int64_t k = 0; k < (is_listed ? items_[0] : 8); ++k) {
      const auto end = [&](int axis) { return (k >> axis) % 2 * (items_[axis] - 1); };
      const auto at =
          known(subscript, is_listed ? Coordinates{k} : Coordinates{end(0), end(1), end(2)});
      if (!at || at->value < 0 || at->value >= bound || !(is_listed || at->is_linear)) return false;
    }
    return true;
  }

  /// A subscript that moves with two axes of the items gets a step of -1.
  ItemRun run_of(const Coordinates& first, const Shape& shape) const {
    ItemRun run{sum_of(first_, first), shape};
    for (const Node* access : accesses_) {
      for (int k = 0; k < access->bounds().rank; ++k) {
        const Node& subscript = *access->operands[k];
        if (std::ranges::count(unknown_, &subscript) > 0) continue;
        AxisMap map{-1, value_of(subscript, first), 0};
        for (int axis = 0; axis < shape.rank; ++axis) {
          Coordinates next = first;
          next[axis] += shape[axis] > 1 ? 1 : 0;
          const std::int64_t step = value_of(subscript, next) - map.origin;
          if (step != 0) map = {axis, map.origin, map.source < 0 ? step : -1};
        }
        run.subscripts[&subscript] = map;
      }
    }
    return run;
  }

  bool gives_own_cells(const ItemRun& run) const {
    return std::ranges::all_of(accesses_, [&](const Node* access) {
      Coordinates moved_axes{};
      for (int k = 0; k < access->bounds().rank; ++k) {
        const auto map = run.subscripts.find(access->operands[k].get());
        if (map == run.subscripts.end() || map->second.source < 0) continue;
        if (map->second.step < 0) return false;
        ++moved_axes[map->second.source];
      }
      for (int axis = 0; axis < run.shape.rank; ++axis) {
        if (run.shape[axis] > 1 && moved_axes[axis] != 1) return false;
      }
      return true;
    });
  }

  ItemRun longest_run_from(std::int64_t first) const {
    ItemRun run = run_of({first}, {1, {std::min<std::int64_t>(items_[0] - first, 2), 1, 1, 1}});
    if (!gives_own_cells(run)) return run_of({first}, {1});
    const auto goes_on = [&](const auto& subscript) {
      const auto& [node, map] = subscript;
      return value_of(*node, {first + run.shape[0]}) == map.origin + map.step * run.shape[0];
    };
    while (first + run.shape[0] < items_[0] && std::ranges::all_of(run.subscripts, goes_on))
      ++run.shape.extents[0];
    return run;
  }

  Coordinates first_;  // from which the items count here
  Shape items_;
  std::span<const Node* const> accesses_;
  std::vector<const Node*> unknown_;
};

}  // namespace

std::optional<std::vector<ItemRun>> item_runs(const Coordinates& first, const Shape& items,
                                              std::span<const Node* const> accesses) {
  return RunFinder(first, items, accesses).find();
}

}  // namespace heddle::detail
