#include "generator/graph/item_reach.hpp"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "generator/graph/integer_set.hpp"
#include "generator/graph/item_part.hpp"

namespace heddle::detail {
namespace {

bool is_of_scratch(const Node& node, ScratchKind kind) {
  return node.scratch() != nullptr && node.scratch()->kind == kind;
}

bool is_field_access(const Action& action) {
  return action.kind == Action::Kind::evaluate && action.node->view() != nullptr;
}

std::span<const NodeRef> own_subscripts(const Node& access) {
  return {access.operands.data(), static_cast<std::size_t>(access.bounds().rank)};
}

bool is_same_value(const Node& a, const Node& b, int& budget) {
  if (&a == &b) return true;
  if (--budget < 0 || a.type != b.type || a.bits != b.bits) return false;
  if (is_literal(a.op) && is_literal(b.op)) return !a.is_argument && !b.is_argument;
  const bool is_entry = is_of_scratch(a, ScratchKind::table) && a.scratch() == b.scratch();
  return a.op == b.op && (is_elementwise(a.op) || is_entry || a.op == Op::step_index) &&
         std::ranges::equal(a.operands, b.operands, [&](const NodeRef& p, const NodeRef& q) {
           return is_same_value(*p, *q, budget);
         });
}

/// Takes one pass through the actions, for all of some items at once.
class ReachFinder {
 public:
  ReachFinder(const ItemKernel& kernel, const Box& items, Interval steps = {0, INT64_MAX / 4})
      : steps_(steps) {
    const Shape counts = counts_of(kernel);
    for (int axis = 0; axis < kernel.rank; ++axis) {
      IntegerSet& ids = (kernel.group_size ? groups_ : items_)[axis];
      const auto [begin, end] = items[axis];
      if (begin < counts[axis]) ids.add({begin, std::min(end, counts[axis]) - 1});
      if (end > counts[axis])
        ids.add({std::max<std::int64_t>(begin - counts[axis], 0), end - counts[axis] - 1});
      if (kernel.group_size) items_[axis].add({0, (*kernel.group_size)[axis] - 1});
    }
    run(kernel.body, true);
  }

  std::vector<TouchedCells> touched;
  bool may_stray = false;  // in a field or an array

 private:
  using Variables = std::map<const Scratch*, IntegerSet>;  // those that are missing may be anything

  IntegerSet known(const Node& node) const {
    const auto found = values_.find(&node);
    return found != values_.end() ? found->second : IntegerSet(facts_of_type(node.type));
  }

  IntegerSet compute(const Node& node) const {
    if (is_literal(node.op) && !node.is_argument)
      return IntegerSet(facts_of_literal(node.type, node.bits));
    if (node.op == Op::item_id) return items_[node.bits];
    if (node.op == Op::group_id) return groups_[node.bits];
    if (node.op == Op::step_index) return IntegerSet({steps_.begin, steps_.end - 1});
    if (!is_elementwise(node.op)) return known(node);
    boost::container::small_vector<IntegerSet, 3> operands;
    for (const NodeRef& operand : node.operands) operands.push_back(known(*operand));
    return derive_set(node.op, node.type, {operands.data(), operands.size()});
  }

  IntegerSet value_of(const Node& root) {
    const auto is_done = [&](const Node& node) {
      return is_floating(node.type) || is_pinned(node.op) || values_.contains(&node);
    };
    visit_operands_first(root, is_done,
                         [&](const Node& node) { values_.emplace(&node, compute(node)); });
    return known(root);
  }

  IntegerSet entries_of(const Node& load) {
    const Scratch& table = *load.scratch();
    const Facts places = value_of(*load.operands[0]).hull();
    IntegerSet entries;
    if (places.low < 0 || places.high >= table.size) entries.add(Facts{});
    for (Wide k = std::max<Wide>(places.low, 0); k <= places.high && k < table.size; ++k)
      entries.add(facts_of_literal(load.type, table.entries[static_cast<std::size_t>(k)]));
    return entries;
  }

  static std::vector<Box> boxes_of(const View& view, std::span<const IntegerSet> subscripts,
                                   bool takes_nearest) {
    if (view.shape.cells() == 0) return {};
    std::vector<Box> boxes{box_of(view.shape)};
    for (int axis = 0; axis < view.shape.rank; ++axis) {
      const auto inside = [&](Wide at) {
        return static_cast<std::int64_t>(std::clamp<Wide>(at, 0, view.shape[axis] - 1));
      };
      for (Box box : std::exchange(boxes, {})) {
        for (const Facts& run : subscripts[axis].runs()) {
          box[axis] = {inside(run.low), inside(run.high) + 1};
          if (takes_nearest || (run.high >= 0 && run.low < view.shape[axis])) boxes.push_back(box);
        }
      }
    }
    const Access access{.grid = view.grid.get(), .placement = view.placement};
    for (Box& box : boxes) {
      const Box in_view = box;
      for (int axis = 0; axis < max_rank; ++axis) box[axis] = access.reach(axis, in_view);
    }
    return boxes;
  }

