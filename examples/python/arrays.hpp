// Python's side of DLPack, for nanobind. It knows no solver, so copy it into your own project.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <heddle/cuda.hpp>
#include <heddle/dlpack.hpp>

static_assert(DLPACK_MAJOR_VERSION == 1, "this needs DLPack 1: set DLPACK_HEADERS to its folder");

namespace arrays {

namespace hd = heddle;
namespace nb = nanobind;
using Pair = std::pair<int, int>;

template <class Managed>
constexpr bool is_versioned = std::same_as<Managed, DLManagedTensorVersioned>;
template <class Managed>
constexpr const char* fresh_name = is_versioned<Managed> ? "dltensor_versioned" : "dltensor";

/// Whoever takes the tensor renames the capsule, and then has to call the deleter.
template <class Managed>
Managed* take(nb::handle capsule) {
  void* tensor = PyCapsule_GetPointer(capsule.ptr(), fresh_name<Managed>);
  if (tensor == nullptr) throw nb::python_error();
  PyCapsule_SetName(capsule.ptr(),
                    is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor");
  return static_cast<Managed*>(tensor);
}

template <class Managed>
nb::object capsule_of(Managed* tensor) {
  return nb::steal(PyCapsule_New(tensor, fresh_name<Managed>, [](PyObject* capsule) {
    if (PyCapsule_IsValid(capsule, fresh_name<Managed>) == 0) return;
    auto* unused = static_cast<Managed*>(PyCapsule_GetPointer(capsule, fresh_name<Managed>));
    unused->deleter(unused);
  }));
}

inline nb::object ask_for_capsule(const hd::Device& device, nb::handle array) {
  if (!nb::hasattr(array, "__dlpack__"))
    throw nb::type_error("this needs an array of NumPy, PyTorch, JAX or CuPy");
  // JAX may not have queued the work that fills the array, until it is told of a stream.
  nb::object stream = nb::none();
  if (nb::cast<Pair>(array.attr("__dlpack_device__")()).first == kDLCUDA &&
      device.info().dialect == hd::Dialect::cuda) {
    const auto handle = reinterpret_cast<std::uintptr_t>(hd::cuda::stream_of(device));
    stream = nb::int_(handle != 0 ? handle : 1);  // 1 is the default stream
  }
  try {
    return array.attr("__dlpack__")(nb::arg("stream") = stream,
                                    nb::arg("max_version") = Pair(1, 0));
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_TypeError)) throw;
    return array.attr("__dlpack__")(nb::arg("stream") = stream);  // it has no versions
  }
}

/// A field in the array's memory.
template <class T, int N>
hd::Field<T, N> adopt(const hd::Device& device, nb::handle array,
                      hd::dlpack::Access access = hd::dlpack::Access::read_only,
                      const hd::Boundary& boundary = {},
                      std::source_location where = std::source_location::current()) {
  const nb::object capsule = ask_for_capsule(device, array);
  if (PyCapsule_IsValid(capsule.ptr(), fresh_name<DLManagedTensor>) != 0)
    return hd::dlpack::adopt<T, N>(device, take<DLManagedTensor>(capsule), access, boundary, where);
  return hd::dlpack::adopt<T, N>(device, take<DLManagedTensorVersioned>(capsule), access, boundary,
                                 where);
}

template <class Field>
Pair device_of(const Field& field) {
  const DLDevice device = hd::dlpack::device_of(field);
  return {device.device_type, device.device_id};
}

template <class Managed, class Field>
nb::object lend(const Field& field, std::optional<Pair> to, std::optional<bool> copy) {
  const bool moves = to && *to != device_of(field);
  if (moves && (*to != Pair(kDLCPU, 0) || copy == false))
    throw nb::buffer_error("the field can leave its device only as a copy on the host");
  if (!moves && copy != true) return capsule_of(hd::dlpack::lend<Managed>(field));
  if (moves || device_of(field).first == kDLCPU)
    return capsule_of(hd::dlpack::copy_to_host<Managed>(field));
  Managed* tensor = hd::dlpack::lend<Managed>(field.clone());
  if constexpr (is_versioned<Managed>) tensor->flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
  return capsule_of(tensor);
}

/// A Python class for the field, which any library's `from_dlpack` takes.
template <class Field>
nb::class_<Field> bind_field(nb::module_& module, const char* name) {
  // Heddle keeps its order with every stream, so the borrower's is not needed.
  const auto give = [](const Field& field, nb::handle /*stream*/, std::optional<Pair> version,
                       std::optional<Pair> to, std::optional<bool> copy) {
    return version && version->first >= 1 ? lend<DLManagedTensorVersioned>(field, to, copy)
                                          : lend<DLManagedTensor>(field, to, copy);
  };
  return nb::class_<Field>(module, name)
      .def("__dlpack_device__", device_of<Field>)
      .def("__dlpack__", give, nb::kw_only(), nb::arg("stream") = nb::none(),
           nb::arg("max_version") = nb::none(), nb::arg("dl_device") = nb::none(),
           nb::arg("copy") = nb::none());
}

}  // namespace arrays
