// The rate of change of a gas, by WENO5 and Rusanov's flux.
#pragma once

#include "gas.hpp"

namespace bench::solvers {

inline Real squared(const Real& x) { return x * x; }

// Jiang and Shu's value at the face between c and d, seen from c.
inline Real weno5(const Real& a, const Real& b, const Real& c, const Real& d, const Real& e) {
  const Real rough0 = 13.0 / 12 * squared(a - 2 * b + c) + 0.25 * squared(a - 4 * b + 3 * c);
  const Real rough1 = 13.0 / 12 * squared(b - 2 * c + d) + 0.25 * squared(b - d);
  const Real rough2 = 13.0 / 12 * squared(c - 2 * d + e) + 0.25 * squared(3 * c - 4 * d + e);
  const Real w0 = 0.1 / squared(1e-6 + rough0);
  const Real w1 = 0.6 / squared(1e-6 + rough1);
  const Real w2 = 0.3 / squared(1e-6 + rough2);
  return (w0 * (2 * a - 7 * b + 11 * c) + w1 * (5 * c - b + 2 * d) + w2 * (2 * c + 5 * d - e)) /
         (6 * (w0 + w1 + w2));
}

template <int N>
typename Gas<N>::State weno_rate(const typename Gas<N>::State& q, int first_axis = 0) {
  using State = typename Gas<N>::State;
  State total;
  for (int axis = first_axis; axis < N; ++axis) {
    const auto at = [&](int cells) { return along<N>(q, axis, cells); };
    const State left = hd::componentwise(weno5, at(-2), at(-1), at(0), at(1), at(2));
    const State right = hd::componentwise(weno5, at(3), at(2), at(1), at(0), at(-1));
    const Real speed = hd::max(Gas<N>::fastest_wave(left, axis), Gas<N>::fastest_wave(right, axis));
    const State flux =
        0.5 * (Gas<N>::flux(left, axis) + Gas<N>::flux(right, axis) - speed * (right - left));
    total = total - (flux - along<N>(flux, axis, -1));
  }
  return total;
}

}  // namespace bench::solvers
