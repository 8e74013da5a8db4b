#include <heddle/cuda.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/backends/cuda/cuda_backend.hpp"
#include "runtime/memory/adoption.hpp"

namespace heddle {
namespace detail {
namespace {

cu::CudaBackend& backend_of(const Device& device) {
  auto* backend = dynamic_cast<cu::CudaBackend*>(&state_of(device).backend());
  if (backend == nullptr)
    fail("{} is not a CUDA device: use Device::find(\"cuda\")", device.name());
  return *backend;
}

void* pointer_to(const Buffer& buffer) {
  return reinterpret_cast<void*>(cu::address_of(buffer));  // NOLINT(performance-no-int-to-ptr)
}

/// From the address to the end of its allocation.
std::int64_t bytes_at(cu::Address address, const Device& device, Where where) {
  cu::CudaBackend& backend = backend_of(device);
  const cu::Scope scope = backend.launches().context()->enter();
  const auto ask = [&](auto& answer, int attribute) {
    return cu::driver().pointer_attribute(&answer, attribute, address) == cu::success;
  };
  unsigned memory = 0;
  int owner = 0;
  cu::Address start = 0;
  std::size_t size = 0;
  if (!ask(memory, cu::pointer_memory_type) || memory != cu::device_memory ||
      !ask(owner, cu::pointer_device) || !ask(start, cu::pointer_range_start) ||
      !ask(size, cu::pointer_range_size)) {
    fail(where, "the pointer to adopt is not to device memory: use one from cudaMalloc");
  }
  if (owner != backend.device_number()) {
    fail(
        where,
        "the pointer to adopt is on CUDA device {}, and {} is number {}: use adopt_stream's device",
        owner, device.name(), backend.device_number());
  }
  return static_cast<std::int64_t>(start + size - address);
}

}  // namespace

ViewRef adopt_cuda_pointer(const Device& device, void* pointer, CellType cell, Integers extents,
                           const Boundary& boundary, const Layout& layout, Where where) {
  if (pointer == nullptr) fail(where, "the pointer to adopt is null");
  const auto address = reinterpret_cast<cu::Address>(pointer);
  const GridRef grid = grid_in(bytes_at(address, device, where), alignment_of(pointer), device,
                               cell, extents, layout, where);
  // The rest of the allocation may be another array's.
  fit_to_buffer(grid->layout, grid->shape, cell.bytes, grid->bytes(), grid->layout.base_alignment);
  claim_memory(extent_at(pointer, *grid), grid, where);
  return field_in(std::make_shared<cu::CudaBuffer>(grid->bytes(), address), grid, device, cell,
                  boundary, where);
}

void* hand_out_cuda_pointer(const ViewRef& view, Where where) {
  require_not_recording("pointer_of()", where);
  const GridRef& grid = live(view, where).grid;
  backend_of(device_of(view));
  const auto extent_of = [&](const Buffer& buffer) { return extent_at(pointer_to(buffer), *grid); };
  return pointer_to(share_buffer(grid, extent_of, where));
}

}  // namespace detail

namespace cuda {

namespace cu = detail::cu;
using detail::fail;

Device adopt_stream(CUstream_st* stream) {
  const cu::Driver& driver = cu::driver();
  if (!driver.problem.empty()) fail("{}", driver.problem);
  // cudaStreamLegacy and cudaStreamPerThread are 1 and 2. The second means another stream in each
  // thread, all of which keep their order with the first.
  if (reinterpret_cast<std::uintptr_t>(stream) <= 2) stream = nullptr;
  CUctx_st* context = nullptr;
  int device = 0;
  if (stream != nullptr) {
    cu::check(driver.stream_context(stream, &context), "adopting a stream");
  } else if (driver.current_context(&context) != cu::success || context == nullptr) {
    // This is where the CUDA runtime would start.
    cu::check(driver.device(&device, 0), "adopting a stream");
    cu::check(driver.retain_context(&context, device), "adopting a stream");
  }
  const cu::Scope scope(context);
  cu::check(driver.context_device(&device), "adopting a stream");
  auto backend = cu::make_cuda_backend(device, std::make_shared<cu::Context>(context, stream));
  const detail::Target target = backend->target();
  auto state = std::make_shared<detail::DeviceState>(std::move(backend), target);
  state->share_queue();
  return {detail::Inside{}, std::move(state)};
}

CUstream_st* stream_of(const Device& device) {
  detail::state_of(device).share_queue();
  return detail::backend_of(device).launches().flushed();
}

void wait_for(const Device& device, CUevent_st* event) {
  detail::require_not_recording("wait_for()", {});
  if (event == nullptr) fail("the event to wait for is null");
  cu::LaunchQueue& launches = detail::backend_of(device).launches();
  const auto guard = detail::state_of(device).lock();
  const cu::Scope scope = launches.context()->enter();
  cu::check(cu::driver().await(launches.flushed(), event, 0), "waiting for an event");
}

void record(const Device& device, CUevent_st* event) {
  detail::require_not_recording("record()", {});
  if (event == nullptr) fail("the event to record is null");
  cu::LaunchQueue& launches = detail::backend_of(device).launches();
  detail::DeviceState& state = detail::state_of(device);
  const auto guard = state.lock();
  for (const detail::MarkerRef& end : state.queues().transfers()) {
    state.backend().await(detail::Queue::compute, *end);
  }
  const cu::Scope scope = launches.context()->enter();
  cu::check(cu::driver().record(event, launches.flushed()), "recording an event");
}

}  // namespace cuda
}  // namespace heddle
