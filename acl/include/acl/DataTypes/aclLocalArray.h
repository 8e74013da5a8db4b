#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclUtilities.h>

using namespace asl;  // ACL programs rely on it

namespace acl {

/// An array that the work-items of a group share.
template <typename T>
class LocalArray : public ElementBase {
 public:
  explicit LocalArray(unsigned int size)
      : ElementBase(detail::local_array_formula(typeToTypeID<T>(), size)) {}
};

}  // namespace acl
