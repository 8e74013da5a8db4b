// Moves cells between dense host memory and a view.
#include <heddle/runtime/view_ref.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/storage.hpp"

namespace heddle::detail {
namespace {

/// More pieces than this cost more than a kernel that gathers them.
constexpr std::int64_t max_pieces = 8;

/// The view as a few runs of evenly spaced rows, in the host's order; or none if it is not that.
std::vector<Rows> rows_of(const View& view) {
  const Grid& grid = *view.grid;
  std::int64_t offset = grid.layout.offset * grid.cell_bytes + view.placement.byte_offset;
  Coordinates strides{};
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    const std::int64_t stride = grid.layout.strides[axis] * grid.cell_bytes;
    offset += map.origin * stride;
    if (map.source >= 0) strides[map.source] += map.step * stride;
  }
  Rows first{offset, view.element_bytes(), 1, 0};
  int axis = 0;
  const auto merges = [&](std::int64_t stride) {
    return axis < max_rank && (view.shape[axis] == 1 || strides[axis] == stride);
  };
  for (; merges(first.length); ++axis) first.length *= view.shape[axis];
  if (axis == max_rank) return {first};
  first.pitch = strides[axis];
  // Drivers copy row by row, which is slow for single elements.
  if (first.length == view.element_bytes() ||
      first.offset % std::max<std::int64_t>(first.pitch, 1) + first.length > first.pitch) {
    return {};
  }
  for (; merges(first.pitch * first.rows); ++axis) first.rows *= view.shape[axis];

  std::vector<Rows> pieces{first};
  for (; axis < max_rank; ++axis) {
    const std::vector<Rows> layer = std::exchange(pieces, {});
    if (std::ssize(layer) * view.shape[axis] > max_pieces) return {};
    for (std::int64_t i = 0; i < view.shape[axis]; ++i) {
      for (Rows piece : layer) {
        piece.offset += i * strides[axis];
        pieces.push_back(piece);
      }
    }
  }
  return pieces;
}

ViewRef dense_workspace(const ViewRef& view) {
  return make_workspace(device_of(view), {view->placement.type, view->element_bytes()},
                        view->shape.used());
}

void copy_cells(const ViewRef& from, const ViewRef& to, Where where) {
  const std::vector<ViewRef> sources = words_of(from), targets = words_of(to);
  std::vector<Assignment> copies;
  for (std::size_t word = 0; word < sources.size(); ++word) {
    copies.push_back({targets[word], make_read(sources[word])});
  }
  assign(copies, where);
}

/// Queues the write. `keep` is the host memory's owner, if the caller will not wait.
void queue_write(const ViewRef& view, const void* cells, const std::shared_ptr<const void>& keep,
                 Where where) {
  const std::vector<Rows> pieces = rows_of(*view);
  if (pieces.empty()) {
    const ViewRef dense = dense_workspace(view);
    queue_write(dense, cells, keep, where);
    try {
      return copy_cells(dense, view, where);
    } catch (const Error&) {
      storage_of(*view->grid).device->wait();
      throw;
    }
  }
  Storage& storage = storage_of(*view->grid);
  const auto guard = storage.device->lock();
  if (keep) storage.device->keep_while_queued(keep);
  const auto* next = static_cast<const std::byte*>(cells);
  for (const Rows& rows : pieces) {
    storage.device->backend().write(*storage.buffer, rows, next);
    next += rows.length * rows.rows;
  }
  storage.device->count_queued();
  mark_changed(*view->grid);
}

/// Returns whether there is anything to write.
bool check_write(const ViewRef& view, std::int64_t count, Where where) {
  require_not_recording("write()", where);
  if (count != live(view, where).shape.cells()) {
    fail(where, "write() was given {} values, but {} has {} cells", count, describe(*view),
         view->shape.cells());
  }
  return count > 0;
}

}  // namespace

void read_cells(const ViewRef& view, void* cells, Where where) {
  require_not_recording(live(view, where).shape.rank == 0 ? "get()" : "read()", where);
  if (view->shape.cells() == 0) return;
  const std::vector<Rows> pieces = rows_of(*view);
  if (pieces.empty()) {
    const ViewRef dense = dense_workspace(view);
    copy_cells(view, dense, where);
    return read_cells(dense, cells, where);
  }
  Storage& storage = storage_of(*view->grid);
  auto guard = storage.device->lock();
  auto* next = static_cast<std::byte*>(cells);
  for (const Rows& rows : pieces) {
    storage.device->backend().read(*storage.buffer, rows, next);
    next += rows.length * rows.rows;
  }
  guard.unlock();
  storage.device->wait();
}

void write_cells(const ViewRef& view, const void* cells, std::int64_t count, Where where) {
  if (!check_write(view, count, where)) return;
  queue_write(view, cells, nullptr, where);
  storage_of(*view->grid).device->wait();
}

void write_cells_async(const ViewRef& view, std::shared_ptr<const void> cells, std::int64_t count,
                       Where where) {
  if (check_write(view, count, where)) queue_write(view, cells.get(), cells, where);
}

}  // namespace heddle::detail
