// A value to share. ASL's own header takes its place if it is on the include path.
#pragma once
#pragma GCC system_header

#if __has_include_next(<utilities/aslUValue.h>)
#include <acl/detail/precedence.h>
#include_next <utilities/aslUValue.h>
#else

#include <memory>

namespace asl {

/// Copies share the value, and so does a `VariableSP` made from `p`.
template <typename T>
class UValue {
 public:
  explicit UValue(const T& value = T()) : p(std::make_shared<T>(value)) {}
  const T& operator=(const T& value) { return *p = value; }

  T& v() { return *p; }
  const T& v() const { return *p; }
  bool operator==(const T& value) const { return *p == value; }
  bool operator!=(const T& value) const { return *p != value; }

  std::shared_ptr<T> p;
};

}  // namespace asl

#endif
