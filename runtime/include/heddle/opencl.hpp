// For a simulator with its own OpenCL code: shares contexts, queues, buffers and events with it.
// Heddle retains what it is given and never frees the memory. What it hands out is not retained.
#pragma once

#ifndef CL_TARGET_OPENCL_VERSION
#define CL_TARGET_OPENCL_VERSION 120
#endif
#include <CL/cl.h>

#include <heddle/runtime/field.hpp>

namespace heddle {
namespace detail {

ViewRef adopt_buffer(const Device& device, cl_mem buffer, CellType cell, Integers extents,
                     const Boundary& boundary, const Layout& layout, Where where);
ViewRef adopt_host(const Device& device, std::span<std::byte> memory, CellType cell,
                   Integers extents, const Boundary& boundary, const Layout& layout, Where where);
cl_mem hand_out_buffer(const ViewRef& view, Where where = {});

}  // namespace detail

namespace opencl {

/// A device whose kernels run in this in-order queue, in turn with the simulator's own.
Device adopt_queue(cl_command_queue queue);
/// A device in this context, with a queue of its own.
Device adopt_context(cl_context context, cl_device_id device);

cl_device_id device_id_of(const Device& device);
cl_context context_of(const Device& device);
cl_command_queue queue_of(const Device& device);

/// A field in the simulator's buffer, which has its values after each statement or run. Nothing
/// between the cells is written.
template <detail::Storable T, int N>
Field<T, N> adopt_buffer(const Device& device, cl_mem buffer, const detail::PerAxis<N>& shape,
                         const Boundary& boundary = {}, const Layout& layout = Layout::dense(),
                         detail::Where where = detail::Where::current()) {
  return {detail::Inside{}, detail::adopt_buffer(device, buffer, detail::cell_type_of<T>, shape,
                                                 boundary, layout, where)};
}

/// The same in host memory, which must outlive the field and every Program that uses it. A
/// statement or run on it returns when it is done. A CPU works in that memory itself; a GPU copies
/// each time.
template <detail::Storable T, int N>
Field<T, N> adopt_host(const Device& device, std::span<T> memory, const detail::PerAxis<N>& shape,
                       const Boundary& boundary = {}, const Layout& layout = Layout::dense(),
                       detail::Where where = detail::Where::current()) {
  return {detail::Inside{},
          detail::adopt_host(device, std::as_writable_bytes(memory), detail::cell_type_of<T>, shape,
                             boundary, layout, where)};
}

/// The buffer of the whole field, laid out as `field.layout()` says. From now on it is the one that
/// has the values after each statement or run.
template <detail::Storable T, int N>
cl_mem buffer_of(const Field<T, N>& field, detail::Where where = detail::Where::current()) {
  return detail::hand_out_buffer(detail::Inside::handle(field), where);
}

/// All later kernels, and copies of shared buffers, wait for an event of the device's context.
void wait_for(const Device& device, cl_event event);
/// An event that completes with all kernels and copies queued so far. The caller releases it.
cl_event make_event(const Device& device);

}  // namespace opencl
}  // namespace heddle
