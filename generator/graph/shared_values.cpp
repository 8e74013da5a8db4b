#include "generator/graph/shared_values.hpp"

#include <algorithm>
#include <climits>
#include <optional>
#include <set>

#include <boost/pending/disjoint_sets.hpp>
#include "elements/subscripts.hpp"
#include "generator/graph/boundaries.hpp"
#include "generator/graph/costs.hpp"
#include "generator/graph/patterns.hpp"

namespace heddle::detail {
namespace {

/// What it costs a tile to hand a value to its neighbours. Sweeps pay more, and undo some choices.
constexpr double price_in_a_tile = 20;
constexpr std::int64_t max_shared_halo = 64;

const FieldAssignment& assignment_in(const Statement& statement) {
  return std::get<FieldAssignment>(statement.action);
}

class SharedValueSearch {
 public:
  SharedValueSearch(std::span<const Statement> statements, int first, bool run_at_once,
                    const Context& context)
      : patterns_(statements, first, run_at_once, context),
        all_(patterns_.all),
        needs_(all_.size()),
        is_wide_(all_.size()) {
    if (all_.empty()) return;
    for (int k = 0; k < std::ssize(statements); ++k) {
      const FieldAssignment& assignment = assignment_in(statements[k]);
      const Box cells =
          cells_between_walls(*assignment.target).value_or(box_of(assignment.shape()));
      const Need whole{{{0, {}}}, cells, first + k};
      if (cells_in(*whole.box) > 0) pass_on(whole, patterns_.roots[k]);
    }
    find_wide_values(statements.size(), context.max_buffers());
    choose();
  }

  SharedValues result() {
    std::vector<int> order = chosen_in_order();
    SharedValues shared;
    std::unordered_map<int, std::size_t> places;
    const std::vector<double> costs = costs_of_chosen();
    for (const int index : order) {
      const Pattern& pattern = all_[index];
      const Need& need = needs_[index];
      SharedValue value{.tree = pattern.tree,
                        .shape = pattern.tree->shaped->shape,
                        .wraps = pattern.is_periodic,
                        .copies = static_cast<double>(is_wide_[index] ? INT_MAX : need.copies),
                        .cost = costs[index],
                        .statement = need.statement};
      for (int axis = 0; axis < value.shape.rank; ++axis) {
        value.shape.extents[axis] = (*need.box)[axis].size();
        value.first[axis] = (*need.box)[axis].begin - pattern.offsets[axis];
      }
      places[index] = shared.values.size();
      shared.values.push_back(value);
    }
    if (order.empty()) return shared;
    for (const auto& [node, shifted] : patterns_.of_node) {
      const auto place = places.find(shifted.pattern);
      if (place == places.end() || node->op == Op::shift) continue;
      Coordinates cell = shifted.offsets;
      for (int axis = 0; axis < max_rank; ++axis)
        cell[axis] -= (*needs_[shifted.pattern].box)[axis].begin;
      shared.uses[node] = {place->second, cell};
    }
    return shared;
  }

 private:
  /// Where a pattern is wanted.
  struct Need {
    /// Each with the depth of the value that wants it; statements have 0.
    std::vector<std::pair<int, Coordinates>> shifts = {};
    std::optional<Box> box = {};
    int statement = INT_MAX;  // the first that does
    int copies = 0;           // once it is chosen
    Box spread = {};          // of the shifts, likewise
  };

  void pass_on(const Need& need, const ShiftedPattern& to) {
    if (!all_[to.pattern].has_field || all_[to.pattern].operands.empty()) return;
    Need& below = needs_[to.pattern];
    for (const auto& [depth, shift] : need.shifts)
      below.shifts.emplace_back(depth, sum_of(shift, to.offsets));
    work_ += need.shifts.size();
    const Box box = moved(*need.box, to.offsets);
    below.box = hull(below.box.value_or(box), box);
    below.statement = std::min(below.statement, need.statement);
  }

  bool can_store(const Pattern& pattern) const {
    return pattern.has_field && !pattern.operands.empty() && pattern.reads_only_plain_cells &&
           !pattern.is_part_of_fma && pattern.tree->faults == 0 &&
           !is_subscript_list(*pattern.tree);
  }

  /// Reads fold only once, so a halo must be small beside its field.
  static bool has_small_halo(const Pattern& pattern, const Box& box) {
    const Shape& shape = pattern.tree->shaped->shape;
    for (int axis = 0; axis < shape.rank; ++axis) {
      const std::int64_t most = std::clamp<std::int64_t>(shape[axis] / 2, 1, max_shared_halo);
      const Interval footprint = pattern.footprint[axis];
      if (box[axis].begin + footprint.begin < -most ||
          box[axis].end + footprint.end > shape[axis] + most ||
          (pattern.must_wrap[axis] && !pattern.is_periodic[axis])) {
        return false;
      }
    }
    return true;
  }

  /// Where the statements have too many buffers for one kernel, each kernel would otherwise read
  /// all the fields under a value that they share.
  void find_wide_values(std::size_t statements, int max_buffers) {
    const auto reads = std::ranges::count_if(
        all_, [](const Pattern& each) { return each.has_field && each.operands.empty(); });
    if (reads + static_cast<std::int64_t>(statements) <= max_buffers) return;
    const auto most = static_cast<std::size_t>(max_buffers / 4);
    std::vector<std::vector<const void*>> buffers(all_.size());
    for (std::size_t index = 0; index < all_.size(); ++index) {
      const Pattern& pattern = all_[index];
      std::vector<const void*>& own = buffers[index];
      if (pattern.tree->op == Op::read) own = {(*pattern.tree->view())->grid.get()};
      for (const ShiftedPattern& operand : pattern.operands) {
        std::vector<const void*> both;
        std::ranges::set_union(own, buffers[operand.pattern], std::back_inserter(both));
        both.resize(std::min(both.size(), most + 1));
        own = std::move(both);
      }
      is_wide_[index] = own.size() > most && pattern.users > 1 && can_store(pattern);
      if (is_wide_[index]) own = {&pattern};
    }
  }

