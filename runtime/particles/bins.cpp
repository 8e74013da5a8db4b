#include "runtime/particles/bins.hpp"

#include <algorithm>
#include <cmath>

#include "elements/outer_reads.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/scan.hpp"
#include "runtime/particles/migration.hpp"

namespace heddle::detail::particles {

Bins::Bins(ParticleSet& set, Where where) : set_(set) {
  divide();
  for (const ViewRef& array : set.arrays) {
    spares.push_back(set.make_array(array->placement.type, name_of(array) + "_next", where));
  }
  counts_ = set.make_array(Type::i32, entries_ + 1, "counts", where);
  starts_ = set.make_array(Type::i32, entries_ + 1, "starts", where);
  if (set.radius > 0) ids_by_bin_ = set.make_array(Type::i64, "ids_by_bin", where);
}

void Bins::divide() {
  // A row of bins is one run of particles, so thin bins along x spare tests and cost no loop.
  const std::int64_t bins_a_radius_along_x = getenv("SUB") ? atoi(getenv("SUB")) : 4;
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
  arrange([this] { return set_.count(); }, where);
  for (std::size_t k = 0; k < spares.size(); ++k) swap_contents(set_.arrays[k], spares[k], where);
  sorted_at_ = {current_origin(),
                is_recording_program() ? recorded_statements().size() : change_clock()};
}

void Bins::prepare_visits(Where where) {
  sort(where);
  if (set_.ranks == nullptr) return;
  const std::int64_t with_ghosts = fetch_ghosts(set_, where);
  arrange([&] { return algorithms::argument(with_ghosts).as(Type::i32); }, where);
}

Value Bins::place_of(const Value& i) const {
  return set_.ranks != nullptr ? Memory(set_.lists[1])[i].as(Type::i64) : i;
}

class Bins::Search {
 public:
  Search(const Bins& bins, const Values& x, const std::optional<Value>& except, Visit body)
      : bins_(bins), space_(bins.set_.space), x_(x), except_(except), body_(body), shifts_(x) {
    for (int axis = 0; axis < space_.rank(); ++axis)
      own_.push_back(space_.part_of(axis, x[axis], bins.axes_[axis].bins));
  }

  /// `row` is the first entry for the bins that the higher axes have chosen.
  void along(int axis, const Value& row) {
    const Division& division = bins_.axes_[axis];
    const bool wraps = space_.axis(axis).is_periodic;
    const Value low = own_[axis] - division.reach, high = own_[axis] + division.reach + 1;
    const Value begin = wraps ? low : greatest(low, 0);
    const Value end = wraps ? high : least(high, division.bins);
    if (axis == 0) return along_row(row, begin, end);
    loop(begin, end, 1, [&](const Value& bin) {
      const Value entry = bins_.entry_of(axis, enter(axis, bin.as(Type::i32)));
      along(axis - 1, row + entry * division.stride);
    });
  }

 private:
  /// The bin inside the Domain, whose particles then seem moved to where `bin` is.
  Value enter(int axis, const Value& bin) {
    if (!space_.axis(axis).is_periodic) return bin;
    const std::int64_t bins = bins_.axes_[axis].bins;
    const Value length = Value(space_.length(axis)).as(space_.type());
    shifts_[axis] = choose(bin < 0, -length, choose(bins <= bin, length, 0));
    return choose(bin < 0, bin + bins, choose(bin < bins, bin, bin - bins));
  }

  /// A run of bins breaks at the end of the Domain, and at that of the table's row.
  void along_row(const Value& row, const Value& begin, const Value& end) {
    const Division& division = bins_.axes_[0];
    const Variable next(begin);
    const auto take_run = [&] {
      const Value first = next.get(), bin = enter(0, first), entry = bins_.entry_of(0, bin);
      const Value run = least(end - first, least(division.bins - bin, division.entries - entry));
      const Memory starts(bins_.starts_);
      sift(starts[row + entry], starts[row + entry + run]);
      next.set(first + run);
    };
    while_([&] { return as_condition(next.get() < end); }, take_run);
  }

  /// Most are too far. A rough test without branches marks the others, 32 at a time, so the items
  /// of
  /// a GPU wait for each other's bodies less often.
  void sift(const Value& begin, const Value& end) const {
    static const std::int64_t together = getenv("GROUP") ? atoi(getenv("GROUP")) : 4;
    constexpr std::int64_t block = 32;
    Values centre;
    double blur = 0;
    for (int axis = 0; axis < space_.rank(); ++axis) {
      centre.push_back(space_.axis(axis).is_periodic ? x_[axis] - shifts_[axis] : x_[axis]);
      blur += space_.blur(axis);
    }
    loop(begin, end, block, [&](const Value& first) {
      const Value count = least(end - first.as(Type::i32), block);
      const Variable marks(Value(0).as(Type::u32));
      loop(first, first + count.as(Type::i64), together, [&](const Value& j) {
        Value bits = marks.get() << together;
        for (int k = 0; k < together; ++k) {
          Values offset = position_at(j + k);
          for (int axis = 0; axis < space_.rank(); ++axis)
            offset[axis] = offset[axis] - centre[axis];
          bits = choose(is_within(offset, bins_.set_.radius + blur),
                        bits | (1 << (together - 1 - k)), bits);
        }
        marks.set(bits);
      });
      // The first goes to the top bit, and those beyond the count are dropped.
      marks.set(marks.get() >> (-count & (together - 1)).as(Type::u32)
                                   << (block - count).as(Type::u32));
      const auto take_first = [&] {
        const Value k = make_op(Op::clz, Type::u32, marks.get().node());
        marks.set(marks.get() ^ (Value(1U << 31) >> k));
        test((first.as(Type::i32) + k.as(Type::i32)).as(Type::i64));
      };
      while_([&] { return as_condition(0 < marks.get()); }, take_first);
    });
  }

  Values position_at(const Value& j) const {
    Values x;
    for (int axis = 0; axis < space_.rank(); ++axis)
      x.push_back(Memory(bins_.visited()[bins_.set_.position + axis])[j]);
    return x;
  }

  static Value is_within(const Values& offset, double radius) {
    Value square = offset[0] * offset[0];
    for (const Value& each : std::span(offset).subspan(1))
      square = make_op(Op::fma, square.type(), each.node(), each.node(), square.node());
    return square < radius * radius;
  }

  /// The offset from either of two particles is exactly minus that from the other.
  void test(const Value& j) const {
    const Values there = position_at(j);
    Values offset;
    for (int axis = 0; axis < space_.rank(); ++axis) {
      const Value apart = there[axis] - x_[axis];
      offset.push_back(space_.axis(axis).is_periodic ? apart + shifts_[axis] : apart);
    }
    const Value is_near = is_within(offset, bins_.set_.radius);
    when(except_ ? is_near & ~(j == *except_) : is_near, [&] { body_(j, there, offset); });
  }

  const Bins& bins_;
  const Space& space_;
  const Values& x_;
  const std::optional<Value>& except_;
  Visit body_;
  Values own_;
  Values shifts_;
};

void Bins::for_each_near(const Values& x, const std::optional<Value>& except, Visit body) const {
  Search(*this, x, except, body).along(set_.space.rank() - 1, 0);
}

}  // namespace heddle::detail::particles

namespace heddle::detail {

void sort_particles(ParticleSet& set, Where where) {
  particles::Bins& bins = set.bins(where);
  set.locally([&bins, where](ParticleSet& /*own*/) { bins.sort(where); }, where);
}

}  // namespace heddle::detail
