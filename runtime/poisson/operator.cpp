#include "runtime/poisson/operator.hpp"

#include <algorithm>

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

Value Lattice::read_along(int axis, const ViewRef& table) const {
  View spread = *table;
  spread.shape = shape;
  spread.placement.axes[0] = {axis, origin[axis], steps[axis]};
  return make_read(std::make_shared<const View>(std::move(spread)));
}

Value Lattice::place(const ViewRef& field, int axis) const {
  return Value(make_coordinate(in(field), axis)) * steps[axis] + origin[axis];
}

std::int64_t Operator::cells_on_all_axes() const {
  std::int64_t total = 0;
  for (const Axis& axis : axes) total += axis.cells;
  return total;
}

bool Operator::is_stretched() const {
  return std::ranges::any_of(axes, [](const Axis& axis) { return axis.stretch != nullptr; });
}

Value Operator::factor_along(int axis) const {
  const Value weight = constant(axes[axis].weight());
  return faces.empty() ? weight : weight * make_read(faces[axis]);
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
    Value weight = constant(axes[axis].weight());
    if (const auto& stretch = axes[axis].stretch) {
      below = at.read_along(axis, stretch->inverse_gaps) * below;
      above = next.read_along(axis, stretch->inverse_gaps) * above;
      weight = weight * at.read_along(axis, stretch->inverse_widths);
    }
    terms.push_back((above - below) * weight);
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
      const Lattice face = at.moved(axis, is_low ? 0 : 1);
      if (!faces.empty()) weight = weight * face.read(faces[axis]);
      if (along.stretch) {
        weight = weight * face.read_along(axis, along.stretch->inverse_gaps) *
                 at.read_along(axis, along.stretch->inverse_widths);
      }
      total = total + weight;
    }
  }
  return total;
}

Value Operator::times_volume(const Value& value) const {
  Value product = value;
  for (int axis = 0; axis < rank(); ++axis) {
    if (axes[axis].stretch)
      product = product * cells().read_along(axis, axes[axis].stretch->width_table);
  }
  return product;
}

Operator Operator::on_equal_cells(Where where) const {
  if (!is_stretched()) return *this;
  Operator even{device, type, axes};
  const Lattice all{faces_along(axes)};
  std::vector<Assignment> assignments;
  for (int across = 0; across < rank(); ++across) {
    even.axes[across].stretch = nullptr;
    Value k = faces.empty() ? constant(1) : all.read(faces[across]);
    for (int axis = 0; axis < rank(); ++axis) {
      if (const auto& stretch = axes[axis].stretch)
        k = k * all.read_along(axis, axis == across ? stretch->inverse_gaps : stretch->width_table);
    }
    assignments.push_back({even.faces.emplace_back(make_continued(all.shape, where)), k.node()});
  }
  if (diagonal) {
    even.diagonal = make_continued(cells().shape, where);
    assignments.push_back({even.diagonal, times_volume(make_read(diagonal)).node()});
  }
  assign(assignments, where);
  return even;
}

Operator Operator::on_one_cell() const {
  Operator whole = *this;
  for (Axis& axis : whole.axes) {
    while (axis.cells > 1) axis = axis.halved();
  }
  return whole;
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
