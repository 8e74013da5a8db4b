#include "job.hpp"
#include "runtime/adjoint/random_step.hpp"
#include "runtime/adjoint/solved_steps.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

TEST(Gradients, OfRandomStepsPassTheDotTestAndTaylors) {
  SKIP_UNLESS_FULL();
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    RandomStep(distributed(), seed).check();
  }
}

TEST(Gradients, OfLinearSolvesAndSparseProductsPassThemToo) {
  SKIP_UNLESS_FULL();
  check_implicit_transport(distributed());
  check_sparse_products(distributed());
  check_sparse_solve(distributed());
}

TEST(Gradients, OfExtremesAlongAnAxisAndOfPrefixSumsPassThemToo) {
  SKIP_UNLESS_FULL();
  check_extremes_and_prefix_sums(distributed());
}

TEST(Gradients, CrossTheRanksWithCheckpoints) {
  const Device device = distributed();
  Array<float> u(device, 48, Boundary::periodic()), factor(device, 48), d_u(device, 48),
      d_factor(device, 48);
  u = 1;
  factor = 1;
  const Program step([&] { u = factor * u(1); });
  const Adjoint adjoint(step, [&] { return u[0]; }, {{u, d_u}, {factor, d_factor}},
                        {.memory_bytes = 2500});
  EXPECT_EQ(adjoint.run(30).get(), 1);
  const std::vector<float> by_start = d_u.read(), by_factor = d_factor.read();
  for (int i = 0; i < 48; ++i) {
    EXPECT_EQ(by_start[i], i == 30) << i;
    EXPECT_EQ(by_factor[i], i < 30) << i;
  }
}

}  // namespace
}  // namespace heddle::test
