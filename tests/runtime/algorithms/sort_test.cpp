#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "runtime/algorithms/architectures.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

/// Every bit pattern is as likely as any other, among them NaNs, and many keys come twice.
template <class T>
std::vector<T> any_keys(int count) {
  std::mt19937_64 engine(count);
  std::vector<T> keys;
  if constexpr (!std::is_integral_v<T>) {
    constexpr float infinity = std::numeric_limits<float>::infinity();
    for (const float key : {-NAN, 0.0F, infinity, -0.0F, NAN, -infinity, 0.0F}) keys.push_back(key);
  }
  while (std::ssize(keys) < count) {
    const std::uint64_t bits = engine();
    T key;
    std::memcpy(static_cast<void*>(&key), &bits, sizeof key);
    keys.push_back(keys.size() % 3 == 2 ? keys[bits % keys.size()] : key);
  }
  keys.resize(count);
  return keys;
}

template <class T>
void expect_stable_sort(const Device& device, int n) {
  const std::vector<T> values = any_keys<T>(n);
  Array<T> keys(device, values);
  Array<int> order(device, counting(n));
  sort_by_key(keys, order);

  std::vector<int> expected = counting(n);
  const auto is_nan = [](T key) { return std::isnan(static_cast<double>(key)); };
  std::ranges::stable_sort(expected, [&](int a, int b) {
    return values[a] < values[b] || (!is_nan(values[a]) && is_nan(values[b]));
  });
  ASSERT_EQ(order.read(), expected) << n;
  const std::vector<T> sorted = keys.read();
  for (int i = 0; i < n; ++i) {
    using Bytes = std::array<char, sizeof(T)>;
    ASSERT_EQ(std::bit_cast<Bytes>(sorted[i]), std::bit_cast<Bytes>(values[expected[i]]))
        << i << " of " << n;
  }
}

ON_EACH_ARCHITECTURE(Sort);

TEST_P(Sort, FloatKeysOfEverySize) {
  for (const int n : sizes()) expect_stable_sort<float>(device, n);
}

TEST_P(Sort, NarrowAndWideKeys) {
  SKIP_UNLESS_FULL();
  SKIP_ON_OCLGRIND();
  expect_stable_sort<std::int8_t>(device, 7681);
  expect_stable_sort<std::uint64_t>(device, 7681);
}

TEST_P(Sort, KeysAloneOnAView) {
  std::vector<int> values = scattered(3845, -5, 70'000);
  Array<int> keys(device, values);
  sort(keys.view(3, 3843));
  std::sort(values.begin() + 3, values.end() - 2);
  EXPECT_EQ(keys.read(), values);
}

// The two paths share the order of keys.
TEST(SortKeys, OfTheOtherTypes) {
  SKIP_UNLESS_FULL();
  const Device& cpu = device_like(Architecture::cpu);
  expect_stable_sort<std::uint8_t>(cpu, 1009);
  expect_stable_sort<std::int16_t>(cpu, 1009);
  expect_stable_sort<std::uint16_t>(cpu, 1009);
  expect_stable_sort<std::uint32_t>(cpu, 1009);
  expect_stable_sort<std::int64_t>(cpu, 1009);
  expect_stable_sort<half>(cpu, 1009);
  SKIP_WITHOUT_DOUBLE();
  expect_stable_sort<double>(cpu, 1009);
}

TEST(SortKeys, OnAGpuWithSmallGroups) {
  const Device small = detail::reopen(device(), [](detail::Target& target) {
    target.architecture = Architecture::gpu;
    target.max_group_size = 64;
  });
  expect_stable_sort<std::uint8_t>(small, 1009);
}

TEST(SortErrors, LeaveTheKeysAlone) {
  const std::vector values{3, 1, 2, 0};
  Array<int> a(device(), values), longer(device(), 20);
  EXPECT_TRUE(throws_with([&] { sort_by_key(a, longer); }, "(4)", "(20)"));
  EXPECT_TRUE(throws_with([&] { sort_by_key(a.view(0, 3), a.view(1, 4)); }, "overlap"));
  Array<int> elsewhere(device_like(Architecture::cpu), 4);
  EXPECT_TRUE(throws_with([&] { sort_by_key(a, elsewhere); }, "device"));
  EXPECT_EQ(a.read(), values);
}

}  // namespace
}  // namespace heddle::test
