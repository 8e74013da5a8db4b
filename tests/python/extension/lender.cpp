// Fields of several types for Python, with a few statements on them.
#include <heddle/heddle.hpp>

#include "arrays.hpp"

namespace {

namespace hd = heddle;
namespace nb = nanobind;
using Floats = hd::Field<float, 2>;

template <class T>
nb::class_<hd::Field<T, 2>> bind_type(nb::module_& module, const char* name) {
  using Field = hd::Field<T, 2>;
  const auto adopt = [](nb::handle array, bool writes) {
    using enum hd::dlpack::Access;
    return arrays::adopt<T, 2>(hd::Device::best(), array, writes ? read_write : read_only,
                               hd::Boundary::periodic());
  };
  const auto address = [](const Field& u) {
    auto* tensor = hd::dlpack::lend<DLManagedTensorVersioned>(u);
    const auto start = reinterpret_cast<std::uintptr_t>(tensor->dl_tensor.data);
    tensor->deleter(tensor);
    return start;
  };
  return arrays::bind_field<Field>(module, name)
      .def_static("adopt", adopt, nb::arg("array"), nb::arg("writes") = false)
      .def("address", address)
      .def("clone", [](const Field& u) { return u.clone(); })
      .def("assign", [](Field& u, const Field& from) { u = from; })
      .def("roll", [](Field& u) { u = u(-1, 0); });
}

/// Long enough for whatever does not wait to be seen.
void assign_slowly(Floats& u, const Floats& from, int rounds) {
  hd::Array<std::uint32_t> late(u.device(), 1);
  hd::Program([&] {
    hd::for_each(1, [&](const hd::Index& i) {
      hd::Var<std::uint32_t> state = late[i];
      hd::for_(0, rounds, [&](const hd::Index&) { state = (state ^ (state >> 7)) * 69069U + 1U; });
      late[i] = state | 1U;
    });
    u = hd::select(late[0] != 0U, from, -1);
  }).run();
}

}  // namespace

NB_MODULE(lender, module) {
  bind_type<float>(module, "Floats")
      .def("assign_slowly", assign_slowly)
      .def("every_other_column", [](Floats& u) {
        return u.view({1, 0}, {u.shape()[0], u.shape()[1]}, {2, 1});
      });
  bind_type<bool>(module, "Bools");
  bind_type<hd::half>(module, "Halves");
  bind_type<std::int64_t>(module, "Integers");
  bind_type<hd::Complex<float>>(module, "Complexes");
  bind_type<hd::Vec<float, 2>>(module, "Vectors");
}
