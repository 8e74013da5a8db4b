// Each share of an amount becomes an integer, so the sums are the same in any order.
#include <algorithm>
#include <heddle/runtime/for_each.hpp>

#include "elements/fail.hpp"
#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/distributed/joint_work.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/particles/statements.hpp"
#include "runtime/particles/tally.hpp"
#include "runtime/particles/totals.hpp"

namespace heddle::detail::particles {

/// For the fields of one place, type and count of numbers in a cell.
class Depositor {
 public:
  Depositor(const ParticleSet& set, Staggering place, Type type, std::int64_t numbers, Where where)
      : set_(set),
        place_(std::move(place)),
        type_(type),
        words_(type == Type::f64 ? 2 : 1),
        tally_(set, place_, numbers * words_, where) {
    constexpr std::int64_t uncrowded_totals = 1 << 18, most_copies = 256;
    const std::int64_t size = std::max<std::int64_t>(tally_.size(), 1);
    if (is_gpu(set.device)) {
      copies_ = std::clamp<std::int64_t>(std::min(uncrowded_totals, set.capacity / 16) / size, 1,
                                         most_copies);
    } else {
      walkers_ = algorithms::walkers(set.device, set.capacity);
      if (walkers_ * size <= 2 * set.capacity) copies_ = walkers_;
    }
    tally_.make_copies(copies_, where);
  }

  /// The amounts are arrays or Scalars. Returns the totals, as expressions over `own_cells`.
  Values deposit(std::span<const ViewRef> amounts, Weights weights, const ViewRef& own_cells,
                 Where where) const {
    const auto [count, peaks] = bounds_of(set_, amounts, where);
    std::vector<FixedPoint> scales;
    for (const ViewRef& peak : peaks)
      scales.emplace_back(peak, count, words_, "an amount to deposit is NaN or infinite", where);
    assign(tally_.totals(), make_constant(Type::i64, {}), where);
    if (!is_empty(set_.boxes[set_.ranks != nullptr ? set_.ranks->rank : 0]))
      scatter({amounts, scales, weights}, where);
    tally_.collect(where);
    if (is_empty(tally_.owned())) return {};

    Values cell, totals;
    for (int axis = 0; axis < set_.space.rank(); ++axis)
      cell.push_back(Value(make_coordinate(own_cells, axis)) + tally_.owned()[axis].begin);
    const Value index = tally_.index_of(cell);
    for (std::int64_t plane = 0; const FixedPoint& scale : scales) {
      Values words;
      while (std::ssize(words) < words_)
        words.push_back(Memory(tally_.totals())[index + plane++ * tally_.plane_stride()]);
      totals.push_back(scale.value_of(words));
    }
    return totals;
  }

 private:
  struct Load {
    std::span<const ViewRef> amounts;
    std::span<const FixedPoint> scales;
    Weights weights;

    int width() const { return weights == Weights::linear ? 2 : 3; }
  };

  /// What a particle adds, and where: at offsets from the index of its first cell.
  struct Parts {
    Value first;
    std::vector<std::int64_t> offsets = {};
    Values words = {};
  };

  /// With a `column`, only for the cells at that step along x.
  Parts parts_of(const Value& i, const Load& load, const std::optional<Value>& column) const {
    const Values x = set_.position_at(i);
    Values first;
    std::vector<std::pair<std::int64_t, Value>> cells{{0, Value(1).as(type_)}};
    for (int axis = set_.space.rank(); axis-- > 0;) {
      Shares along =
          set_.space.shares(axis, x[axis], place_.is_on_faces(axis), load.weights, type_);
      while (axis == 0 && column && along.weights.size() > 1) {
        const Value last = along.weights.back();
        along.weights.pop_back();
        along.weights.back() = choose(*column < along.weights.size(), along.weights.back(), last);
      }
      first.insert(first.begin(), along.first);
      for (const auto& [offset, weight] : std::exchange(cells, {})) {
        for (std::int64_t k = 0; k < std::ssize(along.weights); ++k)
          cells.emplace_back(offset + k * tally_.stride(axis), weight * along.weights[k]);
      }
    }
    Parts parts{tally_.index_of(first)};
    for (std::int64_t k = 0; k < std::ssize(load.amounts); ++k) {
      const ViewRef& source = load.amounts[k];
      const Value amount =
          load.scales[k].scaled(source->shape.rank == 0 ? make_read(source) : Memory(source)[i]);
      for (const auto& [offset, weight] : cells) {
        std::int64_t plane = k * words_;
        for (const Value& word : load.scales[k].words_of(rounded(weight * amount))) {
          parts.offsets.push_back(offset + plane++ * tally_.plane_stride());
          parts.words.push_back(word);
        }
      }
    }
    return parts;
  }

  /// Particles in a row that share their cells take one atomic for each.
  void add_atomic_run(const Value& begin, const Value& end, const Value& origin,
                      Callback<Parts(const Value&)> parts_at) const {
    const Parts opening = parts_at(begin);
    const Variable first(opening.first);
    std::vector<Variable> sums(opening.words.begin(), opening.words.end());
    const auto flush = [&] {
      const Value index = origin + first.get();
      for (std::size_t k = 0; k < sums.size(); ++k)
        add_atomically(tally_.totals(), index + opening.offsets[k], sums[k].get());
    };
    loop(begin + 1, end, 1, [&](const Value& i) {
      const Parts parts = parts_at(i);
      when(~(parts.first == first.get()), [&] {
        flush();
        first.set(parts.first);
        for (const Variable& sum : sums) sum.set(0);
      });
      for (std::size_t k = 0; k < sums.size(); ++k) sums[k].set(sums[k].get() + parts.words[k]);
    });
    flush();
  }

