// An ideal gas in N dimensions.
#pragma once

#include "grid.hpp"

namespace bench::solvers {

template <int N>
struct Gas {
  using Cell = hd::Vec<float, N + 2>;  // density, momentum and energy
  using State = hd::Expr<Cell>;
  static constexpr double gamma = 1.4;
  static constexpr int energy = N + 1;

  static Real pressure(const State& q) {
    Real momentum_squared = 0;
    for (int axis = 0; axis < N; ++axis)
      momentum_squared = momentum_squared + q[1 + axis] * q[1 + axis];
    return (gamma - 1) * (q[energy] - 0.5 * momentum_squared / q[0]);
  }

  static Real sound_speed(const State& q) { return hd::sqrt(gamma * pressure(q) / q[0]); }

  static Real fastest_wave(const State& q, int axis) {
    return hd::abs(q[1 + axis] / q[0]) + sound_speed(q);
  }

  static State flux(const State& q, int axis) {
    const Real speed = q[1 + axis] / q[0], p = pressure(q);
    State f = speed * q;
    f[1 + axis] = f[1 + axis] + p;
    f[energy] = f[energy] + p * speed;
    return f;
  }

  static void start(hd::Field<Cell, N>& q) {
    for (int k = 0; k <= energy; ++k) {
      const double mean = k == 0 ? 1 : k == energy ? 2.5 : 0;
      q.component(k) = mean + 0.2 * ripple(q.component(k), k);
    }
  }

  static void show(const hd::Field<Cell, N>& q, Results& results) {
    for (int k = 0; k <= energy; ++k) results.add_field(numbered("q", k), q.component(k));
  }
};

}  // namespace bench::solvers
