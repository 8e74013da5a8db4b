#pragma once

#include <acl/aclElementBase.h>
#include <acl/aclUtilities.h>

using namespace asl;  // ACL programs rely on it

namespace acl {

/// A number that may change between runs without a new build.
template <typename T>
class Variable : public ElementBase {
 public:
  explicit Variable(T value) : Variable(std::make_shared<T>(value), Owned()) {}
  Variable(const Variable& other) : Variable(other.getValue()) {}

  T getValue() const { return *value_; }
  void setValue(const T& value) { *value_ = value; }

 private:
  struct Owned {};
  Variable(const std::shared_ptr<T>& value, Owned /*tag*/)
      : ElementBase(detail::variable_formula(typeToTypeID<T>(), value)), value_(value) {}

  std::shared_ptr<T> value_;
};

}  // namespace acl
