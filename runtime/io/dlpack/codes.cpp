#include "runtime/io/dlpack/codes.hpp"

#include "elements/fail.hpp"
#include "elements/types.hpp"
#include "runtime/backends/cuda/cuda_backend.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/io/cells.hpp"

namespace heddle::detail {
namespace {

enum Code : std::uint8_t { int_code, uint_code, float_code, complex_code = 5, bool_code };

}  // namespace

Tensor tensor_for(const Dimensions& extents, const CellForm& form, Where where) {
  if (form.is_struct) fail(where, "a tensor holds no struct: take each u.member(&S::name)");
  const Type type = form.types.front();
  Tensor tensor;
  tensor.shape = array_shape(extents, form);
  tensor.type = {type == Type::boolean ? bool_code
                 : is_floating(type)   ? float_code
                 : is_signed(type)     ? int_code
                                       : uint_code,
                 static_cast<std::uint8_t>(8 * size_of(type))};
  // As in NPY, only floats and doubles make complex numbers.
  if (form.is_complex && type >= Type::f32) {
    tensor.shape.pop_back();
    tensor.type = {complex_code, static_cast<std::uint8_t>(2 * tensor.type.bits)};
  }
  return tensor;
}

std::string name_of(Tensor::NumberType type) {
  constexpr std::array kinds{"int", "uint", "float", "handle", "bfloat", "complex", "bool"};
  std::string name = type.code < kinds.size() ? kinds[type.code] + std::to_string(type.bits)
                                              : fmt::format("DLPack's type {}", type.code);
  if (name == "bool8") name = "bool";
  return type.lanes == 1 ? name : fmt::format("{} in {} lanes", name, type.lanes);
}

Dimensions dense_strides(const Dimensions& shape) {
  Dimensions strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * std::max<std::int64_t>(shape[axis], 1);
  return strides;
}

std::optional<int> cuda_number(const Device& device) {
  const auto* backend = dynamic_cast<const cu::CudaBackend*>(&state_of(device).backend());
  return backend != nullptr ? std::optional(backend->device_number()) : std::nullopt;
}

}  // namespace heddle::detail
