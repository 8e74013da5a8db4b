#include <algorithm>
#include <heddle/opencl.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/backends/opencl/objects.hpp"
#include "runtime/memory/adoption.hpp"

namespace heddle {
namespace detail {
namespace {

Extent extent_in(const cl::Buffer& buffer, const Grid& grid) {
  cl_mem parent = nullptr;
  check(buffer.getInfo(CL_MEM_ASSOCIATED_MEMOBJECT, &parent), "adopting a buffer");
  const std::uintptr_t start = buffer.getInfo<CL_MEM_OFFSET>();
  return {parent != nullptr ? parent : buffer(), start + grid.layout.offset * grid.cell_bytes,
          start + grid.bytes()};
}

const cl::CommandQueue& compute_queue(const Device& device) {
  auto* backend = dynamic_cast<OpenClBackend*>(&state_of(device).backend());
  if (backend == nullptr)
    fail("{} is not an OpenCL device: use Device::find(\"opencl\")", device.name());
  return backend->compute_queue();
}

Device device_in(const cl::Device& device, const cl::Context& context,
                 const cl::CommandQueue& queue) {
  const auto members = context.getInfo<CL_CONTEXT_DEVICES>();
  if (std::ranges::none_of(members, [&](const cl::Device& each) { return each() == device(); })) {
    fail("the device to adopt is not one of its context's {}", members.size());
  }
  if (const std::string why = why_unusable(device); !why.empty())
    fail("the device to adopt cannot be used: {}", why);
  std::unique_ptr<Backend> backend = make_opencl_backend(device, context, queue);
  const Target target = backend->target();
  return {Inside{}, std::make_shared<DeviceState>(std::move(backend), target)};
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
  ViewRef field = field_in(std::make_shared<ClBuffer>(grid->bytes(), memory), grid, device, cell,
                           boundary, where);
  storage_of(*grid).is_read_only = (flags & CL_MEM_READ_ONLY) != 0;
  return field;
}

BufferRef opencl_buffer_for_host(const Device& device, void* memory, std::int64_t bytes) {
  if (dynamic_cast<OpenClBackend*>(&state_of(device).backend()) == nullptr) return nullptr;
  const bool is_shared = device.info().kind == DeviceKind::cpu;
  cl_int status = CL_SUCCESS;
  cl::Buffer buffer(cl::Context(opencl::context_of(device), true),
                    CL_MEM_READ_WRITE | (is_shared ? CL_MEM_USE_HOST_PTR : 0), bytes,
                    is_shared ? memory : nullptr, &status);
  check(status, "adopting host memory");
  return std::make_shared<ClBuffer>(bytes, std::move(buffer));
}

ViewRef adopt_host(const Device& device, std::span<std::byte> memory, CellType cell,
                   Integers extents, const Boundary& boundary, const Layout& layout, Where where) {
  compute_queue(device);
  const GridRef grid = grid_in(std::ssize(memory), alignment_of(memory.data()), device, cell,
                               extents, layout, where);
  if (grid->bytes() == 0) return make_field(device, cell, extents, boundary, where);
  const auto start = reinterpret_cast<std::uintptr_t>(memory.data());
  fit_to_buffer(grid->layout, grid->shape, cell.bytes, grid->bytes(), grid->layout.base_alignment);
  claim_memory({nullptr, start, start + grid->bytes()}, grid, where);
  ViewRef field = field_in(opencl_buffer_for_host(device, memory.data(), grid->bytes()), grid,
                           device, cell, boundary, where);
  storage_of(*grid).host_cells = memory.data();
  return field;
}

cl_mem hand_out_buffer(const ViewRef& view, Where where) {
  require_not_recording("buffer_of()", where);
  const GridRef& grid = live(view, where).grid;
  compute_queue(device_of(view));
  const auto extent_of = [&](const Buffer& buffer) { return extent_in(memory_of(buffer), *grid); };
  return memory_of(share_buffer(grid, extent_of, where))();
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
  Device device = detail::device_in(adopted.getInfo<CL_QUEUE_DEVICE>(),
                                    adopted.getInfo<CL_QUEUE_CONTEXT>(), adopted);
  detail::state_of(device).share_queue();
  return device;
}

Device adopt_context(cl_context context, cl_device_id device) {
  if (context == nullptr || device == nullptr) fail("the context or device to adopt is null");
  return detail::device_in(cl::Device(device, true), cl::Context(context, true),
                           cl::CommandQueue());
}

cl_command_queue queue_of(const Device& device) {
  detail::state_of(device).share_queue();
  return detail::compute_queue(device)();
}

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
