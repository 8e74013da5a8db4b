// Sparse products and linear solves give on ranks what they do on one device.
#include <gmock/gmock.h>

#include <cmath>

#include "job.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"
#include "support/values.hpp"

namespace heddle {
namespace {

/// A ring of nodes, of which the first is joined to all.
std::vector<float> multiply_by_a_ring(const Device& device) {
  constexpr int n = 70;
  std::vector<int> starts{0, n}, columns = test::counting(n);
  for (int i = 1; i < n; ++i) {
    columns.insert(columns.end(), {(i + 1) % n, i - 1});
    starts.push_back(static_cast<int>(columns.size()));
  }
  const auto values = test::tabulate<float>(starts.back(), [](int k) { return std::sin(k); });
  const SparseMatrix<float> a(device, n, n, starts, columns, values);
  Array<float> x(device, test::counting<float>(n));
  Program([&] { x += a * x; }).run(2);
  return x.read();
}

TEST(LinearSolves, MultiplyByASparseMatrixAsOneDeviceDoes) {
  EXPECT_EQ(multiply_by_a_ring(test::distributed()), multiply_by_a_ring(test::device()));
}

std::vector<float> solve_on_faces(const Device& device) {
  const Domain box(Axis(14, 0, 14), Axis(11, 0, 11).periodic());
  Field<float, 2> u(device, box.faces(0), Boundary::dirichlet(1));
  solve_linear(
      u, [](auto v) { return 2 * v - v(0, -1) - laplacian(v); },
      sin(position(u, 0) * position(u, 1)), {}, [](auto r) { return r + 0.1 * laplacian(r); });
  return u.read();
}

TEST(LinearSolves, GiveAtOnceWhatOneDeviceDoes) {
  SKIP_UNLESS_FULL();
  EXPECT_THAT(solve_on_faces(test::distributed()),
              testing::Pointwise(testing::FloatNear(1e-5), solve_on_faces(test::device())));
}

TEST(LinearSolves, ConvergeAndThrowOnEveryRank) {
  SKIP_UNLESS_FULL();
  constexpr int n = 12;
  const Device device = test::distributed();
  Array<float> x(device, n, Boundary::fixed(1)), b(device, n);
  const Program solve([&] {
    solve_linear(x, [](auto v) { return laplacian(v); }, b, {.conjugate_gradients = true});
  });
  solve.run();
  EXPECT_THAT(x.read(), testing::Each(testing::FloatNear(1, 1e-4)));
  b.view(n - 1, n) = NAN;
  EXPECT_TRUE(test::throws_with(
      [&] {
        solve.run();
        device.wait();
      },
      "NaN"));
}

}  // namespace
}  // namespace heddle
