#pragma once

#include <acl/DataTypes/aclMemBlock.h>

using namespace asl;  // ACL programs rely on it

namespace acl {

template <typename T>
class Array : public MemBlock {
 public:
  /// Zero-filled.
  explicit Array(unsigned int size, CommandQueue queue = hardware.defaultQueue)
      : Array(size, nullptr, queue) {}
  Array(unsigned int size, const T* values, CommandQueue queue = hardware.defaultQueue)
      : MemBlock(detail::array_formula(typeToTypeID<T>(), size, values, queue)) {}
  explicit Array(detail::FormulaRef formula) : MemBlock(std::move(formula)) {}
};

using ElementArrayInt = std::shared_ptr<Array<cl_int>>;
using ElementArrayFloat = std::shared_ptr<Array<cl_float>>;
using ElementArrayDouble = std::shared_ptr<Array<cl_double>>;
using ElementArrayLong = std::shared_ptr<Array<cl_long>>;

}  // namespace acl
