#include <heddle/algebra/interpolate.hpp>
#include <heddle/elements/maths.hpp>

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"
#include "runtime/algebra/term.hpp"

namespace heddle::detail {
namespace {

/// The two cells on either side of a point, along one axis.
struct Neighbours {
  std::array<Index, 2> cells;  // always within the field
  std::array<Expr<bool>, 2> inside;
  NodeRef fraction;
};

Neighbours neighbours_of(const NodeRef& coordinate, std::int64_t extent, BoundaryKind kind) {
  const auto fixed = [](std::int64_t value) { return constant<std::int64_t>(value); };
  const Index zero, one = fixed(1), last = fixed(extent - 1);
  const NodeRef whole = combine(Op::floor, coordinate);
  const Index low(Inside{}, make_convert(Type::i64, whole));
  Neighbours result{{}, {}, coordinate - whole};
  if (kind == BoundaryKind::periodic || kind == BoundaryKind::mirror) {
    const Index period = fixed(kind == BoundaryKind::mirror ? 2 * extent : extent);
    const Index rest = low % period;
    const Index first = select(rest < zero, rest + period, rest);
    result.cells = {first, select(first + one == period, zero, first + one)};
    if (kind == BoundaryKind::mirror) {
      for (Index& cell : result.cells) cell = heddle::min(cell, period - one - cell);
    }
  } else {
    const Index first = heddle::min(low, fixed(extent));  // so that the next cannot overflow
    for (const int side : {0, 1}) {
      const Index cell = side == 0 ? first : first + one;
      result.cells[side] = heddle::clamp(cell, zero, last);
      result.inside[side] = result.cells[side] == cell;
    }
  }
  return result;
}

/// Bit `axis` of `corner` says which neighbour it is along that axis.
NodeRef corner_value(const ViewRef& view, const std::vector<Neighbours>& axes, std::size_t corner,
                     const BoundaryRule& outside) {
  Nodes subscripts;
  NodeRef inside;
  for (const Neighbours& axis : axes) {
    subscripts.push_back(node_of(axis.cells[corner % 2]));
    const NodeRef here = node_of(axis.inside[corner % 2]);
    inside = inside ? combine(Op::bit_and, inside, here) : here;
    corner /= 2;
  }
  NodeRef value =
      current_scope() != 0 ? record_load(view, subscripts) : record_sound_load(view, subscripts);
  if (outside.kind != BoundaryKind::fixed) return value;
  return choose(inside, value,
                outside.value ? make_read(outside.value)
                              : make_host_number(view->placement.type, outside.number));
}

/// `fraction` is 1 for a coordinate just below 0. A value of weight 0 plays no part, even NaN.
NodeRef blend(const NodeRef& low, const NodeRef& high, const NodeRef& fraction) {
  const NodeRef zero = constant_like(fraction, 0), one = constant_like(fraction, 1);
  const NodeRef rise = high - low;
  // The first form keeps a uniform field exact, but cannot take an infinite cell or difference.
  const NodeRef between = choose(make_op(Op::isfinite, Type::boolean, rise), low + fraction * rise,
                                 (one - fraction) * low + fraction * high);
  return choose(is_equal(fraction, zero), low, choose(is_equal(fraction, one), high, between));
}

}  // namespace

Nodes interpolated(std::span<const ViewRef> views, const Leaves& point, const Boundary& outside) {
  const View& field = live(views.front(), point.where);
  const BoundaryRule& rule = Inside::handle(outside);
  if (rule.kind != BoundaryKind::periodic && rule.kind != BoundaryKind::mirror &&
      rule.kind != BoundaryKind::nearest && rule.kind != BoundaryKind::fixed) {
    fail(point.where, "interpolate needs a rule for outside: periodic, nearest, mirror or fixed");
  }
  if (rule.value && (rule.value->shape.rank != 0 ||
                     loaded_type(rule.value->placement.type) != point.nodes[0]->type)) {
    fail(point.where, "the value outside is a number or a Scalar of {}, not {}",
         name_of(point.nodes[0]->type), describe(*rule.value));
  }
  if (cell_count(views.front()) == 0) {
    fail(point.where, "{} has no cells to interpolate", describe(field));
  }
  std::vector<Neighbours> axes;
  for (int axis = 0; axis < field.shape.rank; ++axis) {
    axes.push_back(neighbours_of(point.nodes[axis], field.shape[axis], rule.kind));
  }
  Nodes result;
  for (const ViewRef& view : views) {
    Nodes values(std::size_t{1} << axes.size());
    for (std::size_t corner = 0; corner < values.size(); ++corner) {
      values[corner] = corner_value(view, axes, corner, rule);
    }
    for (const Neighbours& axis : axes) {
      for (std::size_t k = 0; k < values.size(); k += 2) {
        values[k / 2] = blend(values[k], values[k + 1], axis.fraction);
      }
      values.resize(values.size() / 2);
    }
    result.push_back(values.front());
  }
  return result;
}

}  // namespace heddle::detail
