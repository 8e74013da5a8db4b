// Views of part of a field, or of a field repeated.
#include <algorithm>
#include <heddle/runtime/view_ref.hpp>

#include "elements/fail.hpp"
#include "elements/grid.hpp"

namespace heddle::detail {
namespace {

/// For each axis of a view, its coordinate in terms of a region's cell.
using Region = std::array<AxisMap, max_rank>;

ViewRef region_of(const View& view, const Shape& shape, const Region& region) {
  View part = view;
  part.shape = shape;
  part.staggering = {};
  for (AxisMap& map : part.placement.axes) {
    if (map.source < 0) continue;
    const AxisMap& inner = region[map.source];
    map = {inner.source, map.origin + map.step * inner.origin, map.step * inner.step};
  }
  return std::make_shared<const View>(std::move(part));
}

const View& with_axis(const ViewRef& view, int axis, Where where) {
  const View& field = live(view, where);
  if (axis < 0 || axis >= field.shape.rank) fail(where, "{} has no axis {}", describe(field), axis);
  return field;
}

ViewRef box_between(const ViewRef& view, const Coordinates& low, const Coordinates& high) {
  const auto rank = static_cast<std::size_t>(view->shape.rank);
  return box_view(view, std::span(low).first(rank), std::span(high).first(rank), {});
}

}  // namespace

ViewRef box_view(const ViewRef& view, Integers low, Integers high, Where where, Integers steps) {
  const View& field = live(view, where);
  Shape shape = field.shape;
  Region region;
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (low[axis] < 0 || low[axis] > high[axis] || high[axis] > field.shape[axis]) {
      fail(where, "the box from {} to {} does not lie inside {}", describe(low), describe(high),
           describe(field));
    }
    const std::int64_t step = steps.empty() ? 1 : steps[axis];
    if (step < 1) fail(where, "the steps of a view are 1 or more, unlike {}", describe(steps));
    shape.extents[axis] = ceil_div(high[axis] - low[axis], step);
    // A step beyond the field could overflow, and changes nothing.
    region[axis] = {axis, low[axis], std::min(step, std::max<std::int64_t>(field.shape[axis], 1))};
  }
  return region_of(field, shape, region);
}

ViewRef interior_view(const ViewRef& view, std::int64_t margin, Where where) {
  const View& field = live(view, where);
  Coordinates low{}, high{};
  for (int axis = 0; axis < field.shape.rank; ++axis) {
    if (margin < 0 || margin > field.shape[axis] / 2) {
      fail(where, "a margin of {} on each side does not fit inside {}", margin, describe(field));
    }
    low[axis] = margin;
    high[axis] = field.shape[axis] - margin;
  }
  return box_between(view, low, high);
}

ViewRef face_view(const ViewRef& view, int axis, Side side, std::int64_t depth, Where where) {
  const View& field = with_axis(view, axis, where);
  if (depth < 0 || depth > field.shape[axis]) {
    fail(where, "a face {} deep along axis {} does not fit inside {}", depth, axis,
         describe(field));
  }
  Coordinates low{}, high = field.shape.extents;
  if (side == Side::low) high[axis] = depth;
  if (side == Side::high) low[axis] = high[axis] - depth;
  return box_between(view, low, high);
}

ViewRef slice_view(const ViewRef& view, int axis, std::int64_t at, Where where) {
  const View& field = with_axis(view, axis, where);
  if (at < 0 || at >= field.shape[axis]) {
    fail(where, "the slice at {} along axis {} does not lie inside {}", at, axis, describe(field));
  }
  Shape shape;
  Region region;
  region[axis] = {-1, at, 0};
  for (int kept = 0; kept < field.shape.rank; ++kept) {
    if (kept == axis) continue;
    region[kept] = {shape.rank, 0, 1};
    shape.extents[shape.rank++] = field.shape[kept];
  }
  return region_of(field, shape, region);
}

ViewRef broadcast_view(const ViewRef& view, Integers extents, Integers axes, Where where) {
  const View& field = live(view, where);
  Shape shape{static_cast<int>(extents.size())};
  std::ranges::copy(extents, shape.extents.begin());
  std::int64_t cells = 1;
  for (const std::int64_t extent : extents) {
    if (extent < 0 || extent > max_field_bytes / cells) {
      fail(where, "nothing can be broadcast over {}", describe(shape));
    }
    cells *= std::max<std::int64_t>(extent, 1);
  }
  Region region;
  for (int axis = 0; axis < field.shape.rank; ++axis) {
    const std::int64_t along = axes[axis];
    if (along < 0 || along >= shape.rank || std::ranges::count(axes, along) > 1 ||
        extents[along] != field.shape[axis]) {
      fail(where, "{} does not match the axes {} of {}", describe(field), describe(axes),
           describe(shape));
    }
    region[axis] = {static_cast<int>(along), 0, 1};
  }
  return region_of(field, shape, region);
}

ViewRef neighbour_view(const ViewRef& view, Integers offsets) {
  View moved = live(view);
  moved.staggering = {};
  if (std::ranges::any_of(offsets, [](auto d) { return d < -max_offset || d > max_offset; })) {
    fail("the offset {} is too large: the limit is {} cells", describe(offsets), max_offset);
  }
  for (AxisMap& map : moved.placement.axes) {
    if (map.source >= 0) map.origin += offsets[map.source];
  }
  return std::make_shared<const View>(std::move(moved));
}

}  // namespace heddle::detail
