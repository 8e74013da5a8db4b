// Functions of complex numbers and quaternions.
#pragma once

#include <heddle/algebra/linear.hpp>

namespace heddle {
namespace detail {

template <class X>
concept DeviceHypercomplex = Hypercomplex<X> && DeviceCompound<X>;
template <class X>
concept DeviceComplex = SameShape<X, Complex<int>> && DeviceCompound<X>;

Nodes conjugate_of(const Nodes& number);

}  // namespace detail

template <detail::DeviceHypercomplex A>
auto conj(const A& a) {
  using V = detail::ShapedLike<A, detail::ComponentType<A>>;
  return detail::expr_of<V>(detail::conjugate_of(detail::nodes_for<V>(a)));
}

template <detail::DeviceHypercomplex A>
auto inverse(const A& a) {
  return detail::constant<detail::RealComponent<A>>(1) / a;
}

template <detail::DeviceComplex A>
auto abs(const A& a) {
  const Expr<detail::ValueType<A>> z = a;
  return heddle::hypot(z.re, z.im);
}

template <detail::DeviceComplex A>
auto arg(const A& a) {
  const Expr<detail::ValueType<A>> z = a;
  return heddle::atan2(z.im, z.re);
}

template <class A, class B>
  requires detail::Operands<A, B>
auto polar(const A& radius, const B& angle) {
  using T = detail::Real<A, B>;
  const Expr<T> r = radius, phi = angle;
  return Expr<Complex<T>>(r * heddle::cos(phi), r * heddle::sin(phi));
}

template <detail::DeviceComplex A>
auto exp(const A& a) {
  const Expr<detail::ValueType<A>> z = a;
  return heddle::polar(heddle::exp(z.re), z.im);
}

/// The vector turned by a unit quaternion: `q v conj(q)`.
template <detail::SameShape<Quaternion<int>> Q, detail::SameShape<Vec<int, 3>> A>
  requires detail::CompoundOperands<Q, A>
auto rotate(const Q& rotation, const A& vector) {
  using T = detail::RealComponent<Q, A>;
  const Expr<Quaternion<T>> q = rotation;
  const Expr<Vec<T, 3>> v = vector, axis(q.x, q.y, q.z);
  const auto half_turn = heddle::cross(axis, v);
  const auto turn = half_turn + half_turn;
  return v + q.w * turn + heddle::cross(axis, turn);
}

}  // namespace heddle
