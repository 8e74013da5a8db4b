// Each real transform is a reordering (Makhoul, 1980), a Fourier transform, and a sum of opposite
// waves. That is linear over complex numbers, so two real lines go through it as one. It is also
// orthonormal, so its transpose undoes it.
#include "runtime/poisson/fast_transforms.hpp"

#include <algorithm>
#include <cmath>
#include <heddle/runtime/for_each.hpp>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/poisson/batch.hpp"
#include "runtime/poisson/recurrences.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

/// `exp(-i pi half_turns)`.
Phasor clockwise(const Value& half_turns) {
  return {make_op(Op::cospi, half_turns.type(), half_turns.node()),
          -Value(make_op(Op::sinpi, half_turns.type(), half_turns.node()))};
}

/// Otherwise it is computed at its first use, and what it is made of stays in registers until then.
Phasor computed_here(const Phasor& value) {
  return {Variable(value.re).get(), Variable(value.im).get()};
}

}  // namespace

/// One item's work on two lines along an axis.
class FastTransforms::Pass {
 public:
  Pass(const FastTransforms& solve, const Waves& waves, const Value& group, const Value& item)
      : waves_(waves),
        n_(waves.plan.length),
        share_(waves.plan, solve.op_.type, item, solve.where_) {
    Shape across = solve.work_->shape;
    across.extents[waves.axis] = 1;
    const bool is_whole = across.cells() % (2 * waves.plan.lines) == 0;
    for (const int part : {0, 1}) {
      const Value line = (group * waves.plan.lines + share_.line()) * 2 + part;
      cells_.push_back(cell_at(is_whole ? line : least(line, across.cells() - 1), across.used()));
      if (!is_whole) exists_.push_back(line < across.cells());
    }
    if (!is_whole || across[0] % 2 != 0) return;
    // Spelt so, the two lines' cells are seen to fill a vector.
    across.extents[0] /= 2;
    cells_[0] = cells_[1] = cell_at(group * waves.plan.lines + share_.line(), across.used());
    for (const int part : {0, 1}) cells_[part][0] = cells_[part][0] * 2 + part;
  }

  Phasors load_waves(const Memory& source) const { return load(source, own_places()); }
  void store_waves(const Memory& target, const Phasors& values) const {
    store(target, values, own_places());
  }

  // Along x, items reach memory in its own order, and reorder among themselves.
  Phasors load_cells(const Memory& source) const {
    if (!reorders_locally()) return load(source, reordered_places());
    return exchange(load(source, own_places()), own_places(), reordered_places());
  }
  void store_cells(const Memory& target, Phasors values, const ViewRef& is_wanted) const {
    if (reorders_locally()) values = exchange(values, reordered_places(), own_places());
    const auto write = [&] {
      store(target, values, reorders_locally() ? own_places() : reordered_places());
    };
    if (!is_wanted) return write();
    when(make_read(is_wanted), write);
  }

  Phasors forward(const Phasors& cells) const {
    Phasors values = share_.transformed(signed_and_turned(cells), waves_.roots);
    const Phasors opposite = exchange(values, own_places(), opposite_places());
    for (std::int64_t k = 0; k < std::ssize(values); ++k) {
      const Phasor turn = waves_.after[share_.place(k)];
      const Phasor sum = values[k] + opposite[k], difference = values[k] - opposite[k];
      values[k] = computed_here(
          {turn.re * sum.re - turn.im * difference.im, turn.re * sum.im + turn.im * difference.re});
    }
    return values;
  }

  Phasors backward(Phasors values) const {
    Phasors sent;
    for (std::int64_t k = 0; k < std::ssize(values); ++k) {
      const Phasor turn = waves_.after[share_.place(k)];
      sent.push_back(values[k] * turn.conjugate());
      values[k] = values[k] * turn;
    }
    const Phasors opposite = exchange(sent, own_places(), opposite_places());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = values[k] + opposite[k];
    return signed_and_turned(share_.transformed(values, waves_.roots));
  }

