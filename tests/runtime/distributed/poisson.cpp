// solve_poisson gives on ranks what it does on one device, within its tolerance.
#include <gmock/gmock.h>

#include "job.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

std::vector<double> solve_along_a_line(const Device& device) {
  Array<double> x(device, 7, Boundary::mirror()),
      b(device, std::vector{1.0, -2.0, 0.0, 4.0, 0.0, -4.0, 1.0});
  const Program solve([&] { solve_poisson(x, b); });
  solve.run();
  std::vector<double> solution = x.read();
  b.view(6, 7) = 8;
  EXPECT_TRUE(test::throws_with(
      [&] {
        solve.run();
        device.wait();
      },
      "needs a mean of 0, not 1"));
  return solution;
}

std::vector<double> solve_around_a_solid(const Device& device) {
  const Domain box(Axis(5, 0, 1).periodic(), Axis::stretched({0, 0.1, 0.3, 0.4, 0.6, 0.7, 0.9, 1,
                                                              1.3, 1.4, 1.5, 1.7, 2, 2.1}));
  Field<double, 2> x(device, box.cells(), Boundary::robin(1, 2, 3));
  x.set_boundary(1, Side::low, Boundary::dirichlet(position(x, 0)));
  solve_poisson(
      x, sin(5 * position(x, 1)), {},
      {.coefficient = 1 + position(x, 0), .solid = (x.index(0) == 2) & (x.index(1) / 4 == 1)});
  return x.read();
}

void expect_the_same_on_ranks(std::vector<double> (*solve)(const Device&)) {
  EXPECT_THAT(solve(test::distributed()),
              testing::Pointwise(testing::DoubleNear(1e-8), solve(test::device())));
}

TEST(Poisson, SolvesOrThrowsOnEveryRank) {
  SKIP_WITHOUT_DOUBLE();
  SKIP_UNLESS_FULL();
  expect_the_same_on_ranks(solve_along_a_line);
}

TEST(Poisson, TakesAStretchedDomainAndCoefficientsOnRanks) {
  SKIP_WITHOUT_DOUBLE();
  SKIP_UNLESS_FULL();
  expect_the_same_on_ranks(solve_around_a_solid);
}

}  // namespace
}  // namespace heddle
