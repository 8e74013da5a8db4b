#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclUtilities.h>

namespace acl {

/// A number that is part of the kernel's text, with exactly its bits and its type.
template <typename T>
class Constant : public ElementBase {
 public:
  explicit Constant(T value) : ElementBase(detail::constant_formula(typeToTypeID<T>(), &value)) {}
};

}  // namespace acl
