// `divergence(k * gradient(u)) - diagonal * u` on one grid.
#pragma once

#include "runtime/algorithms/value.hpp"
#include "runtime/poisson/axes.hpp"

namespace heddle::detail::algorithms::poisson {

/// Evenly spaced cells of a field. Those beyond it meet its rules.
struct Lattice {
  Shape shape;
  Coordinates origin{};
  Coordinates steps{1, 1, 1, 1};

  Lattice moved(int axis, std::int64_t by) const;
  ViewRef in(const ViewRef& field) const;
  /// Of a Scalar, that is its value.
  Value read(const ViewRef& field) const;
  /// Of a table with a value for each place along that axis.
  Value read_along(int axis, const ViewRef& table) const;
  /// The field's own coordinate at each cell.
  Value place(const ViewRef& field, int axis) const;
};

struct Operator {
  Device device;
  Type type;
  Axes axes;
  /// `k` on the faces across each axis, all in fields or all in Scalars. With none it is 1.
  std::vector<ViewRef> faces = {};
  /// A field, a Scalar or null.
  ViewRef diagonal = {};

  int rank() const { return static_cast<int>(axes.size()); }
  Lattice cells() const { return {cells_along(axes)}; }
  std::int64_t cells_on_all_axes() const;
  bool has_varying_faces() const { return !faces.empty() && faces[0]->shape.rank > 0; }
  bool has_varying_diagonal() const { return diagonal && diagonal->shape.rank > 0; }
  bool is_stretched() const;
  /// Whether it is a sum of operators along one axis each.
  bool is_separable() const { return !has_varying_faces() && !has_varying_diagonal(); }
  bool is_uniform() const { return is_separable() && !is_stretched(); }
  /// Of a separable one: `k` across that axis, over the square of the spacing.
  Value factor_along(int axis) const;

  Value constant(double number) const { return Value(number).as(type); }
  Value apply(const ViewRef& u, const Lattice& at) const;
  Value apply(const ViewRef& u) const { return apply(u, cells()); }
  /// Minus the weight of each cell itself, or near enough for a smoother. It is exact on one cell.
  Value centre() const;

  /// Each cell's value times its volume, in units of the mean.
  Value times_volume(const Value& value) const;
  /// The symmetric operator that gives those products. It submits the statements that fill it.
  Operator on_equal_cells(Where where) const;
  /// Of a separable one, or one that has one cell already.
  Operator on_one_cell() const;

  /// A workspace of cells, with the rules of a correction.
  ViewRef make_correction(Where where) const;
  /// A workspace whose values go on beyond its ends: around, or unchanged.
  ViewRef make_continued(const Shape& shape, Where where) const;
};

inline Value square_root(const Value& value) {
  return make_op(Op::sqrt, value.type(), value.node());
}
inline Value fused(const Value& a, const Value& b, const Value& c) {
  return make_op(Op::fma, a.type(), a.node(), b.node(), c.node());
}

/// 0 unless the divisor is positive.
inline Value ratio(const Value& above, const Value& below) {
  return choose(Value(0) < below, above / below, 0);
}

}  // namespace heddle::detail::algorithms::poisson
