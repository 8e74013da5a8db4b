#include "runtime/particles/bins.hpp"

#include <algorithm>
#include <cmath>

#include "elements/outer_reads.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/scan.hpp"

namespace heddle::detail::particles {

Bins::Bins(ParticleSet& set, Where where) : set_(set) {
  divide();
  for (const ViewRef& array : set.arrays) {
    spares.push_back(set.make_array(array->placement.type, name_of(array) + "_next", where));
  }
  counts_ = set.make_array(Type::i32, entries_ + 1, "counts", where);
  starts_ = set.make_array(Type::i32, entries_ + 1, "starts", where);
  if (set.radius > 0) ids_by_bin_ = set.make_array(Type::i64, "ids_by_bin", where);
  if (set.radius > 0 && set.ranks != nullptr) ghosts_.emplace(set, Courier::Cargo::ghosts, where);
}

void Bins::divide() {
  // A row of bins is one run of particles, so thin bins along x spare tests and cost no loop.
  constexpr std::int64_t bins_a_radius_along_x = 4;
  constexpr double most_bins = 1 << 24;
  const Space& space = set_.space;
  for (int axis = 0; axis < space.rank(); ++axis) {
    Division& division = axes_.emplace_back(Division{space.cells()[axis]});
    if (set_.radius > 0) {
      const std::int64_t reach = axis == 0 ? bins_a_radius_along_x : 1;
      const double width = (set_.radius + space.blur(axis)) / static_cast<double>(reach);
      division.bins = std::llround(std::clamp(space.length(axis) / width - 0.5, 1.0, most_bins));
      division.reach = std::min(reach, division.bins);
    }
    std::int64_t widest = 0;
    for (const Box& box : set_.boxes) widest = std::max(widest, box[axis].size());
    const std::int64_t own = ceil_div(division.bins * widest, space.cells()[axis]);
    division.entries = std::min(division.bins, own + 2 * division.reach + 2);
  }
  const auto surplus = [](const Division& each) { return each.entries / (2 * each.reach + 2); };
  const auto most_entries = static_cast<double>(std::max<std::int64_t>(2 * set_.capacity, 4096));
  for (;;) {
    double entries = 1;
    for (const Division& division : axes_) entries *= static_cast<double>(division.entries);
    if (entries <= most_entries) break;
    Division& longest = *std::ranges::max_element(axes_, {}, surplus);
    longest.entries = ceil_div(longest.entries, 2);
  }
  for (Division& division : axes_) {
    division.stride = entries_;
    entries_ *= division.entries;
  }
}

Value Bins::entry_of(int axis, const Value& bin) const {
  const Division& division = axes_[axis];
  return division.entries < division.bins ? bin % division.entries : bin;
}

void Bins::arrange(Callback<Value()> count, Where where) const {
  const Sweep all = set_.sweep(where);
  const Memory entries(set_.lists[0]), places(set_.lists[1]), ids(set_.arrays.back());
  const Memory counts(counts_), starts(starts_);
  all.run(count, [&](const Value& i) {
    const Values x = set_.position_at(i);
    Value entry = 0;
    for (int axis = 0; axis < std::ssize(axes_); ++axis) {
      const Value bin = set_.space.part_of(axis, x[axis], axes_[axis].bins);
      entry = entry + entry_of(axis, bin) * axes_[axis].stride;
    }
    entries.store({i}, entry);
    places.store({i}, add_atomically(counts, entry, 1));
  });
  const auto term = [&](const Value& entry) { return counts[entry]; };
  const auto emit = [&](const Value& entry, const Value& before, const Value& /*own*/) {
    starts.store({entry}, before);
    counts.store({entry}, 0);
  };
  algorithms::submit_scan(set_.device, {entries_ + 1, Type::i32, term, emit, where});

  const auto any_place = [&](const Value& i) { return starts[entries[i]] + places[i]; };
  const auto place_by_id = [&](const Value& i) {
    const Value entry = entries[i].as(Type::i64), first = starts[entry], own = ids[i];
    const Variable place(first);
    loop(first, starts[entry + 1], 1, [&](const Value& j) {
      place.set(place.get() + (Memory(ids_by_bin_)[j] < own).as(Type::i32));
    });
    return place.get();
  };
  if (ids_by_bin_)
    all.run(count, [&](const Value& i) { Memory(ids_by_bin_).store({any_place(i)}, ids[i]); });
  all.run(count, [&](const Value& i) {
    const Value place = ids_by_bin_ ? place_by_id(i) : any_place(i);
    set_.copy_particle(i, spares, place);
    if (set_.ranks != nullptr) places.store({i}, place);
  });
}

bool Bins::is_sorted() const {
  const auto [origin, time] = sorted_at_;
  if (set_.ranks != nullptr || origin != current_origin()) return false;
  ChangedGrids changed(recorded_statements());
  const auto has_changed = [&, since = time](const ViewRef& array) {
    return is_recording_program() ? changed.since(since, *array->grid)
                                  : array->grid->changed_at > since;
  };
  const auto coordinates = std::span(set_.arrays).subspan(set_.position, axes_.size());
  return !has_changed(set_.counters) && std::ranges::none_of(coordinates, has_changed);
}

void Bins::sort(Where where) {
  if (is_sorted()) return;
  sorting_.run(set_.device, [&] {
    arrange([this] { return set_.count(); }, where);
    for (std::size_t k = 0; k < spares.size(); ++k) swap_contents(set_.arrays[k], spares[k], where);
  });
  sorted_at_ = {current_origin(),
                is_recording_program() ? recorded_statements().size() : change_clock()};
}

void Bins::prepare_visits(Where where) {
  sort(where);
  if (!ghosts_) return;
  Courier& ghosts = *ghosts_;
  ghosts.run(where);
  arranging_.run(set_.device,
                 [&] { arrange([&] { return set_.count() + ghosts.arrivals(); }, where); });
}

Value Bins::place_of(const Value& i) const {
  return set_.ranks != nullptr ? Memory(set_.lists[1])[i].as(Type::i64) : i;
}

}  // namespace heddle::detail::particles

namespace heddle::detail {

void sort_particles(ParticleSet& set, Where where) {
  particles::Bins& bins = set.bins(where);
  set.locally([&bins, where](ParticleSet& /*own*/) { bins.sort(where); }, where);
}

}  // namespace heddle::detail
