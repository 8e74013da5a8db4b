#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclHardware.h>
#include <acl/aclUtilities.h>

namespace acl {
namespace detail {
/// Zero-filled if `values` is null.
FormulaRef array_formula(TypeID type, unsigned int size, const void* values,
                         const CommandQueue& queue);
FormulaRef subvector_formula(const Element& array, unsigned int size, unsigned int offset);
std::shared_ptr<void> map_as(const ElementData& block, TypeID type);
}  // namespace detail

/// An array in a device's global memory.
class MemBlock : public ElementBase {
 public:
  using ElementBase::ElementBase;

  /// The OpenCL buffer that holds the values now. Ask again after a `compute()` or a swap.
  cl::Buffer& getBuffer();
  /// The values in host memory. While a copy of the pointer lives, kernels and `copy` see what is
  /// written through it, and it shows what they write.
  std::shared_ptr<void> map();

 private:
  cl::Buffer buffer_;
};

/// Exchanges the contents of two whole arrays in constant time, also under a kernel that is set up.
void swapBuffers(MemBlock& a, MemBlock& b);

template <typename T>
std::shared_ptr<T> map(ElementData block) {
  return std::static_pointer_cast<T>(detail::map_as(block, typeToTypeID<T>()));
}

}  // namespace acl
