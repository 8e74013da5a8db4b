// The bridge to Heddle's own interface. Unlike ACL's other headers, it needs C++20.
#pragma once

#include <acl/DataTypes/aclArray.h>

#include <heddle/runtime/field.hpp>

namespace acl {
namespace detail {
FormulaRef shared_formula(TypeID type, const heddle::detail::ViewRef& view);
heddle::detail::ViewRef shared_view(const Element& array, TypeID type);
}  // namespace detail

CommandQueue fromHeddle(const heddle::Device& device);
heddle::Device toHeddle(const CommandQueue& queue);

/// An ACL array in the same memory. Either side sees what the other writes or swaps in.
template <typename T>
std::shared_ptr<Array<T>> fromHeddle(const heddle::Array<T>& array) {
  return std::make_shared<Array<T>>(
      detail::shared_formula(typeToTypeID<T>(), heddle::detail::Inside::handle(array)));
}

/// A Heddle array in the memory of an `Array` or a `Subvector`.
template <typename T>
heddle::Array<T> toHeddle(const Element& array) {
  return {heddle::detail::Inside{}, detail::shared_view(array, typeToTypeID<T>())};
}

}  // namespace acl
