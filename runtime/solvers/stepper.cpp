#include "runtime/solvers/stepper.hpp"

#include <algorithm>
#include <cmath>
#include <heddle/algebra/stages.hpp>

#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/node_walk.hpp"
#include "elements/recorder.hpp"
#include "runtime/algebra/term.hpp"
#include "runtime/memory/held_walls.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {
namespace {

bool share_a_coordinate(const View& a, const View& b, int axis) {
  const auto count = [](const View& view, const AxisMap& map) {
    return map.source < 0 || map.step == 0 ? 1 : view.shape[map.source];
  };
  const AxisMap &first = a.placement.axes[axis], &second = b.placement.axes[axis];
  const std::int64_t step = std::max<std::int64_t>(first.step, 1),
                     other_step = std::max<std::int64_t>(second.step, 1);
  const std::int64_t skipped =
      std::max<std::int64_t>(second.origin - first.origin + step - 1, 0) / step;
  // The remainders repeat after `other_step` cells.
  for (std::int64_t i = skipped; i < std::min(count(a, first), skipped + other_step); ++i) {
    const std::int64_t distance = first.origin + i * step - second.origin;
    if (distance % other_step == 0) return distance / other_step < count(b, second);
  }
  return false;
}

void check_unknowns(std::span<const ViewRef> unknowns, Where where) {
  for (std::size_t k = 0; k < unknowns.size(); ++k) {
    const View& unknown = live(unknowns[k], where);
    if (!is_floating(unknown.placement.type)) {
      fail(where, "{} holds {}, which cannot be integrated: step only floating {}",
           describe(unknown), name_of(unknown.placement.type),
           unknown.is_member ? "members, as in u.member(&Cell::mass)" : "values");
    }
    check_one_cell_each(unknown, where);
    check_same_device(*unknowns.front()->grid, *unknown.grid, where);
    for (const ViewRef& earlier : unknowns.first(k)) {
      if (share_a_number(*earlier, unknown))
        fail(where, "{} is among the unknowns twice, or overlaps another", describe(unknown));
    }
  }
}

/// Visits the views whose cells are read, unlike one that only gives coordinates.
void for_each_view_read(std::span<const Statement> statements, const Nodes& values,
                        Callback<void(const View&)> visit) {
  NodeWalk walk;
  const auto visit_tree = [&](const Node& root) {
    walk.add(root, [&](const Node& node) {
      if (node.view() == nullptr || node.op == Op::coordinate) return;
      visit(**node.view());
      if (node.op == Op::read) (*node.view())->grid->for_each_boundary_value(visit);
    });
  };
  for (const NodeRef& value : values) visit_tree(*value);
  for (const Statement& statement : statements) {
    if (const auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
      visit_tree(*assignment->value);
    } else {
      for_each_view({&statement, 1}, visit);
    }
  }
}

ViewRef workspace_for(const NodeRef& value, const View* model, Where where) {
  const Integers extents = value->shaped != nullptr ? value->shaped->shape.used() : Integers();
  const ViewRef workspace =
      make_workspace(device_of(value, where), {value->type, size_of(value->type)}, extents);
  return model != nullptr && !extents.empty() ? with_walls_of(workspace, *model) : workspace;
}

void check_rate(const View& unknown, const Node& rate, Where where) {
  check_origin(rate, where);
  if (rate.shaped != nullptr) check_same_place(unknown, *rate.shaped, where);
  if (rate.shaped == nullptr || rate.shaped->shape == unknown.shape) return;
  fail(where, "shapes differ: the rate of {} is an expression of {}{}", describe(unknown),
       describe(*rate.shaped), unknown.shape.rank == 0 ? "; reduce it, as with sum()" : "");
}

}  // namespace

void check_time_value(const TimeValue& value, const char* what, Where where) {
  if (std::isnan(value.number)) fail(where, "{} is NaN", what);
  if (value.node && value.node->shaped != nullptr) {
    fail(where, "{} must be one value, not an expression of {}: reduce it, as with min()", what,
         describe(*value.node->shaped));
  }
}

NodeRef time_value_as(Type type, const TimeValue& value) {
  if (!value.node) return make_host_number(type, Number(value.number));
  return value.takes_type_from_use ? retype(type, value.node) : make_convert(type, value.node);
}

NodeRef weighted(double weight, const NodeRef& value) {
  return make_host_number(value->type, Number(weight)) * value;
}

Nodes lasting(Nodes values, Where where, std::span<const ViewRef> models) {
  if (is_recording_program()) return values;
  std::vector<Assignment> copies;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const View* model = models.empty() ? nullptr : models[k].get();
    if (values[k]->has_read) copies.push_back({workspace_for(values[k], model, where), values[k]});
  }
  assign(copies, where);
  auto copy = copies.begin();
  for (NodeRef& value : values) {
    if (value->has_read) value = make_read(copy++->target);
  }
  return values;
}

NodeRef between_walls(const NodeRef& value, const View& unknown, Where where) {
  if (!unknown.staggering || !unknown.grid->holds_any_wall()) return value;
  const ViewRef stored = workspace_for(value, &unknown, where);
  assign(stored, value, where);
  return make_read(stored);
}

Nodes reads_of(std::span<const ViewRef> views) {
  Nodes reads;
  for (const ViewRef& view : views) reads.push_back(make_read(view));
  return reads;
}

void assign_each(std::span<const ViewRef> targets, const Nodes& values, Where where) {
  std::vector<Assignment> assignments;
  for (std::size_t k = 0; k < targets.size(); ++k) assignments.push_back({targets[k], values[k]});
  assign(assignments, where);
}

