#include "runtime/particles/particle_set.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/joint_work.hpp"
#include "runtime/distributed/partition.hpp"
#include "runtime/particles/bins.hpp"
#include "runtime/particles/courier.hpp"

namespace heddle::detail {

using particles::Counter;
using particles::Memory;

namespace {

constexpr int counter_count = static_cast<int>(Counter::filled) + 1;

}  // namespace

ParticleSet::ParticleSet(const Device& on, particles::Space in, HostLayout members,
                         std::size_t first_axis, std::int64_t room, double within, Where where)
    : device(on),
      ranks(state_of(on).ranks.get()),
      space(std::move(in)),
      layout(std::move(members)),
      position(first_axis),
      capacity(room),
      radius(within),
      boxes(ranks != nullptr ? Partition(space.cells(), *ranks).boxes()
                             : Boxes{box_of(space.cells())}) {
  allocate([&] {
    for (std::size_t k = 0; k < layout.leaves.size(); ++k) {
      const bool is_coordinate = k >= position && k < position + space.rank();
      const std::string name = is_coordinate ? fmt::format("position_{}", "xyz"[k - position])
                                             : fmt::format("member_{}", k);
      arrays.push_back(make_array(layout.leaves[k].type, name, where));
    }
    arrays.push_back(make_array(Type::i64, "ids", where));
    lists = {make_array(Type::i32, "list", where), make_array(Type::i32, "second_list", where)};
    marks = make_array(Type::u8, "marks", where);
    next_id = make_scalar(device, Type::i64);
    assign(next_id, Value(0).as(Type::i64).node(), where);

    counters = make_array(Type::i32, counter_count, "particles", where);  // as errors call it
    if (ranks == nullptr) return;

    std::vector<std::int32_t> ends;
    for (const auto [begin, end] : std::span(boxes[ranks->rank]).first(space.rank()))
      ends.insert(ends.end(), {static_cast<std::int32_t>(begin), static_cast<std::int32_t>(end)});
    own_box_ = make_array(Type::i32, std::ssize(ends), "own_box", where);
    write_cells(own_box_, ends.data(), std::ssize(ends), where);
    courier =
        std::make_unique<particles::Courier>(*this, particles::Courier::Cargo::emigrants, where);
  });
  if (radius > 0) bins(where);
}

ParticleSet::~ParticleSet() = default;

void ParticleSet::allocate(Callback<void()> work) const {
  const LocalFields local_fields;
  const auto guard = state_of(device).lock();
  run_unrecorded([&] {
    if (ranks == nullptr) return work();
    ranks->call({}, [&] { ranks->together("making room for particles", work); });
  });
}

ViewRef ParticleSet::make_array(Type type, std::int64_t size, std::string_view name,
                                Where where) const {
  ViewRef array = make_field(device, {type, size_of(type)}, {&size, 1}, {}, where);
  set_name(array, name);
  return array;
}

const ViewRef& ParticleSet::scratch(Type type, std::size_t k, Where where) {
  ViewRef& array = scratch_[{type, k}];
  if (array) return array;
  ViewRef made;
  allocate([&] { made = make_array(type, "values", where); });
  return array = std::move(made);
}

particles::Bins& ParticleSet::bins(Where where) {
  if (bins_) return *bins_;
  std::unique_ptr<particles::Bins> made;
  allocate([&] { made = std::make_unique<particles::Bins>(*this, where); });
  return *(bins_ = std::move(made));
}

void ParticleSet::locally(std::function<void(ParticleSet&)> work, Where where,
                          std::vector<ViewRef> reads, std::vector<ViewRef> writes) {
  if (current_scope() != 0)
    fail(where,
         "a statement on all particles cannot stand in the body of another, or of a for_each");
  if (ranks == nullptr) return work(*this);
  writes.push_back(counters);
  submit_joint_work([set = shared_from_this(), work = std::move(work)] { work(*set); },
                    std::move(reads), std::move(writes), where);
}

algorithms::Value ParticleSet::counter(Counter which) const {
  return Memory(counters)[static_cast<int>(which)];
}

void ParticleSet::set_counter(Counter which, const Value& value) const {
  Memory(counters).store({static_cast<int>(which)}, value);
}

algorithms::Value ParticleSet::take_ticket(Counter which) const {
  return particles::add_atomically(counters, static_cast<int>(which), 1);
}

std::int64_t ParticleSet::read_counter(Counter which, Where where) const {
  std::array<std::int32_t, counter_count> all{};
  read_cells(counters, all.data(), where);
  return all[static_cast<std::size_t>(which)];
}

algorithms::Values ParticleSet::position_at(const Value& i) const {
  Values x;
  for (int axis = 0; axis < space.rank(); ++axis) x.push_back(Memory(arrays[position + axis])[i]);
  return x;
}

algorithms::Value ParticleSet::owns(const Values& x, const Coordinates& depth) const {
  Value all = make_constant(Type::boolean, Number(true));
  for (int axis = 0; axis < space.rank(); ++axis) {
    const auto is_whole = [&](const Box& box) { return box[axis].size() == space.cells()[axis]; };
    if (std::ranges::all_of(boxes, is_whole)) continue;
    const Value begin = Memory(own_box_)[2 * axis], end = Memory(own_box_)[2 * axis + 1];
    all = all & space.is_in_cells(axis, x[axis], begin + depth[axis], end - depth[axis]);
  }
  return all;
}

void ParticleSet::copy_particle(const Value& from, std::span<const ViewRef> into,
                                const Value& to) const {
  Values numbers;
  for (const ViewRef& array : arrays) numbers.push_back(Memory(array)[from]);
  for (std::size_t k = 0; k < numbers.size(); ++k) Memory(into[k]).store({to}, numbers[k]);
}

void ParticleSet::close_gaps(Where where) const {
  closing_.run(device, [&] { record_closing(where); });
}

void ParticleSet::record_closing(Where where) const {
  const particles::Sweep few{device, capacity, where, true};
  const Memory leaving(lists[0]), movers(lists[1]), why(marks);
  const auto gone = [this] { return counter(Counter::leaving); };
  few.run(gone, [&](const Value& k) {
    const Value last = count() - 1 - k.as(Type::i32);
    when(why[last] == 0, [&] { movers.store({take_ticket(Counter::movers)}, last); });
  });
  few.run(gone, [&](const Value& k) {
    const Value gap = leaving[k];
    why.store({gap}, 0);
    when(gap < count() - gone(),
         [&] { copy_particle(movers[take_ticket(Counter::filled)], arrays, gap); });
  });
  particles::on_one_item(
      [&] {
        set_counter(Counter::live, count() - gone());
        for (const Counter each : {Counter::leaving, Counter::movers, Counter::filled})
          set_counter(each, 0);
      },
      where);
}

ParticlesRef make_particles(const Device& device, const Staggering& cells, HostLayout layout,
                            std::int64_t position, std::int64_t capacity, double radius,
                            Where where) {
  constexpr std::int64_t most = 1 << 30;
  require_not_recording("making Particles", where);
  if (capacity < 1 || capacity > most)
    fail(where, "the capacity of Particles is 1 to {}, not {}", most, capacity);
  const auto first = std::ranges::find(layout.leaves, position, &HostLayout::Leaf::offset);
  particles::Space space(cells, first->type, where);
  if (!(radius >= 0) || !std::isfinite(radius) ||
      is_out_of_range(first->type, Number(radius * radius))) {
    fail(where, "the radius of Particles is 0 or a length whose square a {} holds, not {}",
         name_of(first->type), radius);
  }
  for (int axis = 0; axis < space.rank(); ++axis) {
    if (!space.axis(axis).is_periodic || 2 * radius <= space.length(axis)) continue;
    fail(where, "a radius of {} is more than half of the periodic axis {}, whose length is {}",
         radius, axis, space.length(axis));
  }
  const auto first_axis = static_cast<std::size_t>(first - layout.leaves.begin());
  return std::make_shared<ParticleSet>(device, std::move(space), std::move(layout), first_axis,
                                       capacity, radius, where);
}

void require_adding_now(Where where) { require_not_recording("add() of host values", where); }

Device device_of(const ParticleSet& set) { return set.device; }

void clear_particles(ParticleSet& set, Where where) {
  const auto forget = [where](ParticleSet& own) {
    particles::on_one_item(
        [&] {
          own.set_counter(Counter::live, 0);
          Memory(own.next_id).store({}, 0);
        },
        where);
  };
  set.locally(forget, where, {}, {set.next_id});
}

}  // namespace heddle::detail
