#include "runtime/particles/statements.hpp"

#include <algorithm>
#include <limits>

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"
#include "runtime/distributed/ranks.hpp"
#include "runtime/particles/bins.hpp"
#include "runtime/particles/courier.hpp"
#include "runtime/particles/visit.hpp"
#include "runtime/solvers/failure.hpp"

namespace heddle::detail::particles {
namespace {

ParticleVisit stored_particle(ParticleSet& set, const Value& i) {
  Values numbers;
  for (const ViewRef& array : set.arrays) numbers.push_back(Memory(array)[i]);
  return {set, ParticleVisit::Role::stored, i, std::move(numbers)};
}

void run_after_sorts(ItemKernel kernel, std::span<const ParticlesRef> visited, Where where) {
  for (const ParticlesRef& set : visited)
    set->locally([where](ParticleSet& own) { own.bins(where).prepare_visits(where); }, where);
  submit_kernel(std::move(kernel), where);
}

/// The particle's position, inside the Domain. If it has none there the statement fails, and the
/// particle stays where it was; or, if it `is_new`, is left out.
Values settled_position(const ParticleVisit& particle, bool is_new) {
  const Space& space = particle.set.space;
  const Variable& is_removed = particle.is_removed.value();
  const Values x = particle.position();
  const Value yes = make_constant(Type::boolean, Number(true));
  Value is_inside = yes, is_finite = yes, is_between_walls = yes;
  Nodes figures{particle.start.back().node()};
  std::string place;
  std::vector<Variable> settled;
  for (int axis = 0; axis < space.rank(); ++axis) {
    const Value is_within = space.is_inside(axis, x[axis]);
    is_inside = is_inside & is_within;
    is_finite = is_finite & algorithms::is_finite(x[axis]);
    if (!space.axis(axis).is_periodic) is_between_walls = is_between_walls & is_within;
    figures.push_back(x[axis].node());
    place += axis == 0 ? "{}" : ", {}";
    settled.emplace_back(x[axis]);
  }
  when(~is_inside, [&] {
    const Value is_gone = is_removed.get();
    NodeRef checked = (is_finite & is_between_walls).node();
    checked =
        failing_unless(checked, (is_gone | is_finite).node(),
                       "the position of particle {} is NaN or infinite: (" + place + ")", figures);
    checked = failing_unless(checked, (is_gone | ~is_finite | is_between_walls).node(),
                             "particle {} lies outside the Domain, at (" + place +
                                 "): make the axis periodic, or reflect or remove the particle",
                             figures);
    const Value is_valid = Variable(checked).get();
    for (int axis = 0; axis < space.rank(); ++axis) {
      settled[axis].set(choose(is_valid, space.wrapped(axis, x[axis]),
                               particle.start[particle.set.position + axis]));
    }
    if (is_new) is_removed.set(is_gone | ~is_valid);
  });
  Values result;
  for (const Variable& each : settled) result.push_back(each.get());
  return result;
}

/// A statement that may change, move and remove the particles.
class Update {
 public:
  Update(ParticleSet& set, bool are_new, Where where)
      : set_(set), are_new_(are_new), where_(where) {}

  void submit(Callback<void(ParticleVisit&)> body) {
    const auto each = [&](const Value& i) {
      ParticleVisit particle = stored_particle(set_, i);
      body(particle);
      store(particle);
    };
    ItemKernel kernel = set_.sweep(where_).record([this] { return set_.count(); }, each);
    run_after_sorts(std::move(kernel), visited_, where_);
    for (std::size_t k = 0; uses_spares_ && k < is_assigned_.size(); ++k) {
      if (is_assigned_[k]) swap_contents(set_.arrays[k], set_.bins(where_).spares[k], where_);
    }
    if (!removes_ && !migrates_) return;
    set_.locally(
        [where = where_, migrates = migrates_](ParticleSet& own) {
          migrates ? own.courier->run(where) : own.close_gaps(where);
        },
        where_);
  }

 private:
  void store(const ParticleVisit& particle) {
    is_assigned_ = particle.review(where_);
    visited_ = particle.visited_sets;
    // Its neighbours must find the values from before.
    uses_spares_ =
        set_.ranks == nullptr && std::ranges::count(visited_, &set_, &ParticlesRef::get) > 0;
    const auto first_axis = is_assigned_.begin() + static_cast<std::ptrdiff_t>(set_.position);
    if (are_new_) std::fill_n(first_axis, set_.space.rank(), true);
    const bool moves = std::count(first_axis, first_axis + set_.space.rank(), true) > 0;
    const Values x = moves ? settled_position(particle, are_new_) : Values{};
    const std::vector<ViewRef>& targets = uses_spares_ ? set_.bins(where_).spares : set_.arrays;
    for (std::size_t k = 0; k < is_assigned_.size(); ++k) {
      if (!is_assigned_[k]) continue;
      const bool is_coordinate = k >= set_.position && k < set_.position + x.size();
      Memory(targets[k])
          .store({particle.index}, is_coordinate ? x[k - set_.position] : particle.get(k));
    }

    removes_ = particle.may_be_removed || are_new_;
    migrates_ = moves && set_.ranks != nullptr;
    if (!removes_ && !migrates_) return;
    const Value is_removed = particle.is_removed.value().get();
    when(migrates_ ? is_removed | ~set_.owns(x) : is_removed, [&] {
      const Value why =
          choose(is_removed, static_cast<int>(Mark::removed), static_cast<int>(Mark::emigrates));
      Memory(set_.marks).store({particle.index}, why);
      Memory(set_.lists[0]).store({set_.take_ticket(Counter::leaving)}, particle.index);
    });
  }