bool share_a_number(const View& a, const View& b) {
  const std::int64_t apart = b.placement.byte_offset - a.placement.byte_offset;
  if (a.grid != b.grid || apart >= a.element_bytes() || -apart >= b.element_bytes()) return false;
  for (int axis = 0; axis < a.grid->shape.rank; ++axis) {
    if (!share_a_coordinate(a, b, axis)) return false;
  }
  return a.shape.cells() > 0 && b.shape.cells() > 0;
}

Stepper::Stepper(const Equations& equations, TimeValue dt)
    : equations_(equations), dt_(std::move(dt)), stage_(equations.unknowns) {
  const Where where = equations.where;
  check_unknowns(equations.unknowns, where);
  check_time_value(dt_, "dt", where);
  if (std::isinf(dt_.number)) fail(where, "dt is infinite");
  for (const ViewRef& unknown : equations.unknowns)
    highest_rank_ = std::max(highest_rank_, unknown->shape.rank);
  // It may read an unknown, as `end - t` does.
  if (dt_.node && !is_recording_program()) {
    const auto widest = std::ranges::max(equations.unknowns, {},
                                         [](const ViewRef& each) { return each->placement.type; });
    dt_ = TimeValue(lasting({time_value_as(loaded_type(widest->placement.type), dt_)}, where)[0]);
  }
}

bool Stepper::is_read_by_a_rule(const View& unknown) const {
  bool is_read = false;
  for (const ViewRef& other : equations_.unknowns) {
    other->grid->for_each_boundary_value(
        [&](const View& value) { is_read = is_read || value.grid == unknown.grid; });
  }
  return is_read;
}

// The others hold each stage themselves, so that whatever else reads them sees it: a boundary rule
// reads a Scalar or a field with fewer axes, and a shift of one view reaches into the next. Outside
// a Program nothing fuses, and that way no stage needs new memory.
bool Stepper::has_own_stages(const View& unknown) const {
  return is_recording_program() && unknown.covers_grid() && highest_rank_ > 0 &&
         unknown.shape.rank == highest_rank_ && !is_read_by_a_rule(unknown);
}

void Stepper::check_not_written(Callback<bool(const Grid&)> is_written) const {
  for (const ViewRef& unknown : equations_.unknowns) {
    if (is_written(*unknown->grid)) {
      fail(equations_.where, "the rate assigns to {}, which is being integrated",
           describe(*unknown->grid));
    }
    unknown->grid->for_each_boundary_value([&](const View& value) {
      if (!is_written(*value.grid)) return;
      fail(equations_.where,
           "the rate assigns to {}, which is too late for the boundary rule of {}: put it among "
           "the unknowns, and return its rate of change",
           describe(value), describe(*unknown->grid));
    });
  }
}

void Stepper::check_not_captured(const View& used) const {
  for (std::size_t k = 0; k < stage_.size(); ++k) {
    const View& unknown = *equations_.unknowns[k];
    if (stage_[k]->grid != unknown.grid && share_a_number(unknown, used)) {
      fail(equations_.where,
           "the rate reads {} itself, which holds the start of the step: use the rate's argument, "
           "which holds the stage",
           describe(unknown));
    }
  }
}

Nodes Stepper::rates() const {
  const std::uint64_t clock = change_clock();
  const std::size_t recorded = recorded_statements().size();
  Nodes result = equations_.rate(values());
  for (std::size_t k = 0; k < result.size(); ++k)
    check_rate(*equations_.unknowns[k], *result[k], equations_.where);

  if (!is_recording_program()) {
    check_not_written([&](const Grid& grid) { return grid.changed_at > clock; });
    return result;
  }
  const auto statements = recorded_statements().subspan(recorded);
  const Inventory inventory = inventory_of_program(statements);
  check_not_written([&](const Grid& grid) {
    const int place = inventory.place_of(grid);
    return place >= 0 && inventory.grids[place].written;
  });
  for_each_view_read(statements, result, [&](const View& view) { check_not_captured(view); });
  return result;
}

std::pair<Nodes, Nodes> Stepper::begin() const {
  Nodes first_rates = lasting_rates();
  return {lasting(values(), equations_.where), std::move(first_rates)};
}

Nodes Stepper::change(double weight, const Nodes& rates) const {
  Nodes changes;
  for (const NodeRef& rate : rates) {
    NodeRef step = time_value_as(rate->type, dt_.node ? dt_ : weight * dt_.number);
    if (dt_.node && weight != 1) step = weighted(weight, step);
    changes.push_back(step * rate);
  }
  return changes;
}

Nodes Stepper::moved(Nodes from, double weight, const Nodes& rates) const {
  const Nodes changes = change(weight, rates);
  for (std::size_t k = 0; k < from.size(); ++k) from[k] = from[k] + changes[k];
  return from;
}

void Stepper::enter_stage(const Nodes& values) {
  std::vector<Assignment> in_place;
  for (std::size_t k = 0; k < values.size(); ++k) {
    const ViewRef& unknown = equations_.unknowns[k];
    if (has_own_stages(*unknown)) {
      stage_[k] = *staged({values[k]}, {&unknown, 1}, equations_.where).front()->view();
    } else {
      in_place.push_back({unknown, values[k]});
    }
  }
  assign(in_place, equations_.where);
}

void Stepper::store(const Nodes& values) {
  assign_each(equations_.unknowns, values, equations_.where);
  stage_ = equations_.unknowns;
  // A wall's value may have been stored after the wall.
  if (std::ranges::none_of(stage_, [&](auto& each) { return is_read_by_a_rule(*each); })) return;
  for (const ViewRef& unknown : stage_) store_held_walls(unknown, equations_.where);
}

}  // namespace heddle::detail
