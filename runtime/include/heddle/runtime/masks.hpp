// Statements and reductions over the cells where a condition holds.
#pragma once

#include <heddle/elements/casts.hpp>
#include <heddle/runtime/reductions.hpp>
#include <heddle/runtime/regions.hpp>
#include <limits>

namespace heddle {
namespace detail {

/// A field or an expression, and which of its cells count.
template <class X>
struct [[nodiscard]] Masked {
  using Value = decltype(select(Expr<bool>(), std::declval<const X&>(), std::declval<const X&>()));

  // NOLINTBEGIN(misc-unconventional-assign-operator)
  void operator=(const Value& value) && {
    static_assert(
        requires { operand.shape(); }, "heddle: only a field can be assigned to");
    operand = select(mask, value, operand);
  }
  void operator=(const Masked&) = delete;
  // NOLINTEND(misc-unconventional-assign-operator)
  void operator+=(const auto& value) && { std::move(*this) = operand + value; }
  void operator-=(const auto& value) && { std::move(*this) = operand - value; }
  void operator*=(const auto& value) && { std::move(*this) = operand * value; }
  void operator/=(const auto& value) && { std::move(*this) = operand / value; }

  /// The operand, with `neutral` in the other cells.
  template <class T>
  Expr<T> filled(T neutral) const {
    return select(mask, Expr<T>(operand), constant<T>(neutral));
  }

  Expr<bool> mask;
  X operand;
};

template <class T>
constexpr T highest =
    Floating<T> ? std::numeric_limits<T>::infinity() : std::numeric_limits<T>::max();
template <class T>
constexpr T lowest = Floating<T> ? static_cast<T>(-highest<T>) : std::numeric_limits<T>::lowest();

}  // namespace detail

/// `where(is_fluid, u) = value` leaves the other cells as they are, and `sum(where(is_fluid, e))`
/// leaves them out, even if they are NaN.
template <class T, int N>
detail::Masked<Field<T, N>> where(const Expr<bool>& mask, const Field<T, N>& field) {
  return {mask, {detail::Inside{}, detail::Inside::handle(field)}};
}
template <class T>
detail::Masked<Expr<T>> where(const Expr<bool>& mask, const Expr<T>& values) {
  return {mask, values};
}

template <class X>
auto sum(const detail::Masked<X>& cells, detail::Where at = detail::Where::current()) {
  return heddle::sum(cells.filled(detail::ValueOf<X>(0)), at);
}
template <class X>
auto product(const detail::Masked<X>& cells, detail::Where at = detail::Where::current()) {
  return heddle::product(cells.filled(detail::ValueOf<X>(1)), at);
}
template <class X>
auto min(const detail::Masked<X>& cells, detail::Where at = detail::Where::current()) {
  return heddle::min(cells.filled(detail::highest<detail::ValueOf<X>>), at);
}
template <class X>
auto max(const detail::Masked<X>& cells, detail::Where at = detail::Where::current()) {
  return heddle::max(cells.filled(detail::lowest<detail::ValueOf<X>>), at);
}

/// The colour of each cell of a chessboard: 0 where the coordinates add up to an even number.
template <class T, int N>
Expr<int> parity(const Field<T, N>& field) {
  Expr<int> total = cast<int>(field.index(0));
  for (int axis = 1; axis < N; ++axis) total = total + cast<int>(field.index(axis));
  return total & detail::constant<int>(1);
}

}  // namespace heddle