  ParticleSet& set_;
  bool are_new_;
  Where where_;
  std::vector<bool> is_assigned_;
  std::vector<ParticlesRef> visited_;
  bool uses_spares_ = false;
  bool removes_ = false;
  bool migrates_ = false;
};

/// The array whose element the value is, if the body has done no more than hand that on.
ViewRef member_behind(const Node* value) {
  std::map<const Scratch*, const Node*> held;
  for (const Action& action : recorded_actions()) {
    if (is_load(action)) continue;
    const Node* node = action.node.get();
    if (action.kind != Action::Kind::evaluate || node->op != Op::store || !node->scratch() ||
        !held.emplace(node->scratch(), node->operands.back().get()).second) {
      return nullptr;
    }
  }
  while (value->op == Op::load && value->operands.empty() && held.contains(value->scratch()))
    value = held[value->scratch()];
  return value->op == Op::load && value->view() != nullptr ? *value->view() : nullptr;
}

/// All the new particles count, or none does.
void accept_added(ParticleSet& set, std::int64_t count, Where where) {
  const auto accept = [&] {
    const Value before = set.count().as(Type::i64);
    const Value total = before + set.counter(Counter::added).as(Type::i64);
    const Value room = algorithms::argument(set.capacity), fits = total <= room;
    std::string message = "there is no room to add these: it would make {} particles";
    if (set.ranks != nullptr) message += fmt::format(" on rank {}", set.ranks->rank);
    set.set_counter(Counter::live, failing_unless(choose(fits, total, before).node(), fits.node(),
                                                  message + ", and the capacity is {}",
                                                  {total.node(), room.node()}));
    set.set_counter(Counter::added, 0);
    const Memory next_id(set.next_id);
    next_id.store({}, next_id.load({}) + algorithms::argument(count));
  };
  on_one_item(accept, where);
  if (set.ranks != nullptr) set.ranks->gather({}, {"adding particles"});
}

}  // namespace

std::vector<ViewRef> stored_values(ParticleSet& set, std::span<const Type> types,
                                   ParticleValues values, Where where) {
  std::vector<ViewRef> arrays;
  for (std::size_t k = 0; k < types.size(); ++k) arrays.push_back(set.scratch(types[k], k, where));
  std::vector<ParticlesRef> visited;
  bool computes = false;
  const auto each = [&](const Value& i) {
    ParticleVisit particle = stored_particle(set, i);
    const Nodes nodes = values(particle);
    particle.review(where);
    visited = particle.visited_sets;
    std::vector<ViewRef> members;
    for (const NodeRef& node : nodes) members.push_back(member_behind(node.get()));
    for (std::size_t k = 0; k < nodes.size(); ++k) {
      if (std::ranges::count(set.arrays, members[k]) > 0) {
        arrays[k] = members[k];
      } else {
        Memory(arrays[k]).store({i}, nodes[k]);
        computes = true;
      }
    }
  };
  ItemKernel kernel = set.sweep(where).record([&] { return set.count(); }, each);
  if (computes) run_after_sorts(std::move(kernel), visited, where);
  return arrays;
}

void admit_all(ParticleSet& set, Where where) {
  Update(set, true, where).submit([](ParticleVisit& /*particle*/) {});
}

}  // namespace heddle::detail::particles

namespace heddle::detail {

void visit_particles(ParticleSet& set, Callback<void(ParticleVisit&)> body, Where where) {
  particles::Update(set, false, where).submit(body);
}

/// Every rank makes all of them, and keeps its own.
void add_particles(ParticleSet& set, std::int64_t count,
                   Callback<void(ParticleVisit&, const Index&)> body, Where where) {
  using namespace particles;
  constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
  if (count < 0 || count > most)
    fail(where, "one call adds 0 to {} particles, not {}", most, count);
  if (count == 0) return;
  Sweep{set.device, count, where}.run([&](const Value& i) {
    Values zeros;
    for (const auto& leaf : set.layout.leaves)
      zeros.emplace_back(make_constant(loaded_type(leaf.type), {}));
    zeros.push_back(Memory(set.next_id).load({}) + i);
    ParticleVisit particle(set, ParticleVisit::Role::added, i, std::move(zeros));
    body(particle, Index(Inside{}, i.node()));
    particle.review(where);
    const Values x = settled_position(particle, true);
    when(~particle.is_removed.value().get() & set.owns(x), [&] {
      const Value place = set.count().as(Type::i64) + set.take_ticket(Counter::added).as(Type::i64);
      when(place < set.capacity, [&] {
        for (std::size_t k = 0; k < set.arrays.size(); ++k) {
          const bool is_coordinate = k >= set.position && k < set.position + x.size();
          Memory(set.arrays[k])
              .store({place}, is_coordinate ? x[k - set.position] : particle.get(k));
        }
      });
    });
  });
  set.locally([count, where](ParticleSet& own) { accept_added(own, count, where); }, where, {},
              {set.next_id});
}

}  // namespace heddle::detail
