#include "runtime/memory/mapping.hpp"

#include <heddle/opencl.hpp>
#include <heddle/runtime/mapping.hpp>
#include <map>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/backends/opencl/objects.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/rows.hpp"

namespace heddle::detail {
namespace {

/// Touch one only under its device's lock.
struct Mapping {
  GridRef grid;
  /// Null where the host works in the buffer's own memory.
  std::shared_ptr<void> copy;
  /// The grid had no home before, and has none after.
  bool has_made_home = false;
  int pointers = 0;
};

/// By their `GridStorage::host_cells`.
class Mappings {
 public:
  Mapping* find(const void* cells) {
    const std::scoped_lock lock(mutex_);
    const auto found = all_.find(cells);
    return found != all_.end() ? &found->second : nullptr;
  }
  void add(const void* cells, Mapping mapping) {
    const std::scoped_lock lock(mutex_);
    all_.emplace(cells, std::move(mapping));
  }
  Mapping take(const void* cells) {
    const std::scoped_lock lock(mutex_);
    return std::move(all_.extract(cells).mapped());
  }

 private:
  std::mutex mutex_;
  std::map<const void*, Mapping> all_;
};

/// Never destroyed, so that a pointer may be static.
Mappings& mappings() {
  static auto* const only = new Mappings;
  return *only;
}

/// Null for adopted memory, even where a mapping of another grid shows that.
Mapping* mapping_of(const GridStorage& storage) {
  return storage.memory_owner ? nullptr : mappings().find(storage.host_cells);
}

void begin_mapping(const GridRef& grid) {
  GridStorage& storage = storage_of(*grid);
  use_grid(grid, false, [] {});  // puts the values in order
  Mapping mapping{grid, nullptr, !storage.home};
  const Rows all{0, storage.buffer->bytes()};
  void* cells = memory_of(*storage.buffer).getInfo<CL_MEM_HOST_PTR>();
  if (cells == nullptr) cells = (mapping.copy = allocate_pages(all.length)).get();
  Queues& queues = storage.device->queues();
  queues.use(*storage.buffer, true);  // from here on, the compute queue orders all work on it
  // Into the buffer's own memory, this moves nothing.
  queues.transfer_in_order(*storage.buffer, {Queue::download, {&all, 1}, cells})->wait();
  if (mapping.has_made_home) {
    storage.buffer->shared_cells = std::vector{all};
    storage.home = storage.buffer;
  }
  storage.host_cells = cells;
  mappings().add(cells, std::move(mapping));
}

void drop_pointer(DeviceState& device, const void* cells) {
  if (is_exiting()) return;
  const auto guard = device.lock();
  if (--mappings().find(cells)->pointers > 0) return;
  const Mapping mapping = mappings().take(cells);
  try {
    use_grid(mapping.grid, false, [] {});  // sends the host's edits
  } catch (const Error&) {
    // A lost device refuses this, and its next use reports that.
  }
  mark_changed(*mapping.grid);
  GridStorage& storage = storage_of(*mapping.grid);
  storage.host_cells = nullptr;
  if (mapping.has_made_home) std::exchange(storage.home, nullptr)->shared_cells.reset();
}

/// Whether the user's own code relies on the buffer staying with this grid.
bool has_lasting_home(const GridStorage& storage) {
  const Mapping* mapping = mapping_of(storage);
  return storage.home && (mapping == nullptr || !mapping->has_made_home);
}

}  // namespace

std::shared_ptr<void> map_cells(const ViewRef& view) {
  require_not_recording("map()", {});
  opencl::queue_of(device_of(view));  // throws unless it is an OpenCL device
  const GridStorage& storage = storage_of(*view->grid);
  if (storage.distribution)
    fail("{} is split among ranks, so it cannot be mapped", describe(*view));
  storage.device->check_results().throw_failure();
  if (view->shape.cells() == 0) return nullptr;
  const std::vector<Rows> rows = rows_to_transfer(*view);
  if (rows.size() != 1 || rows[0].rows != 1) {
    fail("{} has gaps between its cells, so it cannot be mapped: use copy()", describe(*view));
  }
  const std::shared_ptr<void> start = map_grid(view);
  return {start, static_cast<std::byte*>(start.get()) + rows[0].offset};
}

std::shared_ptr<void> map_grid(const ViewRef& view) {
  const GridStorage& storage = storage_of(*view->grid);
  const auto guard = storage.device->lock();
  if (storage.host_cells == nullptr) {
    opencl::context_of(device_of(view));  // throws unless it is an OpenCL device
    begin_mapping(view->grid);
  }
  Mapping* mapping = mapping_of(storage);
  if (mapping == nullptr) return {view->grid, storage.host_cells};
  ++mapping->pointers;
  return {storage.host_cells,
          [device = storage.device](void* cells) { drop_pointer(*device, cells); }};
}

void swap_with_mappings(const ViewRef& a, const ViewRef& b) {
  GridStorage &left = storage_of(*live(a).grid), &right = storage_of(*live(b).grid);
  check_same_device(*a->grid, *b->grid, {});
  auto guard = left.device->lock();
  Mapping *first = mapping_of(left), *second = mapping_of(right);
  if ((first == nullptr && second == nullptr) || !a->is_whole_grid() || !b->is_whole_grid() ||
      a->grid == b->grid) {
    guard.unlock();
    return swap_contents(a, b, {});
  }
  require_not_recording("swapping a mapped array", {});
  if (has_lasting_home(left) || has_lasting_home(right) || !a->grid->is_laid_out_like(*b->grid)) {
    fail(
        "a mapped array cannot be swapped with one of another layout, or once the buffer of either "
        "has been handed out: drop the pointer from map() first");
  }
  const std::array<Inventory::Entry, 2> both{{{a->grid, true}, {b->grid, true}}};
  use_grids(*left.device, both, [&] {
    std::swap(left.buffer, right.buffer);
    std::swap(left.home, right.home);
    std::swap(left.host_cells, right.host_cells);
    if (first != nullptr) first->grid = b->grid;
    if (second != nullptr) second->grid = a->grid;
  });
}

bool keep_mapped_home(const GridStorage& storage) {
  Mapping* mapping = mapping_of(storage);
  return mapping != nullptr && std::exchange(mapping->has_made_home, false);
}

}  // namespace heddle::detail
