#include "runtime/io/runs.hpp"

namespace heddle::detail {

RunsOfBox::RunsOfBox(const Dimensions& extents, const CellForm& form, const Box& box) : box_(box) {
  strides_[0] = cell_bytes(form);
  run_bytes_ = strides_[0] * box[0].size();
  for (int axis = 1; axis < max_rank; ++axis) {
    strides_[axis] = strides_[axis - 1] * (axis <= std::ssize(extents) ? extents[axis - 1] : 1);
    if (joined_axes_ < axis || run_bytes_ < strides_[axis]) continue;
    run_bytes_ *= box[axis].size();
    ++joined_axes_;
  }
}

void RunsOfBox::take(std::string_view cells, VisitRun visit) {
  while (!cells.empty()) {
    const std::int64_t within = taken_ % run_bytes_;
    std::int64_t offset = within, run = taken_ / run_bytes_;
    for (int axis = 0; axis < max_rank; ++axis) {
      offset += box_[axis].begin * strides_[axis];
      if (axis < joined_axes_) continue;
      offset += run % box_[axis].size() * strides_[axis];
      run /= box_[axis].size();
    }
    const std::string_view bytes = cells.substr(0, run_bytes_ - within);
    visit(offset, bytes);
    taken_ += std::ssize(bytes);
    cells.remove_prefix(bytes.size());
  }
}

}  // namespace heddle::detail
