#include "generator/graph/patterns.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "elements/subscripts.hpp"
#include "generator/graph/fma.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t max_searched_nodes = 200'000;

}  // namespace

std::size_t Patterns::Hash::operator()(const Key& key) const {
  std::size_t hash = boost::hash_value(key.words);
  for (const auto& [pattern, offsets] : key.operands) {
    boost::hash_combine(hash, pattern);
    boost::hash_combine(hash, offsets[0] + 64 * (offsets[1] + 64 * offsets[2]));
  }
  return hash;
}

Patterns::Patterns(std::span<const Statement> statements, int first, bool run_at_once,
                   const Context& context)
    : first_(first), run_at_once_(run_at_once), context_(context) {
  const auto is_done = [&](const Node& node) {
    return of_node.size() > max_searched_nodes || of_node.contains(&node);
  };
  const auto add = [&](const Node& node) {
    if (of_node.size() <= max_searched_nodes) of_node.emplace(&node, pattern_of(node));
  };
  for (int place = first; const Statement& statement : statements) {
    const auto& assignment = std::get<FieldAssignment>(statement.action);
    visit_operands_first(*assignment.value, is_done, add);
    if (of_node.size() > max_searched_nodes) {
      all.clear();
      return;
    }
    ++all[roots.emplace_back(of_node.at(assignment.value.get())).pattern].users;
    writers_[assignment.target->grid.get()].push_back(place++);
  }
}

/// Equal for reads of one view that see the same values.
int Patterns::ready_time(const Node& read) const {
  if (run_at_once_) return first_;
  const auto made = static_cast<int>(read.bits);
  int ready = std::min(made, first_);
  const auto wait_for = [&](const View& view) {
    const auto writers = writers_.find(view.grid.get());
    if (writers == writers_.end()) return;
    const auto later = std::ranges::lower_bound(writers->second, made);
    if (later != writers->second.begin()) ready = std::max(ready, *std::prev(later) + 1);
  };
  wait_for(**read.view());
  (*read.view())->grid->for_each_boundary_value(wait_for);
  return ready;
}

const View* Patterns::first_like(const View& view) {
  std::vector<const View*>& views = views_[view.grid.get()];
  auto same = std::ranges::find_if(views, [&](const View* other) {
    return other->shape == view.shape && other->placement == view.placement &&
           other->bare_wraps == view.bare_wraps;
  });
  if (same == views.end()) same = views.insert(same, &view);
  return *same;
}

void Patterns::describe_leaf(const Node& node, Pattern& pattern, Key& key) {
  const View& view = **node.view();
  const Grid& grid = *view.grid;
  key.words[2] = std::bit_cast<std::uintptr_t>(first_like(view));
  if (node.op == Op::read) {
    pattern.ready = ready_time(node);
    key.words[1] = static_cast<std::uint64_t>(pattern.ready);
    pattern.has_field = view.shape.rank > 0;
  }
  // One that has a place overhangs its grid by at most a cell.
  pattern.reads_only_plain_cells =
      !grid.layout.is_blocked() && (view.staggering || view.bare_wraps || view.lies_inside_grid());
  if (node.op == Op::coordinate) {
    pattern.is_periodic[node.bits] = pattern.must_wrap[node.bits] =
        (view.bare_wraps.value_or(0) >> node.bits & 1) != 0;
  }
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const auto [source, origin, step] = view.placement.axes[axis];
    if (source < 0 || (node.op == Op::coordinate && std::cmp_not_equal(source, node.bits)))
      continue;
    const bool wraps = view.wraps(axis);
    pattern.is_periodic[source] = wraps && step == 1 && view.shape[source] == grid.shape[axis];
    pattern.must_wrap[source] = wraps && node.op == Op::coordinate;
  }
}

void Patterns::describe_operation(const Node& node, Pattern& pattern) {
  bool is_first = true;
  for (const NodeRef& each : node.operands) {
    const auto& [index, offsets] = pattern.operands.emplace_back(of_node.at(each.get()));
    const Pattern& operand = all[index];
    pattern.ready = std::max(pattern.ready, operand.ready);
    if (each->shaped == nullptr) continue;
    pattern.has_field |= operand.has_field;
    pattern.reads_only_plain_cells &= operand.reads_only_plain_cells;
    for (int axis = 0; axis < max_rank; ++axis) {
      const Interval reach = moved(operand.footprint[axis], offsets[axis]);
      pattern.footprint[axis] = is_first ? reach : hull(pattern.footprint[axis], reach);
      pattern.is_periodic[axis] &= operand.is_periodic[axis];
      pattern.must_wrap[axis] |= operand.must_wrap[axis];
    }
    is_first = false;
  }
  for (int axis = 0; axis < max_rank; ++axis)
    pattern.offsets[axis] =
        floor_div(pattern.footprint[axis].begin + pattern.footprint[axis].end, 2);
  pattern.footprint = moved(pattern.footprint, negated(pattern.offsets));
  for (ShiftedPattern& operand : pattern.operands) {
    if (all[operand.pattern].tree->shaped != nullptr)
      operand.offsets = sum_of(operand.offsets, negated(pattern.offsets));
  }
  if (const auto fused = fused_product(node, context_))
    all[pattern.operands[fused->operand].pattern].is_part_of_fma = true;
}

ShiftedPattern Patterns::pattern_of(const Node& node) {
  if (node.op == Op::shift) {
    ShiftedPattern shifted = of_node.at(node.operands[0].get());
    if (node.shaped != nullptr)
      shifted.offsets = sum_of(shifted.offsets, std::get<Coordinates>(node.payload));
    return shifted;
  }
  const int argument = node.op == Op::number ? context_.argument_of(node) : -1;
  const Op op = node.op == Op::number && argument < 0 ? Op::constant : node.op;
  const std::array<std::uint8_t, 8> kind{static_cast<std::uint8_t>(op),
                                         static_cast<std::uint8_t>(node.type),
                                         static_cast<std::uint8_t>(node.fused_operand)};
  Key key{{std::bit_cast<std::uint64_t>(kind),
           argument < 0 ? node.bits : static_cast<std::uint64_t>(argument)}};
  Pattern pattern{&node};
  if (is_subscripted_read(node)) {
    key.words[2] = std::bit_cast<std::uintptr_t>(node.view() != nullptr ? first_like(**node.view())
                                                                        : source_of(node));
  }
  const bool is_leaf = node.view() != nullptr && node.op != Op::load;
  is_leaf ? describe_leaf(node, pattern, key) : describe_operation(node, pattern);
  key.operands = pattern.operands;
  const auto [entry, is_new] = known_.try_emplace(key, static_cast<int>(all.size()));
  if (is_new) {
    for (const ShiftedPattern& operand : pattern.operands) ++all[operand.pattern].users;
    all.push_back(pattern);
  }
  return {entry->second, pattern.offsets};
}

}  // namespace heddle::detail
