#pragma once

#include <heddle/elements/expr.hpp>

namespace heddle {

/// Converts as `static_cast` does, except that a floating value saturates when it becomes an
/// integer, with NaN giving 0. `cast<half>` rounds to the nearest half and gives a float.
template <detail::Storable T, detail::Operand X>
Expr<detail::Loaded<T>> cast(const X& value, Rounding rounding = Rounding::usual) {
  using namespace detail;
  if constexpr (Flexible<X> && Floating<T>) {
    if (rounding == Rounding::usual) return value;  // so that cast<float>(0.1) needs no double
  } else if constexpr (HostNumber<X> && std::same_as<T, half>) {
    if (rounding == Rounding::usual) {
      return Inside::make<Expr<float>>(make_host_number(Type::f16, Number(value)));
    }
  }
  return Inside::make<Expr<Loaded<T>>>(make_convert(type_of<T>, node_of(value), rounding));
}

/// Converts to the nearest value that the integer type `T` holds.
template <detail::Integer T, detail::Operand X>
Expr<T> saturate_cast(const X& value, Rounding rounding = Rounding::usual) {
  using namespace detail;
  return Inside::make<Expr<T>>(make_convert(type_of<T>, node_of(value), rounding, true));
}

/// The same bits as another type of the same size.
template <detail::Computable T, detail::Symbolic X>
Expr<T> bit_cast(const X& value) {
  using From = detail::ValueOf<X>;
  static_assert(sizeof(T) == sizeof(From) && !std::same_as<T, bool> && !std::same_as<From, bool>,
                "heddle: bit_cast needs two number types of one size: use cast<T>() first");
  return detail::apply<T, From>(detail::Op::bit_cast, value);
}

}  // namespace heddle
