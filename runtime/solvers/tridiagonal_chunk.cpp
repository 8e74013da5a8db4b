#include "runtime/solvers/tridiagonal_chunk.hpp"

#include <limits>

namespace heddle::detail::algorithms::tridiagonal {
namespace {

Between either_of(const Value& condition, const Between& a, const Between& b) {
  return {choose(condition, a.constant, b.constant), choose(condition, a.by_before, b.by_before),
          choose(condition, a.by_after, b.by_after)};
}

/// The row with `before` put in for the unknown before it.
Row substituted(const Row& row, const Between& before) {
  return {row.lower * before.by_before, row.diagonal + row.lower * before.by_after, row.upper,
          row.right - row.lower * before.constant};
}

Between same_as_after(Type type) {
  return {Value(0).as(type), Value(0).as(type), Value(1).as(type)};
}

}  // namespace

Value Pivots::inverse(const Value& pivot) {
  are_sound_ = are_sound_ & ~(pivot == 0);
  return Value(1).as(pivot.type()) / pivot;
}

Value Pivots::checked(const Value& value) const {
  return required(value, are_sound_, Requirement::has_pivot);
}

Chunk::Chunk(const std::vector<Row>& rows, const std::optional<Value>& is_short, Pivots& pivots)
    : joint_(rows.back()) {
  for (std::size_t i = 0; i + 1 < rows.size(); ++i) {
    Row row = i == 0 ? rows[0] : substituted(rows[i], cells_.back());
    if (is_short && i + 2 == rows.size()) row.diagonal = choose(*is_short, 1, row.diagonal);
    cells_.push_back(isolated(row, pivots));
  }
  if (cells_.empty()) return;
  Between last = cells_.back();
  if (is_short) {
    cells_.back() = either_of(*is_short, same_as_after(last.constant.type()), last);
    last = either_of(*is_short, cells_[cells_.size() - 2], last);
  }
  joint_ = substituted(joint_, last);
}

Between Chunk::first() const {
  if (cells_.empty()) return same_as_after(joint_.right.type());
  Between next = cells_.back();
  for (std::size_t i = cells_.size() - 1; i-- > 0;) {
    const Between& cell = cells_[i];
    next = {cell.constant + cell.by_after * next.constant,
            cell.by_before + cell.by_after * next.by_before, cell.by_after * next.by_after};
  }
  return next;
}

Values Chunk::solution(const Value& joint_before, const Value& joint) const {
  Values values(cells_.size() + 1, joint);
  for (std::size_t i = cells_.size(); i-- > 0;)
    values[i] = cells_[i].at(joint_before, values[i + 1]);
  return values;
}

Row joined(const Row& joint, const Between& next_first) {
  return {joint.lower, joint.diagonal + joint.upper * next_first.by_before,
          joint.upper * next_first.by_after, joint.right - joint.upper * next_first.constant};
}

Between isolated(const Row& row, Pivots& pivots) {
  const Value inverse = pivots.inverse(row.diagonal);
  return {row.right * inverse, -row.lower * inverse, -row.upper * inverse};
}

Between widened(const Between& before, const Between& own, const Between& after, Pivots& pivots) {
  const Value inverse =
      pivots.inverse(1 - own.by_before * before.by_after - own.by_after * after.by_before);
  return {own.at(before.constant, after.constant) * inverse,
          own.by_before * before.by_before * inverse, own.by_after * after.by_after * inverse};
}

Value is_finite_as(Type stored, const Value& value) {
  constexpr double rounds_to_infinite_half = 65520;
  const double limit =
      stored == Type::f16 ? rounds_to_infinite_half : std::numeric_limits<double>::infinity();
  return magnitude(value) < limit;
}

Values checked_finite(Values values, Type stored) {
  Value are_finite = true;
  for (const Value& value : values) are_finite = are_finite & is_finite_as(stored, value);
  values.back() = required(values.back(), are_finite, Requirement::finite_solution);
  return values;
}

}  // namespace heddle::detail::algorithms::tridiagonal
