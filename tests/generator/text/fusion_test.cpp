// How many kernels a Program becomes.
#include <gtest/gtest.h>

#include <heddle/heddle.hpp>

#include "support/text.hpp"

namespace heddle::test {
namespace {

class Fusion : public ::testing::TestWithParam<DeviceKind> {
 protected:
  Field<float, 2> grid() const { return {device, {512, 384}, Boundary::periodic()}; }
  static int kernels(detail::Callback<void()> body) { return kernel_count(Program(body).source()); }

  Device device = Device::offline(GetParam());
  Field<float, 2> u = grid(), v = grid(), w = grid();
};
INSTANTIATE_TEST_SUITE_P(, Fusion, ::testing::Values(DeviceKind::gpu, DeviceKind::cpu),
                         [](const auto& kind) {
                           return kind.param == DeviceKind::gpu ? "gpu" : "cpu";
                         });

TEST_P(Fusion, JoinsStatementsOverOneGrid) {
  const auto body = [&] {
    u += 2 * v;
    v = u * w(1, 0);
    u -= v;
  };
  EXPECT_EQ(kernels(body), 1);
}

TEST_P(Fusion, NeedsNoCopyForAnUpdateInPlace) {
  EXPECT_EQ(kernels([&] { u = u(1, 0) + u(0, -1); }), 1);
}

TEST_P(Fusion, NeedsNoKernelForASwap) {
  const auto body = [&] {
    v = u(1, 0);
    swap(u, v);
  };
  EXPECT_EQ(kernels(body), 1);
}

TEST_P(Fusion, KeepsGridsOfDifferentShapesApart) {
  Array<float> line(device, 100);
  const auto body = [&] {
    u += 1;
    line += 1;
  };
  EXPECT_EQ(kernels(body), 2);
}

TEST_P(Fusion, PutsReductionsBesideStores) {
  Scalar<float> total(device), peak(device);
  const auto body = [&] {
    u -= 0.5 * v;
    total = sum(u * u);
    peak = max(u);
  };
  EXPECT_EQ(kernels(body), kernels([&] { total = sum(u); }));
}

TEST_P(Fusion, MakesALatticeStepOneKernel) {
  std::vector<Field<float, 2>> f;
  for (int q = 0; q < 9; ++q) f.push_back(grid());
  const auto body = [&] {
    std::vector<Expr<float>> arrived;
    Expr<float> density = 0;
    for (int q = 0; q < 9; ++q) density += arrived.emplace_back(f[q](q % 3 - 1, q / 3 - 1));
    for (int q = 0; q < 9; ++q) f[q] = arrived[q] + 1.2 * (density / 9 - arrived[q]);
  };
  EXPECT_EQ(kernels(body), 1);
}

}  // namespace
}  // namespace heddle::test
