#include "generator/graph/races.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>
#include <unordered_map>

#include "elements/fail.hpp"
#include "elements/node_walk.hpp"
#include "generator/graph/item_part.hpp"
#include "generator/graph/item_trace.hpp"

namespace heddle::detail {
namespace {

/// Nodes evaluated, over all items. It bounds the time to some milliseconds.
constexpr std::int64_t budget = 100'000;
constexpr std::size_t max_aimed_items = 32, max_touches_of_element = 16;

bool is_at_own_ids(const Node& access, const ItemKernel& kernel) {
  if (kernel.group_size || access.view() == nullptr || access.bounds().rank != kernel.rank)
    return false;
  for (int axis = 0; axis < kernel.rank; ++axis) {
    const Node& subscript = *access.operands[axis];
    const bool moves =
        std::ranges::count((*access.view())->placement.axes, axis, &AxisMap::source) > 0;
    if (!moves || subscript.op != Op::item_id || std::cmp_not_equal(subscript.bits, axis))
      return false;
  }
  return true;
}

class RaceSearch {
 public:
  RaceSearch(const ItemKernel& kernel, Where where) : kernel_(kernel), where_(where) {
    const Shape counts = counts_of(kernel);
    items_ = kernel.group_size.value_or(counts);
    if (kernel.group_size) groups_ = counts;
  }

  void search() {
    if (std::ranges::min(items_.extents) == 0 || std::ranges::min(groups_.extents) == 0) return;
    // The items at the ends may do nothing. Odd fractions keep clear of the ends of rows too.
    for (const double fraction : {0.0, 0.383, 0.617}) {
      for (int axis = 0; axis < kernel_.rank; ++axis) aim_along(axis, fraction);
    }
    for (const Coordinates& group : near_ends(groups_, 2)) {
      for (const Coordinates& item : near_ends(items_, kernel_.rank == 1 ? 4 : 2))
        follow({group, item});
    }
    for (const std::int64_t period : periods()) {
      for (int axis = 0; axis < kernel_.rank; ++axis) {
        ItemIds item, group;
        if (item.item[axis] = period; period < items_[axis]) follow(item);
        group.group[axis] = period / std::gcd(period, items_[axis]);
        if (group.group[axis] < groups_[axis]) follow(group);
      }
    }
  }

 private:
  struct Mark {
    ItemIds ids;
    Touch touch;
  };

  static std::vector<Coordinates> near_ends(const Shape& shape, std::int64_t depth) {
    std::vector<Coordinates> all(1);
    for (int axis = 0; axis < shape.rank; ++axis) {
      const std::size_t lower = all.size();
      for (std::int64_t at = 1; at < shape[axis]; ++at) {
        if (at >= depth) at = std::max(at, shape[axis] - depth);
        for (std::size_t k = 0; k < lower; ++k) all.emplace_back(Coordinates(all[k]))[axis] = at;
      }
    }
    return all;
  }

  /// After which the subscript of a store may repeat, as `i % 1000` and `i & 255` do.
  std::set<std::int64_t> periods() const {
    std::set<std::int64_t> found;
    NodeWalk walk;
    const auto note = [&](const Node& node) {
      if (node.op != Op::modulo && node.op != Op::bit_and) return;
      const Node& by = *node.operands[1];
      if (is_literal(by.op) && by.bits > 0 && by.bits < max_item_count &&
          found.size() < max_aimed_items)
        found.insert(static_cast<std::int64_t>(by.bits) + (node.op == Op::bit_and ? 1 : 0));
    };
    for (const Node* store : stores_that_may_race(kernel_)) {
      for (int axis = 0; axis < store->bounds().rank; ++axis)
        walk.add(*store->operands[axis], note);
    }
    return found;
  }

