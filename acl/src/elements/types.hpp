// ACL's five types, and those that text can name.
#pragma once

#include <acl/aclTypes.h>

#include <algorithm>
#include <heddle/elements/type.hpp>
#include <optional>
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

/// In the order of `core::Type`. Text cannot compute with a half.
inline constexpr std::string_view opencl_names[] = {"bool",   "char", "uchar", "short",
                                                    "ushort", "int",  "uint",  "long",
                                                    "ulong",  "half", "float", "double"};

inline std::string_view opencl_name(core::Type type) {
  return opencl_names[static_cast<int>(type)];
}

inline std::optional<core::Type> type_called(std::string_view name) {
  const auto* found = std::ranges::find(opencl_names, name);
  if (found == std::end(opencl_names) || name == "half") return std::nullopt;
  return static_cast<core::Type>(found - opencl_names);
}

inline bool is_floating(core::Type type) { return type >= core::Type::f16; }

inline int bits_of(core::Type type) {
  constexpr int bits[] = {8, 8, 8, 16, 16, 32, 32, 64, 64, 16, 32, 64};
  return bits[static_cast<int>(type)];
}

inline core::Type signed_type(int bits) {
  using enum core::Type;
  return bits == 8 ? i8 : bits == 16 ? i16 : bits == 32 ? i32 : i64;
}

inline core::Type unsigned_type(int bits) {
  return static_cast<core::Type>(static_cast<int>(signed_type(bits)) + 1);
}

/// The integer type of the same signedness and twice the bits.
inline core::Type doubled(core::Type type) {
  if (type == core::Type::boolean || type >= core::Type::i64)
    fail("no integer is twice as wide as a {}", opencl_name(type));
  return static_cast<core::Type>(static_cast<int>(type) + 2);
}

}  // namespace acl::detail
