// The time integrators take the same steps on ranks as on one device.
#include <gmock/gmock.h>

#include <cmath>

#include "job.hpp"
#include "support/failures.hpp"

namespace heddle {
namespace {

/// The cells, and then the time.
std::vector<float> integrate_between_moving_walls(const Device& device) {
  Scalar<float> t(device), dt(device, 0.5);
  Array<float> u(device, 40, Boundary::dirichlet(t));
  Program([&] {
    heun(std::tie(u, t), 0.1, [](auto x, auto now) { return std::tuple{laplacian(x) + now, 1}; });
    dormand_prince(u, t, dt, 10, [](auto x) { return laplacian(x); });
  }).run(4);
  std::vector<float> result = u.read();
  result.push_back(t.get());
  return result;
}

TEST(Integrators, AgreeWithOneDevice) {
  EXPECT_THAT(
      integrate_between_moving_walls(test::distributed()),
      testing::Pointwise(testing::FloatNear(1e-4), integrate_between_moving_walls(test::device())));
}

TEST(Integrators, ThrowOnEveryRankForANanOnOne) {
  const Device device = test::distributed();
  Array<float> u(device, 40);
  Scalar<float> t(device), dt(device, 0.1);
  u.view(39, 40) = NAN;
  Program([&] { dormand_prince(u, t, dt, 1, [](auto x) { return -x; }); }).run();
  EXPECT_TRUE(test::wait_throws(device, "NaN or infinite"));
}

}  // namespace
}  // namespace heddle
