// Shallow water in a basin, in double, with Rusanov's flux.
#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class ShallowWater : public Solver {
 public:
  explicit ShallowWater(const Problem& problem)
      : q_(problem.field<Cell, 2>(hd::Boundary::mirror())) {
    for (const int axis : {0, 1}) {
      for (const hd::Side side : {hd::Side::low, hd::Side::high})
        q_.component(1 + axis).set_boundary(axis, side, hd::Boundary::dirichlet(0));
    }
    record(problem, [&] {
      const double dt = 0.08;
      const State q = q_;
      State outflow;
      for (const int axis : {0, 1}) {
        const State next = along<2>(q, axis, 1);
        const auto speed = hd::max(fastest_wave(q, axis), fastest_wave(next, axis));
        const State face = 0.5 * (flux(q, axis) + flux(next, axis) - speed * (next - q));
        outflow = outflow + backward_difference<2>(face, axis);
      }
      q_ -= dt * outflow;
    });
  }

  void start() override {
    for (int k = 0; k < 3; ++k)
      q_.component(k) = (k == 0 ? 1 : 0) + 0.2 * ripple(q_.component(k), k);
  }

  void show(Results& results) const override {
    for (int k = 0; k < 3; ++k) results.add_field(numbered("q", k), q_.component(k));
  }

  void define(Objective& objective) const override {
    objective.loss = [this] { return sum_of_squares(q_.component(0)); };
    for (int k = 0; k < 3; ++k) objective.add_input(numbered("q", k), q_.component(k));
  }

 private:
  using Cell = hd::Vec<double, 3>;  // depth and discharge
  using State = hd::Expr<Cell>;
  static constexpr double gravity = 9.81;

  static hd::Expr<double> fastest_wave(const State& q, int axis) {
    return hd::abs(q[1 + axis] / q[0]) + hd::sqrt(gravity * q[0]);
  }

  static State flux(const State& q, int axis) {
    State f = q[1 + axis] / q[0] * q;
    f[1 + axis] = f[1 + axis] + 0.5 * gravity * q[0] * q[0];
    return f;
  }

  hd::Field<Cell, 2> q_;
};

}  // namespace

SolverPointer shallow_water(const Problem& problem) {
  return std::make_unique<ShallowWater>(problem);
}

}  // namespace bench::solvers
