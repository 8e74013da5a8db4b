#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclUtilities.h>

using namespace asl;  // ACL programs rely on it

namespace acl {

/// An array of one work-item, which starts with these values.
template <typename T>
class PrivateArray : public ElementBase {
 public:
  explicit PrivateArray(const std::vector<T>& values)
      : ElementBase(
            detail::private_array_formula(typeToTypeID<T>(), values.data(), values.size())) {}
};

}  // namespace acl
