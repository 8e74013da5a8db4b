// Fields in memory that the user's own code also reaches, whatever the driver.
#pragma once

#include "runtime/memory/storage.hpp"

namespace heddle::detail {

/// Bytes of a buffer that is no sub-buffer, or plain addresses if there is none.
struct Extent {
  const void* buffer = nullptr;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// Throws if another field is there: two in the same memory would escape "read before write".
void claim_memory(const Extent& extent, const GridRef& grid, Where where);
/// Instead gives the fields that are there, which `use_grids` then keeps apart from this one.
std::vector<std::weak_ptr<Grid>> join_claims(const Extent& extent, const GridRef& grid);
/// Of a grid whose buffer starts there. CUDA's devices and the host share one space of addresses.
Extent extent_at(const void* start, const Grid& grid);
std::int64_t alignment_of(const void* address);
/// A grid for memory of this size and alignment. Throws if it does not fit.
GridRef grid_in(std::int64_t bytes, std::int64_t alignment, const Device& device, CellType cell,
                Integers extents, const Layout& layout, Where where);
ViewRef field_in(const BufferRef& buffer, const GridRef& grid, const Device& device, CellType cell,
                 const Boundary& boundary, Where where);
/// On a CPU it is that memory itself. Null unless the device is OpenCL's.
BufferRef opencl_buffer_for_host(const Device& device, void* memory, std::int64_t bytes);
/// Makes the grid's present buffer its home, unless it has one, and gives the home.
const Buffer& share_buffer(const GridRef& grid, Callback<Extent(const Buffer&)> extent_of,
                           Where where);

}  // namespace heddle::detail
