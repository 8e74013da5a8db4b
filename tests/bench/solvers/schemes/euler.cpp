// Euler's equations in a periodic box: WENO5, Rusanov's flux, and three stages of SSP Runge-Kutta.
#include "gas.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

Real squared(const Real& x) { return x * x; }

// Jiang and Shu's value at the face between c and d, seen from c.
Real weno5(const Real& a, const Real& b, const Real& c, const Real& d, const Real& e) {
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
class Euler : public Solver {
 public:
  explicit Euler(const Problem& problem)
      : q_(grid(problem)), q1_(grid(problem)), q2_(grid(problem)) {
    record(problem, [&] {
      Real speed = 0;
      for (int axis = 0; axis < N; ++axis) speed = speed + Gas<N>::fastest_wave(q_, axis);
      const Real dt = 0.8 / hd::max(speed);
      q1_ = q_ + dt * rate(q_);
      q2_ = 0.75 * q_ + 0.25 * (q1_ + dt * rate(q1_));
      q_ = 1.0 / 3 * q_ + 2.0 / 3 * (q2_ + dt * rate(q2_));
    });
  }

  void start() override { Gas<N>::start(q_); }
  void show(Results& results) const override { Gas<N>::show(q_, results); }

 private:
  using State = typename Gas<N>::State;
  using Grid = hd::Field<typename Gas<N>::Cell, N>;

  static Grid grid(const Problem& problem) {
    return problem.field<typename Gas<N>::Cell, N>(hd::Boundary::periodic());
  }

  static State rate(const State& q) {
    State total;
    for (int axis = 0; axis < N; ++axis) {
      const auto at = [&](int cells) { return along<N>(q, axis, cells); };
      const State left = hd::componentwise(weno5, at(-2), at(-1), at(0), at(1), at(2));
      const State right = hd::componentwise(weno5, at(3), at(2), at(1), at(0), at(-1));
      const Real speed =
          hd::max(Gas<N>::fastest_wave(left, axis), Gas<N>::fastest_wave(right, axis));
      const State flux =
          0.5 * (Gas<N>::flux(left, axis) + Gas<N>::flux(right, axis) - speed * (right - left));
      total = total - (flux - along<N>(flux, axis, -1));
    }
    return total;
  }

  Grid q_, q1_, q2_;
};

}  // namespace

SolverPointer euler3d(const Problem& problem) { return std::make_unique<Euler<3>>(problem); }
SolverPointer euler2d(const Problem& problem) { return std::make_unique<Euler<2>>(problem); }

}  // namespace bench::solvers
