// For a simulator with its own CUDA code: shares streams, memory and events with it. Heddle frees
// nothing that it is given, so each must outlive its use. This header needs no CUDA toolkit.
#pragma once

#include <heddle/runtime/field.hpp>

// NOLINTBEGIN(readability-identifier-naming)
struct CUstream_st;  // a cudaStream_t or CUstream points to one
struct CUevent_st;   // and a cudaEvent_t or CUevent
// NOLINTEND(readability-identifier-naming)

namespace heddle {
namespace detail {

ViewRef adopt_cuda_pointer(const Device& device, void* pointer, CellType cell, Integers extents,
                           const Boundary& boundary, const Layout& layout, Where where);
void* hand_out_cuda_pointer(const ViewRef& view, Where where);

}  // namespace detail

namespace cuda {

/// A device whose kernels run in this stream, in turn with the simulator's own. A null stream is
/// the default one of the current CUDA device.
Device adopt_stream(CUstream_st* stream);
CUstream_st* stream_of(const Device& device);

/// A field in the simulator's device memory, which has its values after each statement or run.
/// Nothing between the cells is written.
template <detail::Storable T, int N>
Field<T, N> adopt_pointer(const Device& device, T* pointer, const detail::PerAxis<N>& shape,
                          const Boundary& boundary = {}, const Layout& layout = Layout::dense(),
                          detail::Where where = detail::Where::current()) {
  return {detail::Inside{}, detail::adopt_cuda_pointer(device, pointer, detail::cell_type_of<T>,
                                                       shape, boundary, layout, where)};
}

/// The device memory of the whole field, laid out as `field.layout()` says. From now on it is the
/// one that has the values after each statement or run.
template <detail::Storable T, int N>
T* pointer_of(const Field<T, N>& field, detail::Where where = detail::Where::current()) {
  return static_cast<T*>(detail::hand_out_cuda_pointer(detail::Inside::handle(field), where));
}

/// All later kernels, and copies of shared memory, wait for the event.
void wait_for(const Device& device, CUevent_st* event);
/// Records the event after all kernels and copies queued so far.
void record(const Device& device, CUevent_st* event);

}  // namespace cuda
}  // namespace heddle
