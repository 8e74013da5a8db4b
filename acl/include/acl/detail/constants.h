// Host numbers, and vectors of them, as constant elements.
#pragma once

#include <acl/aclMath/aclVectorOfElementsDef.h>

namespace asl {
template <typename T>
class AVec;
}

namespace acl {
namespace detail {

VectorOfElements constants(TypeID type, const void* values, std::size_t count);

template <typename T, typename = typename std::enable_if<std::is_arithmetic<T>::value>::type>
VectorOfElements constants(const T& value) {
  return constants(typeToTypeID<T>(), &value, 1);
}
template <typename T, typename = typename std::enable_if<std::is_arithmetic<T>::value>::type>
VectorOfElements constants(const std::vector<T>& values) {
  return constants(typeToTypeID<T>(), values.data(), values.size());
}
template <typename T>
VectorOfElements constants(const asl::AVec<T>& values) {
  return constants(typeToTypeID<T>(), values.getSize() > 0 ? &values[0] : nullptr,
                   values.getSize());
}

/// `VectorOfElements`, if `T` is one of the above.
template <typename T>
using IfHost = decltype(detail::constants(std::declval<const T&>()));

}  // namespace detail
}  // namespace acl