  void touch(const Node& access, bool is_reached) {
    const View& view = **access.view();
    std::array<IntegerSet, max_rank> subscripts;
    TouchedCells cells;
    for (int axis = 0; axis < view.shape.rank; ++axis) {
      subscripts[axis] = value_of(*access.operands[axis]);
      cells.may_stray |= !subscripts[axis].hull().within({0, view.shape[axis] - 1});
    }
    cells.nearest = boxes_of(view, subscripts, true);
    if (is_reached)
      cells.reached = cells.may_stray ? boxes_of(view, subscripts, false) : cells.nearest;
    may_stray |= cells.may_stray;
    touched.push_back(std::move(cells));
  }

  void evaluate(const Node& node) {
    if (const Shape bounds = node.bounds(); bounds.rank > 0 && !may_stray)
      may_stray = !value_of(*node.operands[0]).hull().within({0, bounds[0] - 1});
    if (is_floating(node.type)) return;
    if (is_of_scratch(node, ScratchKind::table)) values_[&node] = entries_of(node);
    if (!is_of_scratch(node, ScratchKind::variable)) return;
    if (node.op == Op::store) {
      variables_[node.scratch()] = value_of(*node.operands.back());
    } else if (const auto held = variables_.find(node.scratch()); held != variables_.end()) {
      values_[&node] = held->second;
    }
  }

  void branch(const Action& action, bool is_reached) {
    const Facts holds = value_of(*action.node).hull();
    Variables other = variables_;
    run(action.body, is_reached && holds.high != 0);
    std::swap(other, variables_);
    run(action.otherwise, is_reached && holds.low == 0);
    if (holds.high == 0) return;
    if (holds.low != 0) return std::swap(other, variables_);
    std::erase_if(variables_, [&](const auto& each) { return !other.contains(each.first); });
    for (auto& [variable, values] : variables_) values.add(other.at(variable));
  }

  /// The counter counts as having its first value even if there is no round.
  void loop(const Action& action, bool is_reached) {
    if (action.node) {
      const auto bound = [&](int k) { return value_of(*action.node->operands[k]); };
      const IntegerSet begin = bound(0);
      const Facts end = bound(1).hull(), step = bound(2).hull();
      Facts counter = begin.hull();
      if (step.high > 0) counter.high = std::max(counter.high, end.high - 1);
      if (step.low < 0) counter.low = std::min(counter.low, end.low + 1);
      values_[action.node.get()] = IntegerSet(counter);
    }
    const auto forget = [&](const Action& each) {
      if (each.kind == Action::Kind::evaluate && each.node->op == Op::store)
        variables_.erase(each.node->scratch());
    };
    for_each_action(action.body, forget);
    run(action.body, is_reached);
    for_each_action(action.body, forget);
  }

  void run(const Actions& actions, bool is_reached) {
    for (const Action& action : actions) {
      if (is_field_access(action)) {
        touch(*action.node, is_reached);
      } else if (action.kind == Action::Kind::evaluate) {
        evaluate(*action.node);
      } else if (action.kind == Action::Kind::branch) {
        branch(action, is_reached);
      } else if (action.kind == Action::Kind::loop) {
        loop(action, is_reached);
      }
    }
  }

  Interval steps_;
  std::array<IntegerSet, 3> groups_, items_;
  std::unordered_map<const Node*, IntegerSet> values_;
  Variables variables_;
};

using UseCounts = std::unordered_map<const Node*, int>;

/// Adds the loads of a store's own cell that have no other use, through operations that cannot
/// fail.
void add_updated_loads(const Node& store, const UseCounts& uses,
                       std::unordered_set<const Node*>& loads) {
  constexpr std::array harmless{Op::convert, Op::negate, Op::add, Op::subtract, Op::multiply,
                                Op::min,     Op::max,    Op::fma, Op::fmin,     Op::fmax};
  for (std::vector pending{store.operands.back().get()}; !pending.empty();) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (uses.at(&node) > 1) continue;
    if (node.op == Op::load && memory_of(node) == memory_of(store) && is_same_cell(node, store))
      loads.insert(&node);
    if (std::ranges::count(harmless, node.op) == 0) continue;
    for (const NodeRef& operand : node.operands) pending.push_back(operand.get());
  }
}

/// A length up to `most` of which `is_idle` holds, or 0. It is the greatest, if all below it are
/// idle.
std::int64_t longest_idle(std::int64_t most, Callback<bool(std::int64_t)> is_idle) {
  if (most == 0 || !is_idle(1)) return 0;
  std::int64_t length = 1;
  while (length < most) {
    const std::int64_t middle = most - (most - length) / 2;
    if (is_idle(middle)) {
      length = middle;
    } else {
      most = middle - 1;
    }
  }
  return length;
}

/// Leaves out idle items at the ends, or else a long stretch between them.
Interval without_idle(Interval all, bool may_wrap, Callback<bool(Interval)> is_idle) {
  const auto end_from = [&](std::int64_t begin, std::int64_t limit) {
    return begin + longest_idle(limit - begin, [&](std::int64_t n) {
             return is_idle({begin, begin + n});
           });
  };
  const auto begin_before = [&](std::int64_t end, std::int64_t limit) {
    return end - longest_idle(end - limit, [&](std::int64_t n) { return is_idle({end - n, end}); });
  };
  const std::int64_t begin = end_from(all.begin, all.end - 1);
  const Interval busy{begin, begin_before(all.end, begin + 1)};
  if (busy != all || !may_wrap || all.size() < 4) return busy;
  for (const int quarters : {2, 1, 3}) {
    const std::int64_t start = all.end * quarters / 4, end = end_from(start, all.end - 1);
    if (end == start) continue;
    const Interval gap{begin_before(start, 1), end};
    if (8 * gap.size() >= all.size()) return {gap.end, gap.begin + all.end};
  }
  return all;
}

}  // namespace

