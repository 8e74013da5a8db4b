#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclUtilities.h>

namespace acl {

/// A shared host variable, read by each `compute()`.
template <typename T>
class VariableSP : public ElementBase {
 public:
  explicit VariableSP(std::shared_ptr<T> value)
      : ElementBase(detail::variable_formula(typeToTypeID<T>(), std::move(value))) {}
};

}  // namespace acl
