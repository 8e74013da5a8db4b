#include "runtime/solvers/tridiagonal_walk.hpp"

#include <algorithm>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/launch_shape.hpp"

namespace heddle::detail::algorithms::tridiagonal {
namespace {

/// One work-item, which takes a band of neighbouring lines in step.
class Walker {
 public:
  struct Band {
    int across = 0;  // the axis along which its lines lie side by side
    std::int64_t width = 1;
  };

  Walker(const Lines& lines, const Band& band, Values first_line)
      : lines_(lines), band_(band), first_line_(std::move(first_line)) {}

  /// Leaves each cell as a constant plus a factor times the next.
  void eliminate(const Memory& constants, const Memory& factors) const {
    const Variable zero_pivots(Value(0).as(Type::u32));
    const auto step = [&](const Value& place, bool is_first, bool is_last) {
      for_each_line(place, [&](const Values& cell, const Value& lane) {
        Row row = row_at(cell);
        if (is_first) row = lines_.end_row(Side::low, row, cell);
        if (is_last) row = lines_.end_row(Side::high, row, cell);
        if (!is_first) {
          row.diagonal = row.diagonal + row.lower * factor_[lane];
          row.right = row.right - row.lower * constant_[lane];
        }
        Pivots pivot;
        const Between own = isolated(row, pivot);
        zero_pivots.set(zero_pivots.get() | (~pivot.are_sound()).as(Type::u32));
        constant_.store({lane}, own.constant);
        factor_.store({lane}, own.by_after);
        constants.store(cell, own.constant);
        factors.store(cell, own.by_after);
      });
    };
    step(0, true, last_ == 0);
    if (last_ > 1) loop(1, last_, 1, [&](const Value& place) { step(place, false, false); });
    if (last_ > 0) step(last_, false, true);
    const Pivots all(lines_.may_be_regular & (zero_pivots.get() == 0));
    zero_pivots.set(all.checked(zero_pivots.get()));
  }

  void substitute_back(const Memory& constants, const Memory& factors) const {
    const Variable overflows(Value(0).as(Type::u32));
    // The last factor is 0, so whatever finite value stands for the cell beyond does no harm.
    loop(last_ + 1, [&](const Value& done) {
      for_each_line(last_ - done, [&](const Values& cell, const Value& lane) {
        const Value x = constants.load(cell) + factors.load(cell) * constant_[lane];
        overflows.set(overflows.get() |
                      (~is_finite_as(lines_.result->placement.type, x)).as(Type::u32));
        constant_.store({lane}, x);
        Memory(lines_.result).store(cell, x);
      });
    });
    overflows.set(required(overflows.get(), overflows.get() == 0, Requirement::finite_solution));
  }

 private:
  Row row_at(const Values& cell) const {
    const auto& [lower, diagonal, upper, right] = lines_.columns;
    return {lower.at(cell), diagonal.at(cell), upper.at(cell), right.at(cell)};
  }

  void for_each_line(const Value& place, Callback<void(const Values&, const Value&)> body) const {
    Values cell = first_line_;
    cell[lines_.axis] = place;
    if (band_.width == 1) return body(cell, 0);
    const Value first = cell[band_.across] * band_.width;
    loop(least(lines_.result->shape[band_.across] - first, band_.width), [&](const Value& lane) {
      cell[band_.across] = first + lane;
      body(cell, lane);
    });
  }

  Memory for_each_lane() const {
    return declare_scratch(ScratchKind::private_array, loaded_type(lines_.result->placement.type),
                           band_.width, lines_.where);
  }

  const Lines& lines_;
  const Band& band_;
  Values first_line_;  // which counts bands along `across`
  std::int64_t last_ = lines_.result->shape[lines_.axis] - 1;
  Memory constant_ = for_each_lane(), factor_ = for_each_lane();  // of the latest cell
};

Walker::Band band_for(const Lines& lines) {
  // Along x the lines of a band only hide the wait for each other's divisions.
  constexpr std::int64_t interleaved_rows = 4, narrowest = 16, widest = 512;
  const Shape& shape = lines.result->shape;
  if (lines.axis == 0) return {1, std::min(shape[1], interleaved_rows)};
  const std::int64_t for_each_core =
      shape.cells() / shape[lines.axis] / compute_units(device_of(lines.result));
  return {0, std::min(shape[0], std::clamp(round_up(for_each_core, narrowest), narrowest, widest))};
}

}  // namespace

bool suits_walking(const Lines& lines) {
  constexpr std::int64_t many_lines = 16, few_cells = 1 << 16;
  const Shape& shape = lines.result->shape;
  return lines.end_row && !prefers_tiles(device_of(lines.result)) &&
         (shape.cells() / shape[lines.axis] >= many_lines || shape.cells() <= few_cells);
}

void walk_lines(const Lines& lines) {
  const Type stored = lines.result->placement.type;
  const auto new_field = [&] {
    return workspace(device_of(lines.result), loaded_type(stored), lines.result->shape.used());
  };
  const Memory factors = new_field(), constants = stored == Type::f16 ? new_field() : lines.result;
  const Walker::Band band = band_for(lines);
  Shape bands = lines.result->shape;
  bands.extents[lines.axis] = 1;
  bands.extents[band.across] = ceil_div(bands[band.across], band.width);
  const auto walk = [&](const Values& first_line) {
    const Walker walker(lines, band, first_line);
    walker.eliminate(constants, factors);
    walker.substitute_back(constants, factors);
  };
  for_each_cell(bands, walk, lines.where);
}

}  // namespace heddle::detail::algorithms::tridiagonal
