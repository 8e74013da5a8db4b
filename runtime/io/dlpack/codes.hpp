// DLPack's numbers for devices and types.
#pragma once

#include <heddle/io/tensor.hpp>

#include "runtime/io/dimensions.hpp"

namespace heddle::detail {

inline constexpr int on_cpu = 1, on_cuda = 2, on_pinned_host = 3;

/// The type and shape of the tensor for a field, with no memory. Throws for a struct.
Tensor tensor_for(const Dimensions& extents, const CellForm& form, Where where);
/// As NumPy names it.
std::string name_of(Tensor::NumberType type);
Dimensions dense_strides(const Dimensions& shape);
/// Its number among CUDA's devices, if it is one.
std::optional<int> cuda_number(const Device& device);

}  // namespace heddle::detail
