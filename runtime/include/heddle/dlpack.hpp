// Shares fields with NumPy, PyTorch, JAX, CuPy and whatever else speaks DLPack. Cell (x, y, z) is
// `a[z, y, x]`, and a cell's components follow as further axes. Heddle is built without DLPack, so
// the header may be yours, of any version from 0.6.
#pragma once

#ifndef DLPACK_DLPACK_H_
#include <dlpack/dlpack.h>
#endif

#include <heddle/io/tensor.hpp>

namespace heddle {
namespace detail {

/// A `DLManagedTensorVersioned`, which older headers lack.
template <class Managed>
concept Versioned = requires(Managed tensor) { tensor.version.major; };
inline constexpr std::uint64_t read_only_flag = 1, copied_flag = 2;

template <class Managed>
Tensor take_tensor(Managed* managed) {
  Tensor tensor;
  if (managed == nullptr) return tensor;
  tensor.owner = std::shared_ptr<Managed>(managed, [](Managed* done) {
    if (done->deleter != nullptr) done->deleter(done);
  });
  if constexpr (Versioned<Managed>) {
    tensor.major_version = managed->version.major;
    if (tensor.major_version != 1) return tensor;  // the rest may lie elsewhere
    tensor.is_read_only = (managed->flags & read_only_flag) != 0;
  }
  const DLTensor& from = managed->dl_tensor;
  tensor.data = static_cast<std::byte*>(from.data) + from.byte_offset;
  tensor.place = {from.device.device_type, from.device.device_id};
  tensor.type = {from.dtype.code, from.dtype.bits, from.dtype.lanes};
  tensor.shape.assign(from.shape, from.shape + from.ndim);
  if (from.strides != nullptr) tensor.strides.assign(from.strides, from.strides + from.ndim);
  return tensor;
}

inline DLDevice as_device(Tensor::Place place) {
  return {static_cast<DLDeviceType>(place.kind), place.number};
}

template <class Managed>
Managed* give_tensor(Tensor tensor, std::uint64_t flags) {
  struct Given {
    Managed managed;
    Tensor tensor;
  };
  auto* given = new Given{{}, std::move(tensor)};
  Managed& managed = given->managed;
  Tensor& kept = given->tensor;
  managed.dl_tensor = {kept.data,
                       as_device(kept.place),
                       static_cast<int>(kept.shape.size()),
                       {kept.type.code, kept.type.bits, kept.type.lanes},
                       kept.shape.data(),
                       kept.strides.data(),
                       0};
  managed.manager_ctx = given;
  managed.deleter = [](Managed* done) { delete static_cast<Given*>(done->manager_ctx); };
  if constexpr (Versioned<Managed>) {
    managed.version = {1, 0};
    managed.flags = flags | (kept.is_read_only ? read_only_flag : 0);
  }
  return &managed;
}

}  // namespace detail

namespace dlpack {

enum class Access : std::uint8_t { read_only, read_write };

/// A field in the tensor's memory. `Managed` is `DLManagedTensor` or `DLManagedTensorVersioned`.
/// Heddle calls the deleter once nothing uses the field, or before this throws.
template <class T, int N, class Managed>
Field<T, N> adopt(const Device& device, Managed* tensor, Access access = Access::read_only,
                  const Boundary& boundary = {}, detail::Where where = detail::Where::current()) {
  detail::ViewRef cells =
      detail::adopt_tensor(device, detail::take_tensor(tensor), detail::cell_form<T>(), sizeof(T),
                           N, access == Access::read_write, boundary, where);
  if constexpr (detail::Compound<T>) {
    return {detail::Inside{},
            detail::FieldParts(detail::host_layout<T>(), std::move(cells), boundary, where)};
  } else {
    return {detail::Inside{}, std::move(cells)};
  }
}

/// A tensor that shows the field or view, and keeps its memory until the deleter is called.
template <class Managed = DLManagedTensor, class T, int N>
Managed* lend(const Field<T, N>& field, detail::Where where = detail::Where::current()) {
  return detail::give_tensor<Managed>(detail::lend_tensor(field, detail::Versioned<Managed>, where),
                                      0);
}

/// Where the tensor from `lend` lies.
template <class T, int N>
DLDevice device_of(const Field<T, N>& field) {
  return detail::as_device(detail::place_of_tensor(field));
}

/// Waits, and gives the present values as a dense tensor on the host, whatever their layout.
template <class Managed = DLManagedTensor, class T, int N>
Managed* copy_to_host(const Field<T, N>& field, detail::Where where = detail::Where::current()) {
  return detail::give_tensor<Managed>(detail::copied_tensor(field, where), detail::copied_flag);
}

}  // namespace dlpack
}  // namespace heddle
