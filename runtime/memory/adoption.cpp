#include "runtime/memory/adoption.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/mapping.hpp"
#include "runtime/memory/rows.hpp"

namespace heddle::detail {

namespace {

/// Calls `meet` with each claim that the new one overlaps, and the bytes in both.
void add_claim(const Extent& extent, const GridRef& grid,
               Callback<void(const std::weak_ptr<Grid>&, std::uint64_t)> meet) {
  static std::mutex mutex;
  static auto* const claims = new std::vector<std::pair<Extent, std::weak_ptr<Grid>>>;
  const std::scoped_lock lock(mutex);
  std::erase_if(*claims, [](const auto& claim) { return claim.second.expired(); });
  for (const auto& [other, owner] : *claims) {
    if (other.buffer == extent.buffer && other.begin < extent.end && extent.begin < other.end)
      meet(owner, std::min(other.end, extent.end) - std::max(other.begin, extent.begin));
  }
  claims->emplace_back(extent, grid);
}

}  // namespace

void claim_memory(const Extent& extent, const GridRef& grid, Where where) {
  add_claim(extent, grid, [&](const std::weak_ptr<Grid>& /*other*/, std::uint64_t bytes) {
    fail(where, "{} would share {} bytes with a field that is there already: take a view of that",
         describe(*grid), bytes);
  });
}

std::vector<std::weak_ptr<Grid>> join_claims(const Extent& extent, const GridRef& grid) {
  std::vector<std::weak_ptr<Grid>> others;
  add_claim(extent, grid, [&](const std::weak_ptr<Grid>& other, std::uint64_t /*bytes*/) {
    others.push_back(other);
  });
  return others;
}

Extent extent_at(const void* start, const Grid& grid) {
  const auto address = reinterpret_cast<std::uintptr_t>(start);
  return {nullptr, address + grid.layout.offset * grid.cell_bytes, address + grid.bytes()};
}

std::int64_t alignment_of(const void* address) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address) | buffer_alignment;
  return static_cast<std::int64_t>(bits & -bits);
}

GridRef grid_in(std::int64_t bytes, std::int64_t alignment, const Device& device, CellType cell,
                Integers extents, const Layout& layout, Where where) {
  require_not_recording("adopting memory", where);
  if (state_of(device).ranks) {
    fail(where, "a distributed device cannot adopt memory: use mpi::write_local");
  }
  GridRef grid = describe_grid(state_of(device), cell, extents, Inside::handle(layout), where);
  if (grid->layout.kind == LayoutKind::automatic || grid->layout.is_blocked()) {
    fail(where, "adopted memory is laid out dense, aligned, padded or strided");
  }
  if (bytes < grid->bytes()) {
    fail(where, "a field of {} needs {} bytes in this layout, but the memory to adopt has {}",
         describe(grid->shape), grid->bytes(), bytes);
  }
  if (alignment < std::min<std::int64_t>(cell.bytes & -cell.bytes, 16)) {
    fail(where, "the memory to adopt is aligned to {} bytes, and its cells have {}", alignment,
         cell.bytes);
  }
  fit_to_buffer(grid->layout, grid->shape, cell.bytes, bytes, alignment);
  return grid;
}

ViewRef field_in(const BufferRef& buffer, const GridRef& grid, const Device& device, CellType cell,
                 const Boundary& boundary, Where where) {
  buffer->shared_cells = rows_of_grid(grid);
  grid->residence = std::make_unique<GridStorage>(Inside::handle(device), buffer, false);
  storage_of(*grid).home = buffer;
  ViewRef field = whole_view(grid, cell.type);
  install_rules(*field, boundary, where);
  return field;
}

const Buffer& share_buffer(const GridRef& grid, Callback<Extent(const Buffer&)> extent_of,
                           Where where) {
  if (grid->layout.is_blocked())
    fail(where, "{} is blocked, so it has no strides", describe(*grid));
  GridStorage& storage = storage_of(*grid);
  if (storage.distribution) {
    fail(where, "{} is split among ranks, so it has no buffer: use mpi::read_local",
         describe(*grid));
  }
  const auto guard = storage.device->lock();
  if (!storage.home || keep_mapped_home(storage)) {
    // From here on, the compute queue orders all work on it.
    use_grid(grid, false, [&] { storage.device->queues().use(*storage.buffer, true); });
    claim_memory(extent_of(*storage.buffer), grid, where);
    storage.device->disown(*storage.buffer);
    storage.buffer->shared_cells = rows_of_grid(grid);
    storage.home = storage.buffer;
  }
  return *storage.home;
}

}  // namespace heddle::detail