 private:
  bool reorders_locally() const { return waves_.axis == 0 && !waves_.wraps; }
  Value is_even_cell(const Value& place) const { return place < (n_ + 1) / 2; }

  Values own_places() const {
    Values places;
    for (std::int64_t k = 0; k < waves_.plan.held; ++k) places.push_back(share_.place(k));
    return places;
  }
  /// The even cells, and then the odd ones backwards.
  Values reordered_places() const {
    Values places = own_places();
    if (waves_.wraps) return places;
    for (Value& place : places)
      place = choose(is_even_cell(place), place * 2, 2 * n_ - 1 - place * 2);
    return places;
  }
  Values opposite_places() const {
    Values places = own_places();
    for (Value& place : places)
      place = waves_.is_mixed ? n_ - 1 - place : choose(place == 0, place, n_ - place);
    return places;
  }

  Phasors exchange(const Phasors& values, const Values& to, const Values& from) const {
    return share_.exchange(
        values, [&](std::int64_t k) { return to[k]; }, [&](std::int64_t k) { return from[k]; });
  }

  Phasors signed_and_turned(Phasors values) const {
    for (std::int64_t k = 0; k < std::ssize(values); ++k) {
      Phasor& value = values[k];
      if (waves_.alternates != waves_.is_mixed) {
        const Value keeps = is_even_cell(share_.place(k));
        value = {choose(keeps, value.re, -value.re), choose(keeps, value.im, -value.im)};
      }
      if (waves_.is_mixed) value = value * waves_.before[share_.place(k)];
    }
    return values;
  }

  Values cell(int part, const Value& place) const {
    Values all = cells_[part];
    all[waves_.axis] = place;
    return all;
  }
  /// In place of a line that does not exist it takes the last, which is of the same group.
  Phasors load(const Memory& source, const Values& places) const {
    Phasors values;
    for (const Value& place : places)
      values.push_back({source.load(cell(0, place)), source.load(cell(1, place))});
    return values;
  }
  void store(const Memory& target, const Phasors& values, const Values& places) const {
    const auto write = [&](std::initializer_list<int> parts) {
      for (std::size_t k = 0; k < values.size(); ++k) {
        for (const int part : parts)
          target.store(cell(part, places[k]), part == 0 ? values[k].re : values[k].im);
      }
    };
    if (exists_.empty()) return write({0, 1});
    for (const int part : {0, 1}) when(exists_[part], [&] { write({part}); });
  }

  const Waves& waves_;
  std::int64_t n_;
  LineShare share_;
  // For each of the two lines.
  std::vector<Values> cells_;
  Values exists_;  // unless all do
};

bool FastTransforms::suits(const Operator& op) {
  if (!op.is_uniform() || op.cells().shape.cells() == op.axes.back().cells) return false;
  if (state_of(op.device).ranks || !prefers_tiles(op.device)) return false;
  const auto has_waves = [](double wall) { return wall == 0 || wall == no_wall; };
  for (int axis = 0; axis + 1 < op.rank(); ++axis) {
    const Axis& along = op.axes[axis];
    if (along.cells > 1 && !(std::ranges::all_of(along.walls, has_waves) &&
                             LinePlan::of(along.cells, axis == 0, op.type, op.device))) {
      return false;
    }
  }
  return ChunkPlan::of(op).has_value();
}

FastTransforms::FastTransforms(const Operator& op, Where where) : Inverse(op, where) {
  for (int axis = 0; axis + 1 < op.rank(); ++axis) {
    const Axis& along = op.axes[axis];
    if (along.cells == 1) continue;
    const LinePlan plan = *LinePlan::of(along.cells, axis == 0, op.type, op.device);
    fill_tables(axes_.emplace_back(
        Waves{axis, plan, along.wraps, along.walls[0] == 0, along.walls[0] != along.walls[1]}));
  }
}

