// Interpolation beside cells that are not finite.
#include <cmath>
#include <heddle/heddle.hpp>
#include <limits>

#include "support/device.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

constexpr float nan = std::numeric_limits<float>::quiet_NaN();

TEST(Interpolate, LeavesOutACellOfWeightZero) {
  Array<float> u(device(), std::vector{5.F, 7.F, infinity, 9.F, -3e38F, 3e38F});
  Array<float> x(device(), std::vector{1.F, 2.F, 3.F, 5.F, 0.F, 0.5F, 1.5F, 2.5F, 4.5F, 5.5F});
  for_each(x.size(), [&](Index i) { x[i] = interpolate(u, {x[i]}, Boundary::fixed(nan)); });
  std::vector<float> values = x.read();
  EXPECT_TRUE(std::isnan(values.back()));
  values.pop_back();
  EXPECT_EQ(values, (std::vector<float>{7, infinity, 9, 3e38F, 5, 6, infinity, infinity, 0}));
}

TEST(Interpolate, LeavesOutACellOfWeightZeroAlongEachAxisOfAVectorField) {
  using Pair = Vec<float, 2>;
  Field<Pair, 3> u(device(), {2, 2, 2});
  std::vector<Pair> cells(8, Pair{nan, infinity});
  cells[0] = {1, 2};
  cells[2] = {3, 6};
  u.write(cells);
  Array<Pair> at(device(), 1);
  // The weight of cell -1 rounds to 0.
  for_each(1, [&](Index i) { at[i] = interpolate(u, {0, 0.5, -1e-20}, Boundary::periodic()); });
  EXPECT_EQ(at.read()[0], (Pair{2, 4}));
}

}  // namespace
}  // namespace heddle::test
