#include "runtime/transforms/work_field.hpp"

#include <algorithm>

#include "elements/recorder.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::transforms {
namespace {

struct Recorded {
  std::weak_ptr<Grid> grid;
  std::weak_ptr<int> lease;
  std::uint64_t recording = 0;
  Type type = Type::f32;
};

std::uint64_t open_recording(const ViewRef& any) { return make_read(any)->origin; }

}  // namespace

WorkField::WorkField(const Device& device, Type type, int parts, const Shape& shape) {
  const CellType cell{parts == 1 ? type : Type::u8, parts * size_of(type)};
  thread_local std::vector<Recorded> recorded;
  std::erase_if(recorded, [](const Recorded& each) { return each.grid.expired(); });
  const auto free = std::ranges::find_if(recorded, [&](const Recorded& each) {
    const GridRef grid = each.grid.lock();
    return grid && each.lease.expired() && each.type == type && grid->shape == shape &&
           grid->cell_bytes == cell.bytes && storage_of(*grid).device == Inside::handle(device) &&
           each.recording == open_recording(whole_view(grid, cell.type));
  });
  ViewRef cells;
  if (free != recorded.end()) {
    cells = whole_view(free->grid.lock(), cell.type);
    free->lease = lease_;
  } else {
    cells = make_workspace(device, cell, shape.used(), Layout::dense());
    if (is_recording_program())
      recorded.push_back({cells->grid, lease_, open_recording(cells), type});
  }
  for (std::int64_t k = 0; k < parts; ++k)
    parts_.push_back(parts == 1 ? cells : member_view(cells, type, k * size_of(type)));
}

}  // namespace heddle::detail::transforms
