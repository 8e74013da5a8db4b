#include <algorithm>
#include <heddle/opencl.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/grid_use.hpp"
#include "runtime/opencl/objects.hpp"
#include "runtime/rows.hpp"

namespace heddle {
namespace detail {
namespace {

/// Bytes of a buffer that is no sub-buffer, or of the host if there is none.
struct Extent {
  cl_mem buffer = nullptr;
  std::uintptr_t begin = 0;
  std::uintptr_t end = 0;
};

/// Two fields in the same memory would escape "read before write".
void claim_memory(const Extent& extent, const GridRef& grid, Where where) {
  static std::mutex mutex;
  static auto* const claims = new std::vector<std::pair<Extent, std::weak_ptr<Grid>>>;
  const std::scoped_lock lock(mutex);
  std::erase_if(*claims, [](const auto& claim) { return claim.second.expired(); });
  for (const auto& [other, owner] : *claims) {
    if (other.buffer == extent.buffer && other.begin < extent.end && extent.begin < other.end) {
      fail(where, "{} would share {} bytes with a field that is there already: take a view of that",
           describe(*grid), std::min(other.end, extent.end) - std::max(other.begin, extent.begin));
    }
  }
  claims->emplace_back(extent, grid);
}

Extent extent_in(const cl::Buffer& buffer, const Grid& grid) {
  cl_mem parent = nullptr;
  check(buffer.getInfo(CL_MEM_ASSOCIATED_MEMOBJECT, &parent), "adopting a buffer");
  const std::uintptr_t start = buffer.getInfo<CL_MEM_OFFSET>();
  return {parent != nullptr ? parent : buffer(), start + grid.layout.offset * grid.cell_bytes,
          start + grid.bytes()};
}

const cl::CommandQueue& compute_queue(const Device& device) {
  auto* backend = dynamic_cast<OpenClBackend*>(&state_of(device).backend());
  if (backend == nullptr) fail("{} is not an OpenCL device", device.name());
  return backend->compute_queue();
}

Device device_in(const cl::Device& device, const cl::Context& context,
                 const cl::CommandQueue& queue) {
  const auto members = context.getInfo<CL_CONTEXT_DEVICES>();
  if (std::ranges::none_of(members, [&](const cl::Device& each) { return each() == device(); })) {
    fail("the device to adopt is not one of its context's {}", members.size());
  }
  if (!is_usable(device)) fail("the device to adopt must be available, with OpenCL 1.2 or later");
  std::unique_ptr<Backend> backend = make_opencl_backend(device, context, queue);
  const Target target = backend->target();
  return {Inside{}, std::make_shared<DeviceState>(std::move(backend), target)};
}

std::int64_t alignment_of(const void* address) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address) | buffer_alignment;
  return static_cast<std::int64_t>(bits & -bits);
}

GridRef grid_in(std::int64_t bytes, std::int64_t alignment, const Device& device, CellType cell,
                Integers extents, const Layout& layout, Where where) {
  require_not_recording("adopting memory", where);
  GridRef grid = describe_grid(state_of(device), cell, extents, Inside::handle(layout), where);
  if (grid->layout.kind == LayoutKind::automatic || grid->layout.is_blocked()) {
    fail(where, "adopted memory is laid out dense, aligned, padded or strided");
  }
  if (bytes < grid->bytes()) {
    fail(where, "a field of {} needs {} bytes in this layout, but the memory to adopt has {}",
         describe(grid->shape), grid->bytes(), bytes);
  }
  if (alignment < cell.bytes) {
    fail(where, "the memory to adopt is aligned to {} bytes, and its cells have {}", alignment,
         cell.bytes);
  }
  fit_to_buffer(grid->layout, grid->shape, cell.bytes, bytes, alignment);
  return grid;
}

ViewRef field_in(cl::Buffer memory, const GridRef& grid, const Device& device, CellType cell,
                 const Boundary& boundary, Where where) {
  const auto buffer = std::make_shared<ClBuffer>(grid->bytes(), std::move(memory));
  buffer->shared_cells = rows_of_grid(grid);
  grid->residence = std::make_unique<Storage>(Inside::handle(device), buffer, false);
  storage_of(*grid).home = buffer;
  ViewRef field = whole_view(grid, cell.type);
  install_rules(*field, boundary, where);
  return field;
}

}  // namespace

