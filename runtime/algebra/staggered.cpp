// A staggered difference is made of plain shifts, so that every pass treats it as a stencil written
// by hand. Its operand is copied with views of the new shape, which may overhang their grids.
#include <algorithm>
#include <heddle/algebra/staggered.hpp>
#include <unordered_map>

#include "runtime/algebra/axis_tables.hpp"
#include "runtime/algebra/stencil_terms.hpp"

namespace heddle::detail {
namespace {

constexpr int max_staggered_order = 16;

const View& placed_view(const NodeRef& value, const char* what, Where where) {
  if (value->shaped == nullptr) fail(where, "{} needs an expression with a field in it", what);
  if (!value->shaped->staggering) {
    fail(where, "{} needs a field that lives in a Domain, and {} has no place", what,
         describe(*value->shaped));
  }
  return *value->shaped;
}

/// A component may be a constant.
const NodeRef& first_with_shape(const Nodes& values) {
  const auto found = std::ranges::find_if(values, [](auto& each) { return each->shaped; });
  return found != values.end() ? *found : values.front();
}

const View& placed_view(const NodeRef& value, int axis, const char* what, Where where) {
  const View& view = placed_view(value, what, where);
  if (axis < 0 || axis >= view.shape.rank)
    fail(where, "{} has no axis {}", describe(*view.grid), axis);
  return view;
}

/// The same formula at the same coordinates, as an expression that lives at `place`.
NodeRef relabelled(const NodeRef& value, const Staggering& place) {
  const Shape shape = shape_at(place);
  std::unordered_map<const Node*, NodeRef> copies;
  const auto is_done = [&](const Node& node) {
    return node.shaped == nullptr || copies.contains(&node);
  };
  visit_operands_first(*value, is_done, [&](const Node& node) {
    auto copy = new_node(node.op, node.type, node.bits);
    copy->payload = node.payload;
    copy->origin = node.origin;
    copy->has_read = node.has_read;
    if (node.operands.empty()) {
      View view = **node.view();
      view.shape = shape;
      if (view.staggering) view.staggering = place;
      copy->payload = std::make_shared<const View>(std::move(view));
      copy->shaped = copy->view()->get();
    }
    for (const NodeRef& operand : node.operands)
      add_operand(*copy, operand->shaped == nullptr ? operand : copies.at(operand.get()));
    copies.emplace(&node, share(std::move(copy)));
  });
  return copies.at(value.get());
}

/// Takes a value half a cell along an axis.
class HalfStep {
 public:
  HalfStep(const NodeRef& value, int axis, AxisTable content, int order, Where where)
      : axis_(axis), content_(content), order_(order), where_(where) {
    Staggering place = value->shaped->staggering;
    place.shifted_axes ^= 1 << axis;
    moved_ = relabelled(value, place);
  }

  NodeRef result() const {
    // A centre lies midway between its faces.
    const bool is_midway = content_ == AxisTable::average && order_ == 2 && !on_faces();
    return cells().is_stretched() && !is_midway ? by_table() : by_numbers();
  }

 private:
  const AxisCells& cells() const { return axis_of(moved_->shaped->staggering, axis_); }
  bool on_faces() const { return moved_->shaped->staggering.is_on_faces(axis_); }
  /// The cell that has weight `k`.
  NodeRef cell(int k) const {
    return shifted_along(moved_, axis_, k - order_ / 2 + (on_faces() ? 0 : 1));
  }

  NodeRef by_numbers() const {
    const AxisCells even{cells().cells, cells().low, cells().high};
    const std::vector<double> weights = staggered_weights(even, 0, on_faces(), content_, order_);
    NodeRef sum;
    for (int k = order_ - 1; k >= order_ / 2; --k) {
      const NodeRef after = cell(k), before = cell(order_ - 1 - k);
      if (content_ == AxisTable::average) {
        accumulate(sum, with_weight(weights[k], before + after, where_));
      } else {
        add_difference(sum, with_weight(weights[k], after - before, where_));
      }
    }
    return sum;
  }

  /// From differences with one cell, so that rounded weights keep a uniform field so.
  NodeRef by_table() const {
    const std::vector<NodeRef> weights =
        table_reads(*moved_->shaped, moved_->type, axis_, content_, order_, where_);
    const int nearest = order_ / 2 - 1;
    const NodeRef base = cell(nearest);
    NodeRef sum;
    for (int k = 0; k < order_; ++k) {
      if (k != nearest) add_difference(sum, (cell(k) - base) * weights[k]);
    }
    if (content_ == AxisTable::average) add_difference(sum, base);
    return sum;
  }

  int axis_;
  AxisTable content_;
  int order_;
  Where where_;
  NodeRef moved_;
};

void check_staggered_order(int order, Where where) {
  if (order >= 2 && order <= max_staggered_order && order % 2 == 0) return;
  fail(where, "the order of a staggered difference or average is even, from 2 to {}; not {}",
       max_staggered_order, order);
}

Nodes half_steps(Nodes values, int axis, AxisTable content, int order, Where where) {
  const char* what = content == AxisTable::average ? "average()" : "difference()";
  check_staggered_order(order, where);
  placed_view(first_with_shape(values), what, where);
  for (NodeRef& value : values) {
    if (value->shaped != nullptr) {
      placed_view(value, axis, what, where);
      value = HalfStep(value, axis, content, order, where).result();
    } else if (content == AxisTable::difference) {
      value = constant_like(value, 0);
    }
  }
  return values;
}

NodeRef geometry_of(const Nodes& values, int axis, AxisTable content, const char* what,
                    Where where) {
  const NodeRef& value = first_with_shape(values);
  return table_reads(placed_view(value, axis, what, where), value->type, axis, content, 0,
                     where)[0];
}

}  // namespace

Nodes differences_along(const Nodes& values, int axis, int order, Where where) {
  return half_steps(values, axis, AxisTable::difference, order, where);
}

Nodes averages_along(const Nodes& values, int axis, int order, Where where) {
  return half_steps(values, axis, AxisTable::average, order, where);
}

Nodes averages_at(Nodes values, const Staggering& place, int order, Where where) {
  check_staggered_order(order, where);
  placed_view(first_with_shape(values), "average()", where);
  for (NodeRef& value : values) {
    if (value->shaped == nullptr) continue;
    const Staggering from = placed_view(value, "average()", where).staggering;
    if (Staggering{from.domain} != Staggering{place.domain}) {
      fail(where, "domains differ: {} cannot be averaged to a place in another Domain",
           describe(*value->shaped->grid));
    }
    for (int axis = 0; axis < value->shaped->shape.rank; ++axis) {
      if (from.is_on_faces(axis) != place.is_on_faces(axis))
        value = HalfStep(value, axis, AxisTable::average, order, where).result();
    }
  }
  return values;
}

NodeRef positions_of(const Nodes& values, int axis, Where where) {
  return geometry_of(values, axis, AxisTable::positions, "position()", where);
}

NodeRef widths_of(const Nodes& values, int axis, Where where) {
  return geometry_of(values, axis, AxisTable::widths, "cell_width()", where);
}

}  // namespace heddle::detail
