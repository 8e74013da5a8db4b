#include <gmock/gmock.h>

#include <cmath>

#include "runtime/algorithms/architectures.hpp"
#include "support/failures.hpp"

namespace heddle::test {
namespace {

ON_EACH_ARCHITECTURE(Sparse);

/// Small whole numbers, so that every order of summation gives the same.
template <class T>
struct RandomRows {
  RandomRows(const std::vector<int>& lengths, int width) : columns(width) {
    std::mt19937 engine(3);
    for (const int length : lengths) {
      for (int k = 0; k < length; ++k) {
        indices.push_back(static_cast<int>(engine() % width));
        values.push_back(static_cast<T>(static_cast<int>(engine() % 9) - 4));
      }
      starts.push_back(indices.size());
    }
  }

  SparseMatrix<T> on(const Device& device) const {
    return {device, std::ssize(starts) - 1, columns, starts, indices, values};
  }
  std::vector<T> times(const std::vector<T>& x) const {
    return tabulate<T>(std::ssize(starts) - 1, [&](int row) {
      T sum = 0;
      for (auto k = starts[row]; k < starts[row + 1]; ++k) sum += values[k] * x[indices[k]];
      return sum;
    });
  }

  int columns;
  std::vector<std::size_t> starts{0};
  std::vector<int> indices;
  std::vector<T> values;
};

/// Rows of every length from 0 to 30, and some that take two, three and four levels.
std::vector<int> ragged_lengths() {
  std::vector<int> lengths = scattered(1500, 0, 30);
  lengths[3] = 64;
  lengths[40] = 65;
  lengths[700] = 4097;
  lengths.back() = on_oclgrind() ? 200 : 64 * 64 * 64 + 1;
  return lengths;
}

TEST_P(Sparse, MultipliesRowsOfOneLength) {
  const RandomRows<float> rows(std::vector(77, 5), 31);
  const std::vector<float> cells = scattered<float>(31, -5, 5);
  Array<float> x(device, cells), y(device, 77);
  y = rows.on(device) * x;
  EXPECT_EQ(y.read(), rows.times(cells));
}

TEST_P(Sparse, MultipliesRaggedEmptyAndVeryLongRows) {
  SKIP_WITHOUT_DOUBLE();
  const RandomRows<double> rows(ragged_lengths(), 2001);
  const std::vector<double> cells = scattered<double>(2001, -5, 5);
  Array<double> x(device, cells), y(device, 1500);
  const SparseMatrix<double> a = rows.on(device);
  Program([&] { y = a * x; }, {.checked = true}).run();
  EXPECT_EQ(y.read(), rows.times(cells));
}

TEST_P(Sparse, IsAnExpressionOfExpressionsThatOutlivesItsHandle) {
  const RandomRows<float> rows(scattered(40, 0, 4), 40);
  std::vector<float> cells = scattered<float>(40, -2, 2);
  Array<float> x(device, cells);
  std::optional a = rows.on(device);
  const Program step([&] {
    const Expr<float> old = x;
    x = *a * (*a * (x + 1));
    x -= *a * old;
  });
  a.reset();
  step.run(2);
  for (int i = 0; i < 2; ++i) {
    const auto twice =
        rows.times(rows.times(tabulate<float>(40, [&](int k) { return cells[k] + 1; })));
    const auto once = rows.times(cells);
    cells = tabulate<float>(40, [&](int k) { return twice[k] - once[k]; });
  }
  EXPECT_EQ(x.read(), cells);
}

TEST_P(Sparse, PassesOnNanOnlyToTheRowsThatReadIt) {
  const SparseMatrix<float> a(device, 4, 3, {0, 1, 1, 4, 5}, {0, 2, 1, 2, 1}, {1, 2, 3, 4, 5});
  Array<float> x(device, std::vector<float>{NAN, 1, infinity}), y(device, 4);
  y = a * x;
  EXPECT_THAT(y.read(), testing::ElementsAre(testing::IsNan(), 0, infinity, 5));
}

TEST(SparseProduct, HasTheSameBitsOnEachArchitecture) {
  SKIP_IF_LOOPS_ARE_CUT();
  const RandomRows<float> rows(scattered(100, 0, 90), 50);
  const auto cells = tabulate<float>(50, [](int i) { return std::sin(i); });
  const auto product_on = [&](Architecture architecture) {
    Array<float> x(device_like(architecture), cells), y(x.device(), 100);
    y = rows.on(x.device()) * x;
    return y.read();
  };
  EXPECT_EQ(product_on(Architecture::cpu), product_on(Architecture::gpu));
}

TEST(SparseMatrices, GiveTheirDiagonalWithRepeatedEntriesAdded) {
  const SparseMatrix<float> a(device(), 3, 2, {0, 3, 4, 5}, {0, 1, 0, 0, 1}, {1, 2, 3, 4, 5});
  Array<float> diagonal(device(), a.rows());
  diagonal = a.diagonal();
  EXPECT_THAT(diagonal.read(), testing::ElementsAre(4, 0, 0));
}

TEST(SparseMatrices, MayHaveNoEntries) {
  Array<float> x(device(), 3), y(device(), std::vector<float>{1, 2}), none(device(), 0);
  y = SparseMatrix<float>(device(), 2, 3, {0, 0, 0}, {}, {}) * x;
  EXPECT_THAT(y.read(), testing::ElementsAre(0, 0));
  none = SparseMatrix<float>(device(), 0, 3, {0}, {}, {}) * x;
  EXPECT_THAT(none.read(), testing::IsEmpty());
}

TEST(SparseMatrices, RefuseBadIndices) {
  const auto make = [](const std::vector<int>& starts, const std::vector<int>& columns) {
    return [=] { SparseMatrix<float>(device(), 2, 3, starts, columns, {1, 2}); };
  };
  EXPECT_TRUE(
      throws_with(make({0, 1, 2}, {0, 3}), "index 3 is out of range", "row 1", "_test.cpp"));
  EXPECT_TRUE(throws_with(make({0, 1, 2}, {-1, 0}), "index -1 is out of range", "row 0"));
  EXPECT_TRUE(throws_with(make({0, 2}, {0, 1}), "needs 3 row starts"));
  EXPECT_TRUE(throws_with(make({1, 2, 3}, {0, 1}), "not from 1 to 3"));
  EXPECT_TRUE(throws_with(make({0, 5, 2}, {0, 1}), "row 0", "from entry 0 to 5"));
  EXPECT_TRUE(throws_with(make({0, -1, 2}, {0, 1}), "row 0", "from entry 0 to -1"));
  EXPECT_TRUE(throws_with(make({0, 1, 2}, {0}), "1 column indices, but 2 values"));
  EXPECT_TRUE(throws_with([] { SparseMatrix<float>(device(), -1, 3, {}, {}, {}); }, "-1 x 3"));
}

TEST(SparseMatrices, RefuseAVectorOfAnotherShape) {
  const SparseMatrix<float> a(device(), 1, 3, {0, 1}, {2}, {1});
  const Array<float> x(device(), 4);
  const std::string line = next_line();
  EXPECT_TRUE(throws_with([&] { return a * x; }, "1 x 3", "(4)", line));
  EXPECT_TRUE(throws_with([&] { return a * 2; }, "not one value"));
}

}  // namespace
}  // namespace heddle::test
