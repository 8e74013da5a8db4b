// The algorithms recorded in a Program, where the vector width can be chosen.
#include <algorithm>
#include <numeric>

#include "runtime/algorithms/architectures.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

class Recorded : public ::testing::TestWithParam<std::tuple<Architecture, int>> {
 protected:
  void SetUp() override {
    SKIP_ON_OCLGRIND();
    if (options.vector_width != 0 && options.vector_width != 4) {
      SKIP_UNLESS_FULL();
    }
  }

  const Device& device = device_like(std::get<0>(GetParam()));
  const Options options{.vector_width = std::get<1>(GetParam())};
};

// Each takes seconds to build, so every width is tried with one architecture.
INSTANTIATE_TEST_SUITE_P(
    AtWidth, Recorded,
    ::testing::Values(std::tuple(Architecture::cpu, 0), std::tuple(Architecture::gpu, 0),
                      std::tuple(Architecture::gpu, 2), std::tuple(Architecture::cpu, 4),
                      std::tuple(Architecture::gpu, 8), std::tuple(Architecture::cpu, 16)));

TEST_P(Recorded, SortCompactAndReduceEveryStep) {
  constexpr int rows = 7, n = rows * 7129;
  auto keys = scattered<std::uint16_t>(n, 0, 65535);
  Array<std::uint16_t> a(device, keys), odd(device, n);
  Field<std::int64_t, 2> table(device, {n / rows, rows});
  Array<std::int64_t> row_sums(device, rows), counts(device, 2);
  Scalar<std::int64_t> highest(device);
  const Program step(
      [&] {
        a = a * 5 + 1;
        highest = argmax(a);
        sort(a);
        probe(counts, compact(odd, a, a % 2 == 1));
        table = table.index(0) * table.index(1) + step_index();
        sum_along(row_sums, table, 0);
      },
      options);
  step.run(2);

  std::vector<std::int64_t> expected_counts;
  std::vector<std::uint16_t> expected_odd(n);
  std::int64_t expected_highest = 0;
  for (int repeat = 0; repeat < 2; ++repeat) {
    for (std::uint16_t& key : keys) key = static_cast<std::uint16_t>(key * 5 + 1);
    expected_highest = std::ranges::max_element(keys) - keys.begin();
    std::ranges::sort(keys);
    const auto end = std::ranges::copy_if(keys, expected_odd.begin(), [](int k) { return k % 2; });
    expected_counts.push_back(end.out - expected_odd.begin());
  }
  EXPECT_EQ(a.read(), keys);
  EXPECT_EQ(odd.read(), expected_odd);
  EXPECT_EQ(counts.read(), expected_counts);
  EXPECT_EQ(highest.get(), expected_highest);
  constexpr std::int64_t length = n / rows;
  EXPECT_EQ(row_sums.read(), tabulate<std::int64_t>(rows, [](int y) {
              return y * length * (length - 1) / 2 + length;
            }));
}

}  // namespace
}  // namespace heddle::test