ItemReach::ItemReach(const ItemKernel& kernel) : kernel_(kernel) {
  UseCounts uses;
  // Nodes, and variables and arrays that have been given such a value.
  std::unordered_set<const void*> from_data;
  const auto is_from_data = [&](const NodeRef& node) { return from_data.contains(node.get()); };
  const auto note = [&](const Node& node) {
    for (const NodeRef& operand : node.operands) ++uses[operand.get()];
    const bool has_fault = node.op == Op::require || may_divide_by_zero(node);
    has_faults_ |= has_fault;
    has_text |= node.op == Op::print || node.op == Op::raw;
    if ((node.view() == nullptr || node.op == Op::read) && !from_data.contains(node.scratch()) &&
        std::ranges::none_of(node.operands, is_from_data))
      return;
    from_data.insert(&node);
    if (node.scratch() != nullptr && node.op != Op::load) from_data.insert(node.scratch());
    may_fail_by_data |= node.type == Type::boolean || node.op == Op::counter || has_fault ||
                        std::ranges::any_of(own_subscripts(node), is_from_data);
  };
  std::unordered_set<const Node*> seen;
  for_each_action(kernel.body, [&](const Action& action) {
    if (!action.node) return;
    visit_operands_first(
        *action.node, [&](const Node& node) { return seen.contains(&node); },
        [&](const Node& node) {
          seen.insert(&node);
          note(node);
        });
    if (action.kind == Action::Kind::branch) ++uses[action.node.get()];
    if (is_field_access(action)) accesses_.push_back({action.node.get()});
  });
  depends_on_order = std::ranges::any_of(seen, [&](const Node* node) {
    if (node->op != Op::atomic || node->scratch() == nullptr) return false;
    return uses.contains(node) || static_cast<AtomicKind>(node->bits) > AtomicKind::bit_xor;
  });
  std::unordered_set<const Node*> updated;
  for (const ItemAccess& access : accesses_) {
    if (access.node->op == Op::store) add_updated_loads(*access.node, uses, updated);
  }
  for (ItemAccess& access : accesses_) {
    access.is_used = uses.contains(access.node);
    access.follows_data = std::ranges::any_of(own_subscripts(*access.node), is_from_data);
    access.only_updates = updated.contains(access.node);
  }
}

std::vector<TouchedCells> ItemReach::touched_by(const Box& items) const {
  if (is_empty(items)) return std::vector<TouchedCells>(accesses_.size());
  return ReachFinder(kernel_, items).touched;
}

bool ItemReach::may_fail(Interval steps) const {
  const Box all = box_of(counts_of(kernel_));
  return !is_empty(all) && (has_faults_ || ReachFinder(kernel_, all, steps).may_stray);
}

Box ItemReach::narrowed(Box all, bool may_wrap,
                        Callback<bool(const std::vector<TouchedCells>&)> matters) const {
  if (is_empty(all) || !matters(touched_by(all))) return {};
  for (int axis = kernel_.rank; axis-- > 0;) {
    all[axis] = without_idle(all[axis], may_wrap, [&](Interval ids) {
      Box some = all;
      some[axis] = ids;
      return !matters(touched_by(some));
    });
  }
  return all;
}

bool is_same_cell(const Node& a, const Node& b) {
  int budget = 256;
  return (*a.view())->placement.axes == (*b.view())->placement.axes &&
         std::ranges::equal(
             own_subscripts(a), own_subscripts(b),
             [&](const NodeRef& p, const NodeRef& q) { return is_same_value(*p, *q, budget); });
}

}  // namespace heddle::detail