void FastTransforms::fill_tables(Waves& waves) const {
  std::vector<Assignment> assignments;
  const auto make_table = [&] { return workspace(op_.device, op_.type, waves.plan.length); };
  const auto table_of = [&](const Phasor& value) {
    PhasorTable table{make_table(), make_table()};
    assignments.push_back({table.re, value.re.node()});
    assignments.push_back({table.im, value.im.node()});
    return table;
  };
  waves.eigenvalues = make_table();
  const auto n = static_cast<double>(waves.plan.length);
  const Value k = Value(make_coordinate(waves.eigenvalues, 0)).as(op_.type);
  // Half the angle from one cell to the next. Near 0 its sine must be good to the last digits.
  const Value wave = waves.is_mixed ? k + 0.5 : k;
  const Value half_step =
      waves.wraps ? least(k, n - k) / n : (waves.alternates ? n - wave : wave) / (2 * n);
  const Value sine = clockwise(half_step).im;
  assignments.push_back(
      {waves.eigenvalues, (op_.factor_along(waves.axis) * 4 * sine * sine).node()});

  waves.roots = table_of(clockwise(k * 2 / n));
  if (waves.is_mixed) waves.before = table_of(clockwise(k / n));
  const Phasor turn = clockwise(waves.wraps ? op_.constant(0.25) : wave / (2 * n));
  Value scale = op_.constant(1 / std::sqrt(2 * n));
  if (!waves.wraps) scale = choose(wave == 0, op_.constant(0.5 / std::sqrt(n)), scale);
  waves.after = table_of({turn.re * scale, turn.im * scale});
  assign(assignments, where_);
}

Value FastTransforms::leak_of(const Values& wave) const {
  Value leak = op_.diagonal ? make_read(op_.diagonal) : op_.constant(0);
  for (int axis = 0; axis + 1 < op_.rank(); ++axis) {
    if (const Axis& flat = op_.axes[axis]; flat.cells == 1)
      leak = leak + op_.factor_along(axis) * (flat.drop(Side::low) + flat.drop(Side::high));
  }
  for (const Waves& waves : axes_) leak = leak + Memory(waves.eigenvalues)[wave[waves.axis]];
  return leak;
}

/// Only the line of the uniform waves can be singular.
void FastTransforms::remove_free_mean() const {
  if (!std::ranges::all_of(op_.axes, &Axis::is_closed)) return;
  Lattice first{Shape{op_.rank()}};
  const std::int64_t cells = first.shape.extents[op_.rank() - 1] = op_.axes.back().cells;
  const ViewRef line = first.in(work_);
  Batch batch(op_.device, where_);
  Figure total;
  batch.sum(total, make_read(line));
  batch.submit();
  Value mean = total() / cells;
  if (op_.diagonal) mean = choose(Value(0) < make_read(op_.diagonal), 0, mean);
  assign(line, (make_read(line) - mean).node(), where_);
}

void FastTransforms::run(const ViewRef& target, const ViewRef& source,
                         const ViewRef& is_wanted) const {
  const auto along = [&](const Waves& waves, Callback<void(const Pass&)> body) {
    const std::int64_t lines = work_->shape.cells() / waves.plan.length;
    for_each_group(
        ceil_div(lines, 2 * waves.plan.lines), waves.plan.items(),
        [&](const Value& group, const Value& item) { body(Pass(*this, waves, group, item)); },
        where_);
  };
  for (const Waves& waves : axes_) {
    const Memory from = &waves == &axes_.front() ? source : work_;
    along(waves,
          [&](const Pass& pass) { pass.store_waves(work_, pass.forward(pass.load_cells(from))); });
  }
  remove_free_mean();
  solve_lines(
      op_, work_, [&](const Values& wave) { return leak_of(wave); }, where_);
  remove_free_mean();
  for (std::size_t k = axes_.size(); k-- > 0;) {
    along(axes_[k], [&](const Pass& pass) {
      pass.store_cells(k == 0 ? target : work_, pass.backward(pass.load_waves(work_)),
                       k == 0 ? is_wanted : nullptr);
    });
  }
}

}  // namespace heddle::detail::algorithms::poisson
