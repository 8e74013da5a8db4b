// Gray and Scott's reaction between walls, with the nine-point Laplacian.
#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class GrayScott : public Solver {
 public:
  explicit GrayScott(const Problem& problem)
      : u_(problem.field<float, 2>(hd::Boundary::mirror())),
        v_(problem.field<float, 2>(hd::Boundary::mirror())) {
    record(problem, [&] {
      const double feed = 0.055, kill = 0.062;
      const Real reaction = u_ * v_ * v_;
      u_ += laplacian(u_) - reaction + feed * (1 - u_);
      v_ += 0.5 * laplacian(v_) + reaction - (feed + kill) * v_;
    });
  }

  void start() override {
    u_ = 0.5 + 0.2 * ripple(u_, 0);
    v_ = 0.25 + 0.2 * ripple(v_, 1);
  }

  void show(Results& results) const override {
    results.add_field("u", u_);
    results.add_field("v", v_);
  }

 private:
  static Real laplacian(const Real& u) {
    return 0.2 * (u(1, 0) + u(-1, 0) + u(0, 1) + u(0, -1)) +
           0.05 * (u(1, 1) + u(-1, 1) + u(1, -1) + u(-1, -1)) - u;
  }

  hd::Field<float, 2> u_, v_;
};

}  // namespace

SolverPointer gray_scott(const Problem& problem) { return std::make_unique<GrayScott>(problem); }

}  // namespace bench::solvers
