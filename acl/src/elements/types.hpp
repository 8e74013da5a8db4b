// ACL's five types.
#pragma once

#include <acl/aclTypes.h>

#include <heddle/elements/type.hpp>
#include <string_view>

#include "fail.hpp"

namespace acl::detail {

namespace core = heddle::detail;

/// Calls `action` with a zero of the C++ type.
template <class Action>
auto with_type(TypeID type, Action action) {
  switch (type) {
    case TYPE_INT: return action(std::int32_t{});
    case TYPE_UINT: return action(std::uint32_t{});
    case TYPE_FLOAT: return action(float{});
    case TYPE_DOUBLE: return action(double{});
    case TYPE_LONG: return action(std::int64_t{});
  }
  fail("{} is not a TypeID", static_cast<int>(type));
}

inline core::Type core_type(TypeID type) {
  return with_type(type, [](auto zero) { return core::type_of<decltype(zero)>; });
}

inline std::size_t bytes_of(TypeID type) {
  return with_type(type, [](auto zero) { return sizeof zero; });
}

inline core::Number number_at(TypeID type, const void* values, std::size_t i = 0) {
  return with_type(type,
                   [&]<class T>(T) { return core::Number(static_cast<const T*>(values)[i]); });
}

inline constexpr std::string_view type_names[] = {"int", "uint", "float", "double", "long"};

inline std::string_view name_of(TypeID type) {
  return with_type(type, [&](auto) { return type_names[type]; });
}

}  // namespace acl::detail
