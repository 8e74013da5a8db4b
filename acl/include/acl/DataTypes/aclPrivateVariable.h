#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclUtilities.h>

namespace acl {

/// A variable of one work-item. It starts at zero.
template <typename T>
class PrivateVariable : public ElementBase {
 public:
  PrivateVariable() : ElementBase(detail::private_variable_formula(typeToTypeID<T>())) {}
};

}  // namespace acl
