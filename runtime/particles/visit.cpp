#include "runtime/particles/visit.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/particle_task.hpp"
#include "runtime/particles/bins.hpp"

namespace heddle::detail {

using algorithms::Memory;
using algorithms::Value;
using algorithms::Values;

namespace {

/// Visits what each action evaluates, in an order in which it may run: a loop goes round twice.
void follow_actions(std::span<const Action> actions, bool is_in_loop,
                    Callback<void(const Action&)> visit) {
  for (const Action& action : actions) {
    if (action.kind == Action::Kind::jump && (!is_in_loop || action.jump == Jump::return_item))
      fail(action.where, "the body of a statement on particles cannot be left early: use if_");
    if (action.kind == Action::Kind::evaluate) visit(action);
    const bool is_loop = action.kind == Action::Kind::loop;
    follow_actions(action.body, is_in_loop || is_loop, visit);
    if (!is_loop) follow_actions(action.otherwise, is_in_loop, visit);
    if (is_loop && !is_in_loop) follow_actions(action.body, true, visit);
  }
}

/// The subscript on one device for a cell that may lie beyond a face.
Value folded_cell(const Value& cell, std::int64_t extent, bool wraps) {
  if (!wraps || extent == 1) return least(greatest(cell, 0), extent - 1);
  return choose(cell < 0, cell + extent, choose(cell < extent, cell, cell - extent));
}

Value weighted_sum(const Memory& field, std::span<const Values> cells,
                   std::span<const particles::Shares> shares, Values& subscripts) {
  if (cells.empty()) return field.load(subscripts);
  const std::size_t axis = cells.size() - 1;
  std::optional<Value> sum;
  for (std::size_t k = 0; k < cells[axis].size(); ++k) {
    subscripts[axis] = cells[axis][k];
    const Value term = weighted_sum(field, cells.first(axis), shares, subscripts);
    const Value& weight = shares[axis].weights[k];
    sum = sum ? make_op(Op::fma, term.type(), weight.node(), term.node(), sum->node())
              : weight * term;
  }
  return particles::rounded(sum.value());
}

}  // namespace

ParticleVisit::ParticleVisit(ParticleSet& of, Role as, Value at, Values values)
    : set(of), role(as), index(std::move(at)), start(std::move(values)) {
  if (role != Role::neighbour) is_removed.emplace(make_constant(Type::boolean, {}));
}

Value ParticleVisit::get(std::size_t member) const {
  return member < variables.size() ? Memory(variables[member]).load({}) : start[member];
}

Values ParticleVisit::position() const {
  Values x;
  for (int axis = 0; axis < set.space.rank(); ++axis) x.push_back(get(set.position + axis));
  return x;
}

Values ParticleVisit::anchor(const char* what, Where where) {
  if (role == Role::added)
    fail(where, "{} needs a particle that has its place: use it in a for_each after add", what);
  if (role == Role::neighbour)
    fail(where, "{} takes the statement's own particle, not a neighbour: store the value first",
         what);
  Values x = position();
  anchors_.emplace_back(x[0].node(), where);
  return x;
}

std::vector<bool> ParticleVisit::review(Where where) const {
  std::vector<int> stores(start.size());
  bool has_moved = false;
  follow_actions(recorded_actions(), false, [&](const Action& action) {
    const Node& node = *action.node;
    for (const auto& [load, line] : anchors_) {
      if (!has_moved || load.get() != &node) continue;
      fail(line,
           "the particle may have moved by here: gather and visit its neighbours before you assign "
           "its position, or in the next statement");
    }
    const auto is_split = [](const Text::Hole& hole) {
      return hole.field && is_distributed(*hole.field->grid);
    };
    if (node.op == Op::raw && std::ranges::any_of(node.text().holes, is_split)) {
      fail(is_users_line(action.where) ? action.where : where,
           "on a distributed device raw text in a statement on particles takes no field: read it "
           "by subscript");
    }
    if (node.op != Op::store && node.op != Op::atomic) return;
    if (node.view() != nullptr && is_distributed(*(*node.view())->grid)) {
      fail(is_users_line(action.where) ? action.where : where,
           "on a distributed device a statement on particles cannot write {}: use deposit or sum",
           describe(**node.view()));
    }
    const auto found = std::ranges::find(variables, node.scratch(), &ScratchRef::get);
    if (found == variables.end()) return;
    const auto member = static_cast<std::size_t>(found - variables.begin());
    // The first store gives it its starting value.
    if (++stores[member] > 1 && member >= set.position && member < set.position + set.space.rank())
      has_moved = true;
  });
  std::vector<bool> is_assigned;
  for (const int count : stores) is_assigned.push_back(count > 1);
  return is_assigned;
}

Nodes starting_values(const ParticleVisit& particle) {
  Nodes nodes;
  for (const Value& value : particle.start) nodes.push_back(value.node());
  return nodes;
}

void bind_variables(ParticleVisit& particle, const Nodes& loads) {
  for (const NodeRef& load : loads)
    particle.variables.push_back(std::get<ScratchRef>(load->payload));
}

NodeRef particle_id(const ParticleVisit& particle) { return particle.start.back().node(); }

void remove_particle(ParticleVisit& particle) {
  particle.is_removed.value().set(make_constant(Type::boolean, Number(true)));
  particle.may_be_removed = true;
}

Nodes gather_at(ParticleVisit& particle, std::span<const ViewRef> field, Weights weights,
                Where where) {
  const ParticleSet& set = particle.set;
  const particles::Space& space = set.space;
  const Values x = particle.anchor("gather", where);
  Nodes result;
  std::vector<particles::Shares> shares;
  std::vector<Values> cells;
  for (const ViewRef& leaf : field) {
    const Staggering place = space.place_of(live(leaf, where), where);
    check_same_device(*set.counters->grid, *leaf->grid, where);
    const Type type = loaded_type(leaf->placement.type);
    if (!result.empty() && result.back()->type != type) {
      shares.clear();
      cells.clear();
    }
    for (auto axis = static_cast<int>(shares.size()); axis < space.rank(); ++axis) {
      shares.push_back(space.shares(axis, x[axis], place.is_on_faces(axis), weights, type));
      const bool wraps = space.axis(axis).is_periodic, on_ranks = set.ranks != nullptr;
      Values& along = cells.emplace_back();
      for (int k = 0; k < std::ssize(shares[axis].weights); ++k) {
        const Value cell = shares[axis].first + k;
        const Value held = on_ranks && wraps ? cell : folded_cell(cell, leaf->shape[axis], wraps);
        along.push_back(on_ranks ? held + particle_margin : held);
      }
    }
    Values subscripts = x;
    const Memory memory(set.ranks != nullptr ? view_around(*leaf, space.cells()) : leaf);
    result.push_back(weighted_sum(memory, cells, shares, subscripts).node());
  }
  return result;
}

void visit_neighbours(ParticleSet& set, ParticleVisit& particle,
                      Callback<void(ParticleVisit&, const Nodes&)> body, Where where) {
  if (set.radius == 0) fail(where, "these Particles have no neighbours: make them with a radius");
  if (set.space != particle.set.space)
    fail(where, "domains differ: a particle's neighbours must lie in its own Domain");
  check_same_device(*set.counters->grid, *particle.set.counters->grid, where);
  const Values x = particle.anchor("for_neighbours", where);
  if (std::ranges::count(particle.visited_sets, &set, &ParticlesRef::get) == 0)
    particle.visited_sets.push_back(set.shared_from_this());
  const particles::Bins& bins = set.bins(where);
  const auto itself =
      &set == &particle.set ? std::optional(bins.place_of(particle.index)) : std::nullopt;
  bins.for_each_near(x, itself, [&](const Value& j, const Values& there, const Values& offset) {
    Values numbers;
    for (const ViewRef& array : bins.visited()) numbers.push_back(Memory(array)[j]);
    std::ranges::copy(there, numbers.begin() + static_cast<std::ptrdiff_t>(set.position));
    ParticleVisit other(set, ParticleVisit::Role::neighbour, j, std::move(numbers));
    Nodes nodes;
    for (const Value& each : offset) nodes.push_back(each.node());
    const std::size_t before = recorded_actions().size();
    body(other, nodes);
    // A jump out of it would end only a part of the search.
    follow_actions(recorded_actions().subspan(before), false, [](const Action& /*action*/) {});
  });
}

}  // namespace heddle::detail