ViewRef adopt_buffer(const Device& device, cl_mem buffer, CellType cell, Integers extents,
                     const Boundary& boundary, const Layout& layout, Where where) {
  if (buffer == nullptr) fail(where, "the buffer to adopt is null");
  const cl::Buffer memory(buffer, true);
  if (memory.getInfo<CL_MEM_CONTEXT>()() != opencl::context_of(device)) {
    fail(where, "the buffer to adopt is of another context than {}: use adopt_queue's device",
         device.name());
  }
  const cl_mem_flags flags = memory.getInfo<CL_MEM_FLAGS>();
  if (memory.getInfo<CL_MEM_TYPE>() != CL_MEM_OBJECT_BUFFER || (flags & CL_MEM_WRITE_ONLY) != 0) {
    fail(where, "only a buffer that kernels may read can be adopted");
  }
  const std::int64_t alignment = (flags & CL_MEM_USE_HOST_PTR) != 0
                                     ? alignment_of(memory.getInfo<CL_MEM_HOST_PTR>())
                                     : buffer_alignment;
  const GridRef grid = grid_in(static_cast<std::int64_t>(memory.getInfo<CL_MEM_SIZE>()), alignment,
                               device, cell, extents, layout, where);
  claim_memory(extent_in(memory, *grid), grid, where);
  ViewRef field = field_in(memory, grid, device, cell, boundary, where);
  storage_of(*grid).is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
  return field;
}

ViewRef adopt_host(const Device& device, std::span<std::byte> memory, CellType cell,
                   Integers extents, const Boundary& boundary, const Layout& layout, Where where) {
  const GridRef grid = grid_in(std::ssize(memory), alignment_of(memory.data()), device, cell,
                               extents, layout, where);
  if (grid->bytes() == 0) return make_field(device, cell, extents, boundary, where);
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  fit_to_buffer(grid->layout, grid->shape, cell.bytes, grid->bytes(), grid->layout.base_alignment);
  claim_memory({nullptr, start, start + grid->bytes()}, grid, where);
  const bool is_shared = device.info().kind == DeviceKind::cpu;
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(cl::Context(opencl::context_of(device), true),
                    CL_MEM_READ_WRITE | (is_shared ? CL_MEM_USE_HOST_PTR : 0), grid->bytes(),
                    is_shared ? memory.data() : nullptr, &status);
  check(status, "adopting host memory");
  ViewRef field = field_in(std::move(buffer), grid, device, cell, boundary, where);
  storage_of(*grid).host_cells = memory.data();
  return field;
}

cl_mem hand_out_buffer(const ViewRef& view, Where where) {
  require_not_recording("buffer_of()", where);
  const GridRef& grid = live(view, where).grid;
  compute_queue(device_of(view));
  if (grid->layout.is_blocked())
    fail(where, "{} is blocked, so it has no strides", describe(*grid));
  Storage& storage = storage_of(*grid);
  const auto guard = storage.device->lock();
  if (!storage.home) {
    // From here on, the compute queue orders all work on it.
    use_grid(grid, false, [&] { storage.device->queues().use(*storage.buffer, true); });
    claim_memory(extent_in(memory_of(*storage.buffer), *grid), grid, where);
    storage.device->disown(*storage.buffer);
    storage.buffer->shared_cells = rows_of_grid(grid);
    storage.home = storage.buffer;
  }
  return memory_of(*storage.home)();
}

}  // namespace detail

namespace opencl {

using detail::fail;

Device adopt_queue(cl_command_queue queue) {
  if (queue == nullptr) fail("the queue to adopt is null");
  const cl::CommandQueue adopted(queue, true);
  if ((adopted.getInfo<CL_QUEUE_PROPERTIES>() & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) != 0) {
    fail("the queue to adopt runs out of order: use adopt_context, and exchange events");
  }
  return detail::device_in(adopted.getInfo<CL_QUEUE_DEVICE>(), adopted.getInfo<CL_QUEUE_CONTEXT>(),
                           adopted);
}

Device adopt_context(cl_context context, cl_device_id device) {
  if (context == nullptr || device == nullptr) fail("the context or device to adopt is null");
  return detail::device_in(cl::Device(device, true), cl::Context(context, true),
                           cl::CommandQueue());
}

cl_command_queue queue_of(const Device& device) { return detail::compute_queue(device)(); }

cl_device_id device_id_of(const Device& device) {
  return detail::compute_queue(device).getInfo<CL_QUEUE_DEVICE>()();
}

cl_context context_of(const Device& device) {
  return detail::compute_queue(device).getInfo<CL_QUEUE_CONTEXT>()();
}

void wait_for(const Device& device, cl_event event) {
  detail::require_not_recording("wait_for()", {});
  if (event == nullptr) fail("the event to wait for is null");
  detail::compute_queue(device);
  detail::DeviceState& state = detail::state_of(device);
  const auto guard = state.lock();
  state.backend().await(detail::Queue::compute,
                        detail::ClMarker(state.backend(), cl::Event(event, true)));
}

cl_event make_event(const Device& device) {
  detail::require_not_recording("make_event()", {});
  detail::compute_queue(device);
  detail::DeviceState& state = detail::state_of(device);
  const auto guard = state.lock();
  for (const detail::MarkerRef& end : state.queues().transfers()) {
    state.backend().await(detail::Queue::compute, *end);
  }
  cl::Event event = static_cast<detail::ClMarker&>(*state.queues().mark_compute()).event;
  return std::exchange(event(), nullptr);
}

}  // namespace opencl
}  // namespace heddle
