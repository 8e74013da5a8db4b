// Euler's equations in a periodic box: WENO5, Rusanov's flux, and three stages of SSP Runge-Kutta.
#include "schemes.hpp"
#include "weno.hpp"

namespace bench::solvers {
namespace {

template <int N>
class Euler : public Solver {
 public:
  explicit Euler(const Problem& problem)
      : q_(grid(problem)), q1_(grid(problem)), q2_(grid(problem)) {
    record(problem, [&] {
      Real speed = 0;
      for (int axis = 0; axis < N; ++axis) speed = speed + Gas<N>::fastest_wave(q_, axis);
      const Real dt = 0.8 / hd::max(speed);
      q1_ = q_ + dt * weno_rate<N>(q_);
      q2_ = 0.75 * q_ + 0.25 * (q1_ + dt * weno_rate<N>(q1_));
      q_ = 1.0 / 3 * q_ + 2.0 / 3 * (q2_ + dt * weno_rate<N>(q2_));
    });
  }

  void start() override { Gas<N>::start(q_); }
  void show(Results& results) const override { Gas<N>::show(q_, results); }

 private:
  using Grid = hd::Field<typename Gas<N>::Cell, N>;

  static Grid grid(const Problem& problem) {
    return problem.field<typename Gas<N>::Cell, N>(hd::Boundary::periodic());
  }

  Grid q_, q1_, q2_;
};

}  // namespace

SolverPointer euler3d(const Problem& problem) { return std::make_unique<Euler<3>>(problem); }
SolverPointer euler2d(const Problem& problem) { return std::make_unique<Euler<2>>(problem); }

}  // namespace bench::solvers
