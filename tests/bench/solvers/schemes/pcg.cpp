// Conjugate gradients for -∇·(k ∇x) = b in double, with Jacobi's preconditioner.
#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class ConjugateGradients : public Solver {
 public:
  explicit ConjugateGradients(const Problem& problem)
      : k_(problem.field<double, 3>(hd::Boundary::mirror())),
        diagonal_(grid(problem)),
        x_(grid(problem)),
        r_(grid(problem)),
        z_(grid(problem)),
        p_(grid(problem)),
        q_(grid(problem)),
        rho_(problem.device) {
    record(problem, [&] {
      q_ = -conduction(k_, p_);
      const auto alpha = rho_ / hd::sum(p_ * q_);
      x_ += alpha * p_;
      r_ -= alpha * q_;
      z_ = r_ / diagonal_;
      const auto next = hd::sum(r_ * z_);
      p_ = z_ + next / rho_ * p_;
      rho_ = next;
    });
  }

  void start() override {
    k_ = 1 + 0.5 * ripple(k_, 1);
    diagonal_ = 6 * k_ + 0.5 * hd::laplacian(k_);
    r_ = 0.1 + ripple(r_, 0);
    p_ = r_ / diagonal_;
    rho_ = hd::sum(r_ * p_);
  }

  void show(Results& results) const override {
    results.add_field("x", x_);
    results.add_field("r", r_);
  }

 private:
  using Grid = hd::Field<double, 3>;

  static Grid grid(const Problem& problem) {
    return problem.field<double, 3>(hd::Boundary::fixed(0));
  }

  Grid k_, diagonal_, x_, r_, z_, p_, q_;
  hd::Scalar<double> rho_;
};

}  // namespace

SolverPointer pcg(const Problem& problem) { return std::make_unique<ConjugateGradients>(problem); }

}  // namespace bench::solvers