  void scatter(const Load& load, Where where) const {
    if (is_gpu(set_.device)) return scatter_on_gpu(load, where);
    const auto walk = [&](const Value& walker, const Index& /*item*/) {
      const Value count = set_.count().as(Type::i64);
      const Value begin = chunk_start(walker, walkers_, count);
      const Value end = chunk_start(walker + 1, walkers_, count);
      const auto parts_at = [&](const Value& i) { return parts_of(i, load, {}); };
      if (copies_ < walkers_) {
        when(begin < end, [&] { add_atomic_run(begin, end, 0, parts_at); });
        return;
      }
      loop(begin, end, 1, [&](const Value& i) {
        const Parts parts = parts_at(i);
        const Value index = walker * tally_.size() + parts.first;
        for (std::size_t k = 0; k < parts.words.size(); ++k)
          Memory(tally_.totals()).add(index + parts.offsets[k], parts.words[k]);
      });
    };
    for_each_group(walkers_, 1, walk, where);
  }

  /// Items side by side take the cells side by side, whose atomics then travel together.
  void scatter_on_gpu(const Load& load, Where where) const {
    constexpr std::int64_t run = 8;
    const auto take = [&](const Value& item) {
      const Value team = item / load.width(), column = item % load.width();
      const Value count = set_.count().as(Type::i64), begin = team * run;
      when(begin < count, [&] {
        add_atomic_run(begin, least(begin + run, count), team % copies_ * tally_.size() + column,
                       [&](const Value& i) { return parts_of(i, load, column); });
      });
    };
    for_each(ceil_div(set_.capacity, run) * load.width(), take, where);
  }

  const ParticleSet& set_;
  Staggering place_;
  Type type_;
  int words_;
  Tally tally_;
  std::int64_t copies_ = 1;
  std::int64_t walkers_ = 1;  // on a CPU, where each may have a copy to itself
};

namespace {

/// Throws unless the field suits the particles.
std::shared_ptr<Depositor> depositor_for(ParticleSet& set, std::span<const ViewRef> field,
                                         Where where) {
  const View& first = live(field.front(), where);
  const Type type = loaded_type(first.placement.type);
  const Staggering place = set.space.place_of(first, where);
  check_same_device(*set.counters->grid, *first.grid, where);
  for (const ViewRef& leaf : field) {
    if (loaded_type(leaf->placement.type) != type)
      fail(where, "a deposit needs numbers of one type: take each member of {}", describe(first));
  }
  std::shared_ptr<Depositor>& kept = set.depositors[{place.shifted_axes, type, field.size()}];
  if (kept) return kept;
  std::shared_ptr<Depositor> made;
  set.allocate([&] { made = std::make_shared<Depositor>(set, place, type, field.size(), where); });
  return kept = std::move(made);
}

void add_to_field(std::span<const ViewRef> field, const Values& totals, Where where) {
  std::vector<Assignment> sums;
  for (std::size_t k = 0; k < field.size(); ++k)
    sums.push_back({field[k], (make_read(field[k]) + totals[k]).node()});
  assign(sums, where);
}

void deposit_stored(ParticleSet& set, const std::shared_ptr<Depositor>& depositor,
                    std::span<const ViewRef> field, const std::vector<ViewRef>& amounts,
                    Weights weights, Where where) {
  if (set.ranks == nullptr)
    return add_to_field(field, depositor->deposit(amounts, weights, field[0], where), where);
  const Type type = loaded_type(field[0]->placement.type);
  std::vector<ViewRef> added;
  for (const ViewRef& leaf : field)
    added.push_back(make_workspace(set.device, {type, size_of(type)}, leaf->shape.used()));
  const auto work = [=](ParticleSet& /*own*/) {
    std::vector<Assignment> stores;
    for (const ViewRef& leaf : added) stores.push_back({own_cells_to_write(leaf), {}});
    const Values totals = depositor->deposit(amounts, weights, stores[0].target, where);
    for (std::size_t k = 0; k < totals.size(); ++k) stores[k].value = totals[k].node();
    if (!totals.empty()) assign(stores, where);
  };
  set.locally(work, where, amounts, added);
  Values totals;
  for (const ViewRef& leaf : added) totals.emplace_back(make_read(leaf));
  add_to_field(field, totals, where);
}

}  // namespace
}  // namespace heddle::detail::particles

namespace heddle::detail {

void deposit_particles(ParticleSet& set, std::span<const ViewRef> field, ParticleValues amounts,
                       Weights weights, Where where) {
  using namespace particles;
  const auto depositor = depositor_for(set, field, where);
  const std::vector<Type> types(field.size(), loaded_type(field[0]->placement.type));
  deposit_stored(set, depositor, field, stored_values(set, types, amounts, where), weights, where);
}

void deposit_particles(ParticleSet& set, std::span<const ViewRef> field, const Nodes& amount,
                       Weights weights, Where where) {
  using namespace particles;
  const auto depositor = depositor_for(set, field, where);
  std::vector<ViewRef> scalars;
  for (const NodeRef& number : amount) {
    if (number->shaped != nullptr) {
      fail(where,
           "the amount is one value or a lambda of the particle, not {}: gather that in a lambda",
           describe(*number->shaped));
    }
    assign(scalars.emplace_back(make_scalar(set.device, number->type)), number, where);
  }
  deposit_stored(set, depositor, field, scalars, weights, where);
}

}  // namespace heddle::detail
