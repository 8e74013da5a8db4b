// What CUDA does in its own way. These hold on any device.
#include <algorithm>
#include <heddle/heddle.hpp>

#include "support/cuda.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

TEST(RepeatedSteps, FollowEverySwapAndChange) {
  SKIP_ON_OCLGRIND();
  Array<int> a(device(), counting(7), Boundary::periodic()), b(device(), 7, Boundary::periodic());
  Scalar<int> gain(device(), 1);
  const Program step([&] {
    a = a(1) + gain;
    for_each(7, [&](Index i) { b[i] += a[i] % 5; });
    b = b(-1);
  });
  std::vector<int> host_a = counting(7), host_b(7);
  for (int round = 0; round < 24; ++round) {
    const int steps = round % 3 == 0 ? 401 : 1;
    gain = round;
    step.run(steps);
    for (int k = 0; k < steps; ++k) {
      std::ranges::rotate(host_a, host_a.begin() + 1);
      for (int i = 0; i < 7; ++i) host_b[i] += (host_a[i] += round) % 5;
      std::ranges::rotate(host_b, host_b.end() - 1);
    }
    if (round % 5 != 0) continue;
    swap(a, b);
    host_a.swap(host_b);
  }
  EXPECT_EQ(a.read(), host_a);
  EXPECT_EQ(b.read(), host_b);
}

TEST(RepeatedSteps, EachSeeTheirOwnIndex) {
  Array<std::int64_t> total(device(), 1);
  Program([&] { total += step_index(); }).run(1000);
  EXPECT_EQ(total.read()[0], 499500);
}

TEST(RepeatedSteps, SeeTheirOwnIndexAmongKernelsThatDoNot) {
  SKIP_ON_OCLGRIND();
  Array<std::int64_t> total(device(), 1), count(device(), 2), copy(device(), 3);
  const Program step(
      [&] {
        total += step_index();
        count += 1;
        copy = step_index();
      },
      {.tile_depth = 1});
  for (int round = 0; round < 5; ++round) step.run(1);
  step.run(995);
  EXPECT_EQ(total.read()[0], 499500);
  EXPECT_EQ(count.read()[1], 1000);
  EXPECT_EQ(copy.read()[2], 999);
}

TEST(TallLaunches, ReachEveryGroup) {
  SKIP_ON_OCLGRIND();
  constexpr std::int64_t n = 140000;
  Array<std::int64_t> a(device(), n);
  const auto body = [&] {
    for_each_group({1, n}, {1, 1}, [&](Index, Index y, Index, Index) { a[y] += y; });
    for_each_group({1, 1, n}, {1, 1, 1},
                   [&](Index, Index, Index z, Index, Index, Index) { a[z] += z; });
  };
  body();
  Program(body).run();
  EXPECT_EQ(count(a != 4 * a.index(0)).get(), 0);
}

TEST(LocalMemory, MayBeAllThatTheDeviceHas) {
  SKIP_ON_OCLGRIND();
  const std::int64_t n =
      std::min<std::int64_t>(device().info().local_memory_bytes, 256 << 10) / 12 / 64 * 64;
  Array<std::int64_t> a(device(), 2 * n);
  const Program reverse([&] {
    for_each_group(2, 64, [&](Index group, Index item) {
      LocalArray<int> narrow(n);
      LocalArray<std::int64_t> wide(n);
      for_(0, n / 64, [&](Index k) {
        narrow[64 * k + item] = cast<int>(64 * k + item);
        wide[64 * k + item] = group;
      });
      barrier();
      for_(0, n / 64, [&](Index k) {
        const Index from = n - 1 - (64 * k + item);
        a[n * group + 64 * k + item] += n * wide[from] + narrow[from];
      });
    });
  });
  for (int run = 0; run < 4; ++run) reverse.run(3);
  const Index i = a.index(0);
  EXPECT_EQ(count(a != 12 * (i / n * n + n - 1 - i % n)).get(), 0);
}

TEST(Bytes, FromVectorsWrapBeforeTheyAreCompared) {
  constexpr int n = 1021;
  const auto bytes = [](int factor) {
    return tabulate<std::int8_t>(n, [=](int i) { return i * factor + i / 16; });
  };
  const auto a = bytes(37), b = bytes(101), c = bytes(59);
  const Array<std::int8_t> x(device(), a), y(device(), b), z(device(), c);
  Array<std::int8_t> out(device(), n);
  Program([&] { out = select((x | y) + x <= z, x, y); }, {.vector_width = 16}).run();
  EXPECT_EQ(out.read(), tabulate<std::int8_t>(n, [&](int i) {
              return static_cast<std::int8_t>((a[i] | b[i]) + a[i]) <= c[i] ? a[i] : b[i];
            }));
}

TEST(Atomics, KeepSubnormalsOnCuda) {
  SKIP_UNLESS_ON_CUDA();
  constexpr float least = std::numeric_limits<float>::denorm_min();
  Array<float> a(device(), 1);
  for_each(100, [&](Index) { atomic_add(a[0], least); });
  EXPECT_EQ(a.read()[0], 100 * least);
}

}  // namespace
}  // namespace heddle::test
