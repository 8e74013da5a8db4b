#include "runtime/particles/space.hpp"

#include <algorithm>
#include <cmath>

#include "elements/fail.hpp"

namespace heddle::detail::particles {

Space::Space(Staggering centres, Type type, Where where)
    : centres_(std::move(centres)), type_(type), cells_(shape_at(centres_)) {
  constexpr std::int64_t most_cells = 1 << 30;
  for (int a = 0; a < rank(); ++a) {
    if (axis(a).is_stretched())
      fail(where, "particles need equal cells, but axis {} of the Domain is stretched", a);
    if (cells_[a] > most_cells)
      fail(where, "particles take at most {} cells along an axis, not {}", most_cells, cells_[a]);
    const double furthest = std::max(std::abs(axis(a).low), std::abs(axis(a).high));
    if (furthest * algorithms::epsilon_of(type) > axis(a).spacing() ||
        is_out_of_range(type, Number(length(a))) ||
        is_out_of_range(type, Number(1 / axis(a).spacing()))) {
      fail(where,
           "a position in {} cannot tell apart the {} cells from {} to {}: use double, or other "
           "units and an origin inside the Domain",
           name_of(type), cells_[a], axis(a).low, axis(a).high);
    }
  }
}

double Space::blur(int a) const {
  return 8 * algorithms::epsilon_of(type_) * (std::abs(axis(a).low) + std::abs(axis(a).high));
}

Staggering Space::place_of(const View& field, Where where) const {
  if (!is_floating(field.placement.type))
    fail(where, "particles need a floating field, not one of {}", name_of(field.placement.type));
  if (!field.covers_grid())
    fail(where, "particles need a whole field or a component of one, not {}", describe(field));
  Staggering place{centres_.domain, field.staggering.shifted_axes};
  if (field.staggering && field.staggering != place)
    fail(where, "domains differ: {} does not lie in that of the particles", describe(field));
  if (field.shape != shape_at(place)) {
    fail(where, "shapes differ: {} is not on the {} cells of the particles' Domain",
         describe(field), describe(cells_));
  }
  return place;
}

bool Space::are_near(const Box& a, const Box& b, const Coordinates& reach) const {
  if (is_empty(a) || is_empty(b)) return false;
  for (int k = 0; k < rank(); ++k) {
    const std::int64_t beyond = a[k].end - 1 + reach[k] - b[k].begin;
    const std::int64_t within = axis(k).is_periodic ? floor_mod(beyond, cells_[k]) : beyond;
    if (within < 0 || within >= a[k].size() + b[k].size() + 2 * reach[k] - 1) return false;
  }
  return true;
}

Value Space::is_inside(int a, const Value& x) const {
  const Value low = Value(axis(a).low).as(type_), high = Value(axis(a).high).as(type_);
  return (low <= x) & (axis(a).is_periodic ? x < high : x <= high);
}

Value Space::wrapped(int a, const Value& x) const {
  if (!axis(a).is_periodic) return x;
  const Value turns = make_op(Op::floor, type_, ((x - axis(a).low) / length(a)).node());
  const Value back = x - rounded(turns * length(a));
  // Rounding may leave it a hair beyond either end, and the two are one place.
  return choose(is_inside(a, x), x, choose(is_inside(a, back), back, axis(a).low));
}

Value Space::in_parts(int a, const Value& x, std::int64_t parts) const {
  return rounded((x - axis(a).low) * (static_cast<double>(parts) / length(a)));
}

Value Space::part_of(int a, const Value& x, std::int64_t parts) const {
  return least(greatest(in_parts(a, x, parts).as(Type::i32), 0), parts - 1);
}

Value Space::is_in_cells(int a, const Value& x, const Value& begin, const Value& end) const {
  const Value place = in_parts(a, x, cells_[a]), last = Value(cells_[a] - 1).as(type_);
  const Value within = choose(place < last, place, last);
  return (begin.as(type_) <= within) & (within < end.as(type_));
}

Shares Space::shares(int a, const Value& x, bool on_faces, Weights weights, Type type) const {
  const Value cell = cell_of(a, x);
  const Value beyond = in_parts(a, x, cells_[a]) - cell.as(type_);
  const Value fraction = choose(beyond < 1, beyond, 1).as(type);
  const Value is_early = fraction < 0.5;
  if (weights == Weights::linear) {
    const Value high = on_faces ? fraction : choose(is_early, fraction + 0.5, fraction - 0.5);
    return {on_faces ? cell : cell - is_early.as(Type::i32), {1 - high, high}};
  }
  const Value off = on_faces ? choose(is_early, fraction, fraction - 1) : fraction - 0.5;
  const auto outer = [](const Value& side) { return rounded(0.5 * side * side); };
  return {on_faces ? cell - is_early.as(Type::i32) : cell - 1,
          {outer(0.5 - off), 0.75 - rounded(off * off), outer(0.5 + off)}};
}

}  // namespace heddle::detail::particles
