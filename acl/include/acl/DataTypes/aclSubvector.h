#pragma once

#include <acl/DataTypes/aclArray.h>

namespace acl {

/// Part of an array, which shares its memory.
template <typename T>
class Subvector : public MemBlock {
 public:
  Subvector(std::shared_ptr<Array<T>> array, unsigned int size, unsigned int offset)
      : MemBlock(detail::subvector_formula(array, size, offset)) {}
};

}  // namespace acl
