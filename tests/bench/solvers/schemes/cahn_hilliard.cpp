// The Cahn-Hilliard equation with classical Runge-Kutta, its stages spelt in three ways.
#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class CahnHilliard : public Solver {
 public:
  void start() override { c_ = 0.1 + 0.5 * ripple(c_, 0); }
  void show(Results& results) const override { results.add_field("c", c_); }

  void define(Objective& objective) const override {
    objective.loss = [this] { return sum_of_squares(c_); };
    objective.add_input("c", c_);
  }

 protected:
  using Grid = hd::Field<float, 2>;
  static constexpr double dt = 0.02;

  explicit CahnHilliard(const Problem& problem) : c_(grid(problem)) {}

  static Grid grid(const Problem& problem) {
    return problem.field<float, 2>(hd::Boundary::periodic());
  }
  static Real rate(const Real& c) { return hd::laplacian(c * c * c - c - hd::laplacian(c)); }

  Grid c_;
};

class StagesAsExpressions : public CahnHilliard {
 public:
  explicit StagesAsExpressions(const Problem& problem) : CahnHilliard(problem) {
    record(problem, [&] {
      const Real k1 = rate(c_);
      const Real k2 = rate(c_ + dt / 2 * k1);
      const Real k3 = rate(c_ + dt / 2 * k2);
      const Real k4 = rate(c_ + dt * k3);
      c_ += dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4);
    });
  }
};

class StagesAsFields : public CahnHilliard {
 public:
  explicit StagesAsFields(const Problem& problem)
      : CahnHilliard(problem),
        k1_(grid(problem)),
        k2_(grid(problem)),
        k3_(grid(problem)),
        k4_(grid(problem)) {
    record(problem, [&] {
      k1_ = rate(c_);
      k2_ = rate(c_ + dt / 2 * k1_);
      k3_ = rate(c_ + dt / 2 * k2_);
      k4_ = rate(c_ + dt * k3_);
      c_ += dt / 6 * (k1_ + 2 * k2_ + 2 * k3_ + k4_);
    });
  }

 private:
  Grid k1_, k2_, k3_, k4_;
};

class StagesAsCalls : public CahnHilliard {
 public:
  explicit StagesAsCalls(const Problem& problem)
      : CahnHilliard(problem),
        stage_(grid(problem)),
        k_(grid(problem)),
        total_(grid(problem)),
        evaluate_([&] { k_ = rate(stage_); }, problem.options) {
    record(problem, [&] {
      stage_ = c_;
      evaluate_.run();
      total_ = k_;
      stage_ = c_ + dt / 2 * k_;
      evaluate_.run();
      total_ += 2 * k_;
      stage_ = c_ + dt / 2 * k_;
      evaluate_.run();
      total_ += 2 * k_;
      stage_ = c_ + dt * k_;
      evaluate_.run();
      c_ += dt / 6 * (total_ + k_);
    });
  }

 private:
  Grid stage_, k_, total_;
  hd::Program evaluate_;
};

}  // namespace

SolverPointer cahn_hilliard(const Problem& problem) {
  return std::make_unique<StagesAsExpressions>(problem);
}
SolverPointer cahn_hilliard_fields(const Problem& problem) {
  return std::make_unique<StagesAsFields>(problem);
}
SolverPointer cahn_hilliard_calls(const Problem& problem) {
  return std::make_unique<StagesAsCalls>(problem);
}

}  // namespace bench::solvers
