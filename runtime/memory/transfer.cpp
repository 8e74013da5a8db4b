// Moves cells between dense host memory and a view.
#include "runtime/memory/transfer.hpp"

#include <cstring>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/distributed/host_transfers.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/held_walls.hpp"
#include "runtime/memory/host_block.hpp"
#include "runtime/memory/rows.hpp"

namespace heddle::detail {
namespace {

ViewRef dense_workspace(const ViewRef& view) {
  const LocalFields local_fields;
  return make_workspace(device_of(view), {view->placement.type, view->element_bytes()},
                        view->shape.used(), Layout::dense());
}

/// An FPGA's DMA needs 64 bytes (Intel) or 4096 (AMD), so other memory goes through whole pages.
bool needs_staging(const ViewRef& view, const void* host) {
  return storage_of(*view->grid).device->info().kind == DeviceKind::fpga &&
         reinterpret_cast<std::uintptr_t>(host) % 4096 != 0;
}

void transfer_block(const ViewRef& view, const HostRef& handle, Queue direction, Where where) {
  HostBlock& block = live_block(handle);
  const bool fills_block = direction == Queue::download;
  check_count(view, block.count, fills_block ? "read_async()" : "write_async()", where);
  if (block.count == 0) return;
  if (is_distributed(*view->grid)) {
    for (const MarkerRef& marker : block.predecessors(fills_block)) marker->wait();
    return fills_block ? read_distributed(view, block.memory.get(), where)
                       : write_distributed(view, block.memory.get(), where);
  }
  // A queue can wait only for its own device. The host waits for the rest.
  std::vector<MarkerRef> after;
  for (MarkerRef& marker : block.predecessors(fills_block)) {
    if (marker->belongs_to(storage_of(*view->grid).device->backend())) {
      after.push_back(std::move(marker));
    } else {
      marker->wait();
    }
  }
  block.record(
      queue_transfer(view, {direction, {}, block.memory.get(), block.memory, after, handle}, where),
      fills_block);
}

}  // namespace

void copy_cells(const ViewRef& from, const ViewRef& to, Where where) {
  assign(plain_copy(from, to), where);
}

MarkerRef queue_transfer(const ViewRef& view, Transfer transfer, Where where) {
  const bool writes = transfer.direction == Queue::upload;
  const std::vector<Rows> pieces = rows_to_transfer(*view);
  if (pieces.empty()) {
    const ViewRef dense = dense_workspace(view);
    if (!writes) copy_cells(view, dense, where);
    MarkerRef end = queue_transfer(dense, transfer, where);
    try {
      if (writes) copy_cells(dense, view, where);
    } catch (const Error&) {
      end->wait();
      throw;
    }
    return end;
  }
  transfer.pieces = pieces;
  if (writes && needs_staging(view, transfer.host)) {
    const std::int64_t bytes = view->shape.cells() * view->element_bytes();
    const std::shared_ptr<void> pages = allocate_pages(bytes);
    transfer.host = std::memcpy(pages.get(), transfer.host, bytes);
    transfer.owner = pages;
    transfer.user = {};
  }
  const GridStorage& storage = storage_of(*view->grid);
  DeviceState& device = *storage.device;
  const auto guard = device.lock();
  MarkerRef end;
  try {
    use_view(*view, writes, [&] {
      end = device.queues().transfer(*storage.buffer, transfer);
      if (is_profiling())
        device.stopwatch().note_transfer(end, transfer.direction, describe(*view));
      device.count_transfer();
      device.count_queued();
    });
  } catch (const Error&) {
    if (end) end->wait();  // the caller is about to free the host's memory
    throw;
  }
  return end;
}

void check_count(const ViewRef& view, std::int64_t count, const char* what, Where where) {
  require_not_recording(what, where);
  const auto check = [&] {
    if (count == view->shape.cells()) return;
    fail(where, "{} was given {} values, but {} has {} cells", what, count, describe(*view),
         view->shape.cells());
  };
  is_distributed(*live(view, where).grid) ? ranks_of(view)->together(what, check) : check();
}

void read_cells(const ViewRef& view, void* cells, Where where) {
  require_not_recording(live(view, where).shape.rank == 0 ? "get()" : "read()", where);
  if (is_distributed(*view->grid) && view->shape.cells() > 0)
    return read_distributed(view, cells, where);
  storage_of(*view->grid).device->check_results().throw_failure();
  if (view->shape.cells() == 0) return;
  if (needs_staging(view, cells)) {
    const std::int64_t bytes = view->shape.cells() * view->element_bytes();
    const std::shared_ptr<void> pages = allocate_pages(bytes);
    read_cells(view, pages.get(), where);
    std::memcpy(cells, pages.get(), bytes);
    return;
  }
  if (is_profiling()) return queue_transfer(view, {Queue::download, {}, cells}, where)->wait();
  const std::vector<Rows> pieces = rows_to_transfer(*view);
  if (pieces.empty()) {
    const ViewRef dense = dense_workspace(view);
    copy_cells(view, dense, where);
    return read_cells(dense, cells, where);
  }
  const GridStorage& storage = storage_of(*view->grid);
  DeviceState& device = *storage.device;
  auto guard = device.lock();
  use_view(*view, false, [&] { device.queues().use(*storage.buffer, false); });
  const BufferRef buffer = storage.buffer;
  device.count_transfer();
  guard.unlock();
  // NVIDIA's driver answers a blocking read much sooner than a read and a wait.
  auto* next = static_cast<std::byte*>(cells);
  for (const Rows& rows : pieces) {
    device.backend().read_and_wait(*buffer, rows, next);
    next += rows.length * rows.rows;
  }
}

void write_cells(const ViewRef& view, const void* cells, std::int64_t count, Where where) {
  check_count(view, count, "write()", where);
  if (is_distributed(*view->grid)) return write_distributed(view, cells, where);
  if (count > 0) queue_transfer(view, {Queue::upload, {}, const_cast<void*>(cells)}, where)->wait();
}

void write_cells_async(const ViewRef& view, std::shared_ptr<const void> cells, std::int64_t count,
                       Where where) {
  check_count(view, count, "write_async()", where);
  if (is_distributed(*view->grid)) return write_distributed(view, cells.get(), where);
  void* start = const_cast<void*>(cells.get());
  if (count > 0) queue_transfer(view, {Queue::upload, {}, start, std::move(cells)}, where);
}

void upload(const ViewRef& view, const HostRef& block, Where where) {
  transfer_block(view, block, Queue::upload, where);
}

void download(const ViewRef& view, const HostRef& block, Where where) {
  transfer_block(view, block, Queue::download, where);
}

HostRef download_staged(const ViewRef& view, Where where) {
  const std::int64_t count = live(view, where).shape.cells(), cell_bytes = view->element_bytes();
  const std::shared_ptr<DeviceState>& device = storage_of(*view->grid).device;
  auto block = std::make_shared<HostBlock>(
      device,
      host_memory(
          *device, [&] { return device->staging(count * cell_bytes); }, where),
      count, cell_bytes);
  download(view, block, where);
  return block;
}

}  // namespace heddle::detail
