// Ranks whose devices differ must still record the same kernels.
#include <gmock/gmock.h>

#include <numeric>

#include "job.hpp"
#include "runtime/device/introspection.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

/// A GPU on the last rank, and a CPU of its own size on each other one.
Device unlike_devices() {
  const auto adjust = [](detail::Target& target) {
    const bool is_gpu = test::rank() == test::ranks() - 1;
    target.architecture = is_gpu ? detail::Architecture::gpu : detail::Architecture::cpu;
    target.compute_units = 1 + test::rank();
  };
  return mpi::distribute(MPI_COMM_WORLD, detail::reopen(test::device(), adjust));
}

struct Bead {
  float position;
};
HEDDLE_STRUCT(Bead, position);

TEST(UnlikeDevices, ShareASolveAlongLines) {
  const Device device = unlike_devices();
  Field<double, 2> x(device, {24, 16}, Boundary::periodic()), b = x.clone();
  b = 1;
  solve_tridiagonal(x, -1.0, 4.0, -1.0, b, 0);
  EXPECT_THAT(x.read(), testing::Each(testing::DoubleNear(0.5, 1e-14)));
}

TEST(UnlikeDevices, ShareASortAndAPrefixSum) {
  SKIP_UNLESS_FULL();
  const Device device = unlike_devices();
  std::vector<int> expected = test::pattern(70'000);
  Array<int> values(device, expected);
  sort(values);
  inclusive_sum(values, values);
  std::ranges::sort(expected);
  std::partial_sum(expected.begin(), expected.end(), expected.begin());
  EXPECT_EQ(values.read(), expected);
}

TEST(UnlikeDevices, ShareParticles) {
  SKIP_UNLESS_FULL();
  const Device device = unlike_devices();
  Particles<Bead> beads(device, Domain(Axis(8, 0, 8).periodic()), 100, 1.5);
  Array<float> density(device, 8);
  beads.add(8, [](auto& p, Index i) { p.position = cast<float>(i); });
  beads.for_each([&](auto& p) {
    Var<float> neighbours;
    beads.for_neighbours(p, [&](const auto&, const auto&) { neighbours += 1; });
    p.position += neighbours;
  });
  beads.deposit(density, 1);
  EXPECT_EQ(beads.read().back().position, 1);
  EXPECT_THAT(density.read(), testing::Each(1));
}

}  // namespace
}  // namespace heddle