  /// Takes each access as linear in the id, and follows the items at which it meets another.
  void aim_along(int axis, double fraction) {
    ItemIds here;
    for (int each = 0; each < kernel_.rank; ++each) {
      if (items_[each] > 2)
        here.item[each] =
            1 + static_cast<std::int64_t>(fraction * static_cast<double>(items_[each] - 2));
    }
    ItemIds next = here;
    if (++next.item[axis] == items_[axis]) return;
    const std::vector<Touch>&first = follow(here), &second = follow(next);
    const std::size_t known = traces_.size();
    for (std::size_t k = 0; k < std::min(first.size(), second.size()); ++k) {
      const auto [at, moved] = std::ranges::mismatch(first[k].cell, second[k].cell);
      if (first[k].access != second[k].access || at == first[k].cell.end()) continue;
      for (const Touch& other : first) {
        if (--budget_ < 0 || traces_.size() - known == max_aimed_items) return;
        if (memory_of(*other.access) != memory_of(*first[k].access)) continue;
        ItemIds aimed = here;
        aimed.item[axis] += (other.cell[at - first[k].cell.begin()] - *at) / (*moved - *at);
        if (aimed.item[axis] >= 0 && aimed.item[axis] < items_[axis]) follow(aimed);
      }
    }
  }

  const std::vector<Touch>& follow(const ItemIds& ids) {
    const auto [trace, is_new] = traces_.try_emplace(ids);
    if (!is_new) return trace->second;
    trace->second = trace_item(kernel_, ids, where_, budget_);
    for (const Touch& touch : trace->second) {
      std::vector<Mark>& marks =
          marks_[{touch.element(), touch.access->view() ? Coordinates{} : ids.group}];
      const Mark mark{ids, touch};
      for (const Mark& other : marks) {
        check(mark, other);
        check(other, mark);
      }
      if (marks.size() < max_touches_of_element) marks.push_back(mark);
    }
    return trace->second;
  }

  std::string name_of(const ItemIds& ids) const {
    const std::string item = "work-item " + describe(std::span(ids.item).first(kernel_.rank));
    return kernel_.group_size
               ? item + " of group " + describe(std::span(ids.group).first(kernel_.rank))
               : item;
  }

  void check(const Mark& writer, const Mark& other) const {
    const Touch &write = writer.touch, &touch = other.touch;
    const bool are_in_order =
        writer.ids == other.ids ||
        (kernel_.group_size && writer.ids.group == other.ids.group && write.phase != touch.phase);
    if (write.access->op != Op::store || are_in_order) return;
    const bool may_agree = !write.value || !touch.value || write.value == touch.value;
    if (touch.access->op == Op::store && may_agree) return;
    fail(write.where,
         "a race: {} writes {} at index {}, and {} {} that element in no order with it: {}",
         name_of(writer.ids), describe_memory(*write.access),
         describe(std::span(write.subscripts).first(write.access->bounds().rank)),
         name_of(other.ids), touch.access->op == Op::load ? "reads" : "writes",
         writer.ids.group == other.ids.group && kernel_.group_size
             ? "put a barrier() between them, or use an atomic"
             : "write to another field, or use an atomic or a whole-field statement");
  }

  const ItemKernel& kernel_;
  Where where_;
  Shape items_, groups_;
  std::int64_t budget_ = budget;
  std::map<ItemIds, std::vector<Touch>> traces_;
  /// By element and, for a local array, group.
  std::map<std::pair<Touch::Element, Coordinates>, std::vector<Mark>> marks_;
};

}  // namespace

std::vector<const Node*> stores_that_may_race(const ItemKernel& kernel) {
  struct Use {
    const Node* first = nullptr;
    bool is_shared = false;
  };
  std::unordered_map<const void*, Use> uses;
  std::vector<const Node*> stores;
  for_each_action(kernel.body, [&](const Action& action) {
    if (action.kind != Action::Kind::evaluate) return;
    const Node& node = *action.node;
    const bool is_local = node.scratch() && node.scratch()->kind == ScratchKind::local_array;
    if (node.is_sound() || (!is_local && node.view() == nullptr)) return;
    Use& use = uses.try_emplace(memory_of(node), Use{&node}).first->second;
    use.is_shared = use.is_shared || !is_at_own_ids(node, kernel) ||
                    (*node.view())->placement.axes != (*use.first->view())->placement.axes;
    if (node.op == Op::store) stores.push_back(&node);
  });
  std::erase_if(stores, [&](const Node* store) { return !uses.at(memory_of(*store)).is_shared; });
  return stores;
}

void refuse_races(const ItemKernel& kernel, Where where) { RaceSearch(kernel, where).search(); }

}  // namespace heddle::detail
