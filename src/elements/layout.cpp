#include "elements/layout.hpp"

namespace heddle::detail {
namespace {

constexpr std::int64_t widest_vector = 16;

std::int64_t row_pitch(const Shape& shape) {
  if (shape.rank == 0) return 1;
  if (shape.rank == 1) return round_up(shape[0], widest_vector);
  for (std::int64_t multiple = widest_vector; multiple > 1; multiple /= 2) {
    const std::int64_t pitch = round_up(shape[0], multiple);
    if (8 * (pitch - shape[0]) <= shape[0]) return pitch;
  }
  return shape[0];
}

}  // namespace

Layout default_layout(const Shape& shape) {
  Layout layout;
  layout.row_capacity = row_pitch(shape);
  layout.cells = 1;
  for (int axis = 0; axis < max_rank; ++axis) {
    layout.strides[axis] = layout.cells;
    layout.cells *= axis == 0 ? layout.row_capacity : shape[axis];
  }
  return layout;
}

}  // namespace heddle::detail
