// The viscous Burgers equations between walls, with central differences and three stages.
#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Burgers : public Solver {
 public:
  explicit Burgers(const Problem& problem)
      : u_(problem.field<Cell, 2>(hd::Boundary::dirichlet(0))) {
    record(problem, [&] {
      const Velocity u1 = hd::stage(advanced(u_), u_);
      const Velocity u2 = hd::stage(0.75 * u_ + 0.25 * advanced(u1), u_);
      u_ = 1.0 / 3 * u_ + 2.0 / 3 * advanced(u2);
    });
  }

  void start() override {
    for (const int k : {0, 1}) u_.component(k) = 0.5 * ripple(u_.component(k), k);
  }

  void show(Results& results) const override {
    for (const int k : {0, 1}) results.add_field(numbered("u", k), u_.component(k));
  }

 private:
  using Cell = hd::Vec<float, 2>;
  using Velocity = hd::Expr<Cell>;

  static Velocity advanced(const Velocity& u) {
    const double dt = 0.2, viscosity = 0.2;
    return u + dt * (viscosity * hd::laplacian(u) - hd::gradient<2>(u) * u);
  }

  hd::Field<Cell, 2> u_;
};

}  // namespace

SolverPointer burgers(const Problem& problem) { return std::make_unique<Burgers>(problem); }

}  // namespace bench::solvers