  /// Each pattern's cost is split evenly among its users. A chosen one costs them a read.
  std::vector<double> shares_of_cost() const {
    std::vector<double> costs(all_.size());
    for (std::size_t index = 0; index < all_.size(); ++index) {
      const Pattern& pattern = all_[index];
      if (!pattern.has_field) continue;
      costs[index] =
          cost_of(pattern.tree->op, pattern.tree->type) - (pattern.is_part_of_fma ? 1 : 0);
      for (const auto& [operand, offsets] : pattern.operands) {
        const bool is_read = needs_[operand].copies > 0;
        costs[index] += (is_read ? 1 : costs[operand]) / all_[operand].users;
      }
    }
    return costs;
  }

  /// The components of a flux share most of their work, so that computing any one again costs as
  /// much as all. They are given equal shares, and so are stored or not together.
  std::vector<double> costs_of_chosen() const {
    const std::vector<double> shares = shares_of_cost();
    boost::disjoint_sets_with_storage<> kin(all_.size());
    std::vector<int> owners(all_.size(), -1);
    for (int index = static_cast<int>(all_.size()); index-- > 0;) {
      const int owner = needs_[index].copies > 0 ? index : owners[index];
      for (const auto& [operand, offsets] : all_[index].operands) {
        if (owner < 0 || needs_[operand].copies > 0 || shares[operand] < price_in_a_tile / 2)
          continue;
        if (owners[operand] >= 0) kin.union_set(owners[operand], owner);
        owners[operand] = owner;
      }
    }
    std::vector<double> totals(all_.size()), counts(all_.size()), costs(all_.size());
    for (std::size_t index = 0; index < all_.size(); ++index) {
      totals[kin.find_set(index)] += shares[index];
      ++counts[kin.find_set(index)];
    }
    for (std::size_t index = 0; index < all_.size(); ++index)
      costs[index] = totals[kin.find_set(index)] / counts[kin.find_set(index)];
    return costs;
  }

  /// A stencil that two levels need would have its inputs kept, and passed on, for both.
  static double price_for(const Pattern& pattern, const Need& need) {
    const bool spans_levels = need.shifts.front().first != need.shifts.back().first;
    return spans_levels && pattern.footprint != Box{} ? price_in_a_tile / 2 : price_in_a_tile;
  }

  void choose() {
    const std::vector<double> costs = shares_of_cost();
    for (std::size_t index = all_.size(); index-- > 0 && work_ <= max_nodes;) {
      const Pattern& pattern = all_[index];
      Need& need = needs_[index];
      if (!need.box) continue;
      std::ranges::sort(need.shifts);
      need.shifts.erase(std::unique(need.shifts.begin(), need.shifts.end()), need.shifts.end());
      const auto copies = static_cast<int>(need.shifts.size());
      if ((is_wide_[index] || (copies - 1) * costs[index] >= price_for(pattern, need)) &&
          can_store(pattern) && has_small_halo(pattern, *need.box)) {
        need.copies = copies;
        for (int axis = 0; axis < max_rank; ++axis) {
          const auto along = [axis](const auto& each) { return each.second[axis]; };
          const auto [low, high] = std::ranges::minmax(need.shifts, {}, along);
          need.spread[axis] = {0, along(high) - along(low)};
          if (pattern.is_periodic[axis]) (*need.box)[axis] = {0, pattern.tree->shaped->shape[axis]};
        }
        need.shifts = {{need.shifts.back().first + 1, {}}};
      }
      for (const ShiftedPattern& operand : pattern.operands) pass_on(need, operand);
      if (need.copies == 0) need.shifts = {};
    }
    // The statement is refused when it is flattened.
    if (work_ > max_nodes) needs_.assign(needs_.size(), {});
  }

  /// When a statement needs a value, all that can be computed by then are, so that those which
  /// share their work lie side by side.
  std::vector<int> chosen_in_order() {
    std::vector<int> order;
    for (int index = 0; index < std::ssize(all_); ++index) {
      if (needs_[index].copies > 0) order.push_back(index);
    }
    std::ranges::stable_sort(order, {}, [&](int index) { return needs_[index].statement; });
    std::set<int> times;
    for (const int index : order) {
      int& statement = needs_[index].statement;
      const auto earliest = times.lower_bound(all_[index].ready);
      statement = earliest != times.end() ? *earliest : *times.insert(statement).first;
    }
    std::ranges::sort(order, {}, [&](int index) {
      const Need& need = needs_[index];
      Coordinates spread{};
      std::ranges::transform(need.spread, spread.rbegin(), &Interval::end);
      return std::tuple(need.statement, -need.shifts.front().first, spread, index);
    });
    return order;
  }

  Patterns patterns_;
  const std::vector<Pattern>& all_;
  std::vector<Need> needs_;
  std::vector<bool> is_wide_;
  std::size_t work_ = 0;
};

}  // namespace

SharedValues find_shared_values(std::span<const Statement> statements, int first, bool run_at_once,
                                const Context& context) {
  const auto shifts = [](const Statement& each) {
    return assignment_in(each).value->shift_depth > 0;
  };
  const bool may_be_wide = 4 * std::ssize(statements) > context.max_buffers();
  if (!may_be_wide && std::ranges::none_of(statements, shifts)) return {};
  return SharedValueSearch(statements, first, run_at_once, context).result();
}

}  // namespace heddle::detail
