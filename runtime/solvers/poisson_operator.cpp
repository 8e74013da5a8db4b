#include "runtime/solvers/poisson_operator.hpp"

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

ViewRef with_rules(ViewRef field, Callback<Boundary(int, Side)> rule_on, Where where) {
  for (int axis = 0; axis < field->shape.rank; ++axis) {
    for (const Side side : {Side::low, Side::high})
      install_rule(*field, axis, side, rule_on(axis, side), where);
  }
  return field;
}

}  // namespace

Lattice Lattice::moved(int axis, std::int64_t by) const {
  Lattice other = *this;
  other.origin[axis] += by;
  return other;
}

ViewRef Lattice::in(const ViewRef& field) const {
  View part = *field;
  part.shape = shape;
  for (AxisMap& map : part.placement.axes) {
    if (map.source < 0) continue;
    map.origin += map.step * origin[map.source];
    map.step *= steps[map.source];
  }
  return std::make_shared<const View>(std::move(part));
}

Value Lattice::read(const ViewRef& field) const {
  if (field->shape.rank == 0) return make_read(field);
  if (steps != Lattice{}.steps) return make_read(in(field));
  return make_shift(make_read(Lattice{shape}.in(field)), std::span(origin).first(shape.rank));
}

Value Lattice::place(const ViewRef& field, int axis) const {
  return Value(make_coordinate(in(field), axis)) * steps[axis] + origin[axis];
}

// The differences come first, so that their rounding is that of the fluxes and not that of `u`.
Value Operator::apply(const ViewRef& u, const Lattice& at) const {
  const Value here = at.read(u);
  Values terms;
  for (int axis = 0; axis < rank(); ++axis) {
    const Lattice next = at.moved(axis, 1);
    Value below = here - at.moved(axis, -1).read(u), above = next.read(u) - here;
    if (!faces.empty()) {
      below = at.read(faces[axis]) * below;
      above = next.read(faces[axis]) * above;
    }
    terms.push_back((above - below) * axes[axis].weight());
  }
  const Value outflow = combine(ReductionKind::sum, terms);
  return diagonal ? outflow - at.read(diagonal) * here : outflow;
}

Value Operator::centre() const {
  const Lattice at = cells();
  Value total = diagonal ? at.read(diagonal) : constant(0);
  for (int axis = 0; axis < rank(); ++axis) {
    const Axis& along = axes[axis];
    for (const Side side : {Side::low, Side::high}) {
      const bool is_low = side == Side::low;
      Value weight = constant(along.weight() * (along.cells == 1 ? along.drop(side) : 1));
      if (has_varying_faces() && along.cells > 1 && !along.wraps) {
        const Value is_at_wall = at.place(faces[axis], axis) == (is_low ? 0 : along.cells - 1);
        weight = choose(is_at_wall, constant(along.weight() * along.drop(side)), weight);
      }
      if (!faces.empty()) weight = weight * at.moved(axis, is_low ? 0 : 1).read(faces[axis]);
      total = total + weight;
    }
  }
  return total;
}

ViewRef Operator::make_correction(Where where) const {
  const auto rule_on = [&](int axis, Side side) { return axes[axis].rule(side); };
  return with_rules(workspace(device, type, cells().shape.used()), rule_on, where);
}

ViewRef Operator::make_continued(const Shape& shape, Where where) const {
  const auto rule_on = [&](int axis, Side) {
    return axes[axis].wraps ? Boundary::periodic() : Boundary::nearest();
  };
  return with_rules(workspace(device, type, shape.used()), rule_on, where);
}

}  // namespace heddle::detail::algorithms::poisson
