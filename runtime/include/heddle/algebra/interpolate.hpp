#pragma once

#include <heddle/algebra/arithmetic.hpp>
#include <heddle/algebra/compound_field.hpp>

namespace heddle {
namespace detail {

Nodes interpolated(std::span<const ViewRef> views, const Leaves& point, const Boundary& outside);

template <class T, int N>
using PointIn = std::type_identity_t<AssignedParts<Vec<RealComponent<Field<T, N>>, N>>>;

}  // namespace detail

/// The field at a point, interpolated linearly along each axis. Cell `i` lies at coordinate `i`.
/// `outside` gives the cells beyond the field or view: as with any subscript, the field's own
/// boundary rules play no part.
template <detail::Algebraic T, int N>
auto interpolate(const Field<T, N>& u, const detail::PointIn<T, N>& point,
                 const Boundary& outside) {
  using namespace detail;
  const auto& handle = Inside::handle(u);
  if constexpr (Compound<T>) {
    return expr_of<ValueType<T>>(interpolated(handle.leaves(), point, outside));
  } else {
    return expr_of<ValueType<T>>(interpolated({&handle, 1}, point, outside));
  }
}

}  // namespace heddle
