#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclUtilities.h>

namespace acl {

/// A host variable, read by each `compute()`. It must outlive the kernels that use it.
template <typename T>
class VariableReference : public ElementBase {
 public:
  explicit VariableReference(T& value)
      : ElementBase(detail::variable_formula(typeToTypeID<T>(), {std::shared_ptr<T>(), &value})) {}
};

}  // namespace acl
