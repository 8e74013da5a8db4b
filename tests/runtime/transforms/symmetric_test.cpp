#include "direct_sums.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

using CosineAndSine = WithTransforms;

/// The weight of cell j in wave k, as SciPy defines it.
double symmetric_entry(bool is_sine, int type, double k, double j, double n) {
  const auto wave = [&](double turns) {
    return is_sine ? std::sin(std::numbers::pi * turns) : std::cos(std::numbers::pi * turns);
  };
  const double lowest = is_sine ? 1 : 0;
  switch (type) {
    case 1:
      return is_sine ? 2 * wave((j + 1) * (k + 1) / (n + 1))
                     : (j == 0 || j == n - 1 ? 1 : 2) * wave(j * k / (n - 1));
    case 2: return 2 * wave((j + 0.5) * (k + lowest) / n);
    case 3: return (j == lowest * (n - 1) ? 1 : 2) * wave((j + lowest) * (k + 0.5) / n);
    default: return 2 * wave((j + 0.5) * (k + 0.5) / n);
  }
}

template <class T, int N>
void check_symmetric(bool is_sine, int type, const std::array<std::int64_t, N>& shape) {
  SCOPED_TRACE((is_sine ? "sine " : "cosine ") + std::to_string(type) +
               testing::PrintToString(shape));
  Field<T, N> u(device(), shape), v(device(), shape);
  const Waves values = fill_at_random(u);
  const auto entry = [&](auto k, auto j, auto n) {
    return symmetric_entry(is_sine, type, double(k), double(j), double(n));
  };
  is_sine ? sine_transform(v, u, type) : cosine_transform(v, u, type);
  EXPECT_TRUE(are_close<T>(waves_of(v), along_each_axis(values, shape, entry)));
  is_sine ? inverse_sine_transform(v, v, type) : inverse_cosine_transform(v, v, type);
  EXPECT_TRUE(are_close<T>(waves_of(v), values));
}

TEST_F(CosineAndSine, AreTheDirectSums) {
  check_symmetric<float, 2>(false, 2, {6, 5});
  check_symmetric<float, 2>(true, 4, {6, 5});
  check_symmetric<float, 1>(true, 1, {2});
}

TEST_F(CosineAndSine, TakeEveryTypeAndManySizes) {
  SKIP_UNLESS_FULL();
  SKIP_WITHOUT_DOUBLE();
  for (const bool is_sine : {false, true}) {
    for (int type = 1; type <= 4; ++type) {
      check_symmetric<double, 1>(is_sine, type, {37});
      check_symmetric<float, 3>(is_sine, type, {5, 2, 6});
      if (is_sine || type > 1) check_symmetric<double, 2>(is_sine, type, {1, 4});
    }
  }
}

TEST_F(CosineAndSine, SolvePoissonBetweenWallsInAProgram) {
  Field<float, 2> x(device(), {6, 5}, Boundary::dirichlet(0)), b(device(), {6, 5});
  const Waves right_side = fill_at_random(b);
  const auto eigenvalue = [&](int axis) {
    return 2 * cospi(cast<float>(x.index(axis) + 1) / x.shape()[axis]) - 2;
  };
  Program([&] {
    sine_transform(x, b);
    inverse_sine_transform(x, x / (eigenvalue(0) + eigenvalue(1)));
    b = laplacian(x);
  }).run();
  EXPECT_TRUE(are_close(waves_of(b), right_side, 1e-5));
}

TEST_F(CosineAndSine, RefuseWhatIsNotDefined) {
  Field<float, 2> u(device(), {4, 1}), v(device(), {4, 2});
  const char* here = "symmetric_test.cpp:";
  EXPECT_TRUE(throws_with([&] { sine_transform(u, u, 5); }, "sine_transform", "not 5", here));
  EXPECT_TRUE(throws_with([&] { cosine_transform(u, u, 1); }, "two cells", "4 x 1", here));
  EXPECT_TRUE(throws_with([&] { inverse_sine_transform(u, v); }, "4 x 1", "4 x 2", here));
}

}  // namespace
}  // namespace heddle::test
