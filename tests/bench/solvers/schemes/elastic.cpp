// Elastic waves on Virieux's staggered grid of velocities and stresses.
#include <vector>

#include "grid.hpp"
#include "schemes.hpp"

namespace bench::solvers {
namespace {

class Elastic : public Solver {
 public:
  explicit Elastic(const Problem& problem) {
    for (int axis = 0; axis < 3; ++axis) {
      for (auto* fields : {&v_, &normal_, &shear_})
        fields->push_back(problem.field<float, 3>(hd::Boundary::fixed(0)));
    }
    record(problem, [&] {
      const double dt = 0.25, lambda = 1.5, mu = 0.75;
      for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        v_[i] += dt * (forward_difference<3>(normal_[i], i) + backward_difference<3>(shear_[k], j) +
                       backward_difference<3>(shear_[j], k));
      }
      const auto stretch = [&](int axis) { return backward_difference<3>(v_[axis], axis); };
      const Real dilation = stretch(0) + stretch(1) + stretch(2);
      for (int i = 0; i < 3; ++i) {
        const int j = (i + 1) % 3, k = (i + 2) % 3;
        normal_[i] += dt * (lambda * dilation + 2 * mu * stretch(i));
        shear_[i] += dt * mu * (forward_difference<3>(v_[j], k) + forward_difference<3>(v_[k], j));
      }
    });
  }

  void start() override {
    for (int k = 0; k < 3; ++k) v_[k] = 0.1 * ripple(v_[k], k);
  }

  void show(Results& results) const override {
    for (int k = 0; k < 3; ++k) {
      results.add_field(numbered("v", k), v_[k]);
      results.add_field(numbered("normal", k), normal_[k]);
      results.add_field(numbered("shear", k), shear_[k]);
    }
  }

 private:
  std::vector<hd::Field<float, 3>> v_, normal_;
  std::vector<hd::Field<float, 3>> shear_;  // yz, zx and xy
};

}  // namespace

SolverPointer elastic(const Problem& problem) { return std::make_unique<Elastic>(problem); }

}  // namespace bench::solvers
