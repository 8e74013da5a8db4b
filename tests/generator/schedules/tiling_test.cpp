// The random programs check that tiles are right. These check when they are used, and the rules
// around them.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "runtime/device/introspection.hpp"
#include "runtime/program/program_state.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/text.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

class Tiling : public ::testing::TestWithParam<DeviceKind> {
 protected:
  Device offline = Device::offline(GetParam());
  Field<float, 3> u{offline, {512, 512, 512}, Boundary::mirror()};
  void diffuse() { u += 0.1 * laplacian(u); }
};

INSTANTIATE_TEST_SUITE_P(On, Tiling, ::testing::Values(DeviceKind::gpu, DeviceKind::cpu));

TEST_P(Tiling, IsChosenForALongRunOfALargeStencil) {
  const Device roomy = detail::reopen(offline, [](detail::Target& target) {
    if (target.architecture == detail::Architecture::cpu) target.local_memory_bytes = 1 << 20;
  });
  u.reset(Field<float, 3>(roomy, u.shape(), Boundary::mirror()));
  const Program step([&] { diffuse(); });
  EXPECT_THAT(step.source(100), HasSubstr("steps a pass"));
  EXPECT_EQ(step.source(1), step.source());
  EXPECT_EQ(Program([&] { diffuse(); }, {.tile_depth = 1}).source(100), step.source());
  EXPECT_THAT(Program([&] { diffuse(); }, {.tile_depth = 3}).source(3),
              HasSubstr("3 steps a pass"));
}

TEST_P(Tiling, GivesWayToAReductionAndSaysSo) {
  const Program step([&] { u = u(1, 0, 0) / max(u); }, {.tile_depth = 4});
  EXPECT_EQ(step.source(100), step.source());
  EXPECT_THAT(step.report(),
              HasSubstr("Not tiled in time: a field needs the result of a reduction"));
  EXPECT_THAT(step.report(), HasSubstr("which needs the result of a reduction"));
}

TEST_P(Tiling, ThatIsPinnedBeyondTheDeviceThrowsWithTheLimit) {
  const auto pinned = [&](Options options) {
    return [=, this] { Program([&] { diffuse(); }, options); };
  };
  EXPECT_TRUE(throws_with(pinned({.tile_depth = 65}), "tile_depth is 65", "64"));
  EXPECT_TRUE(throws_with(pinned({.march = -1}), "march is -1"));
  EXPECT_TRUE(
      throws_with(pinned({.vector_width = 4, .tile_depth = 8, .group = {2, 0}}), "halo of 16"));
  EXPECT_TRUE(throws_with(pinned({.tile_depth = 2, .group = {32, 32}, .rows = 8}), "local memory",
                          "49152"));
  if (GetParam() == DeviceKind::gpu) {
    EXPECT_TRUE(throws_with(pinned({.group = {64, 64}}), "4096", "1024"));
  }
}

TEST(Tiles, RepeatSweepsBitForBitHoweverARunIsDivided) {
  const auto after = [](const Options& options, std::initializer_list<int> runs) {
    Field<float, 2> u(device(), {83, 47}, Boundary::dirichlet(0.3)), before(device(), {83, 47});
    Scalar<float> time(device(), 0);
    u.write(tabulate<float>(u.size(), [](int i) { return i * i % 97 / 7.0; }));
    const Program step(
        [&] {
          before = 2 * u - before + 0.2 * laplacian(u, 1, 4);
          time += 0.1;
          before.view({40, 20}, {41, 21}) += time * cast<float>(step_index());
          swap(u, before);
        },
        options);
    for (const int steps : runs) step.run(steps);
    EXPECT_EQ(step.steps_run(), 11);
    return std::pair(u.read(), time.get());
  };
  const auto swept = after({.tile_depth = 1}, {11});
  EXPECT_EQ(after({.tile_depth = 3}, {11}), swept);
  EXPECT_EQ(after({.tile_depth = 3}, {1, 4, 0, 6}), swept);
}

// The fields of the random programs are too small for this schedule.
TEST(Tiles, LoadThreeRowsAheadInALargePlaneAndStillRepeatSweeps) {
  SKIP_ON_OCLGRIND();
  const Device one_unit = detail::reopen(device(), [](detail::Target& target) {
    target.architecture = detail::Architecture::gpu;
    target.compute_units = 1;
  });
  for (const Boundary& rule : {Boundary::periodic(), Boundary::fixed(0.5)}) {
    const auto after = [&](int depth) {
      Field<float, 2> ez(one_unit, {601, 43}, rule), hx = ez.clone(), hy = ez.clone();
      ez.write(tabulate<float>(ez.size(), [](int i) { return i * i % 97 / 7.0; }));
      const Program step(
          [&] {
            hx -= 0.5 * (ez(0, 1) - ez);
            hy += 0.5 * (ez(1, 0) - ez);
            ez += 0.5 * (hy - hy(-1, 0) - (hx - hx(0, -1)));
          },
          {.vector_width = 2, .tile_depth = depth});
      const auto tile = detail::Inside::handle(step)->plans()->choices().tile;
      EXPECT_EQ(tile ? tile->prefetch : 0, depth > 1 ? 3 : 0);
      step.run(7);
      return std::array{ez.read(), hx.read(), hy.read()};
    };
    EXPECT_EQ(after(2), after(1));
  }
}

// On CUDA these tiles shuffle: across two items, in a last warp that is not full, and in 2D with no
// barrier at all.
TEST(Tiles, WhoseRowsLieInOneWarpRepeatSweeps) {
  SKIP_ON_LLVMPIPE("crashes on time tiles of 8-bit fields");
  const Device gpu = detail::reopen(
      device(), [](detail::Target& target) { target.architecture = detail::Architecture::gpu; });
  const auto after = [&]<std::size_t N>(std::array<std::int64_t, N> shape, const Options& options) {
    Field<float, N> u(gpu, shape, Boundary::mirror());
    Field<std::int8_t, N> bytes(gpu, shape, Boundary::periodic());
    Field<std::int64_t, N> longs(gpu, shape, Boundary::fixed(3));
    u.write(tabulate<float>(u.size(), [](int i) { return i * i % 97 / 7.0; }));
    bytes.write(tabulate<std::int8_t>(u.size(), [](int i) { return i * i % 251 - 125; }));
    longs.write(tabulate<std::int64_t>(u.size(), [](std::int64_t i) { return i << 30 | i; }));
    const auto at = [](const auto& field, int x, int y) {
      if constexpr (N == 2) {
        return field(x, y);
      } else {
        return field(x, y, 0);
      }
    };
    Program(
        [&] {
          u = 0.5 * at(u, -3, 0) + 0.25 * at(u, 1, 1);
          bytes = select(at(bytes, 1, 0) < 0, at(bytes, -1, 0), at(bytes, 1, 0));
          longs += at(longs, 1, 0) - at(longs, 0, -1);
        },
        options)
        .run(4);
    return std::tuple(u.read(), bytes.read(), longs.read());
  };
  const auto solid = [&](const Options& options) {
    return after(std::array<std::int64_t, 3>{45, 13, 5}, options);
  };
  const auto flat = [&](const Options& options) {
    return after(std::array<std::int64_t, 2>{150, 9}, options);
  };
  EXPECT_EQ(solid({.vector_width = 2, .tile_depth = 2, .group = {16, 5}, .rows = 2}),
            solid({.tile_depth = 1}));
  EXPECT_EQ(flat({.vector_width = 2, .tile_depth = 2, .group = {32, 0}}), flat({.tile_depth = 1}));
}

TEST(Tiles, OfThreeAxesLeaveAGpusCompilerNoFreedomToDelayALoad) {
  Field<float, 3> u(Device::offline(), {256, 256, 256}, Boundary::periodic());
  const Program step([&] { u += 0.1 * laplacian(u); }, {.tile_depth = 2});
  EXPECT_THAT(step.source(), HasSubstr("restrict"));
  EXPECT_THAT(step.source(2), Not(HasSubstr("restrict")));
}

TEST(Tiles, ChooseAGhostValueWithOneSelect) {
  const auto selects = [](const Boundary& rule) {
    Field<float, 3> u(Device::offline(), {256, 256, 256}, rule);
    const Options options{
        .vector_width = 1, .tile_depth = 2, .group = {32, 8}, .rows = 1, .march = 64};
    return std::ranges::count(Program([&] { u = laplacian(u); }, options).source(2), '?');
  };
  EXPECT_EQ(selects(Boundary::dirichlet(1)), selects(Boundary::mirror()));
  EXPECT_EQ(selects(Boundary::neumann(1)), selects(Boundary::mirror()));
}

TEST(Steps, CountOnFromWhereTheyAreSet) {
  Array<std::int64_t> a(device(), 1);
  Program step([&] { a = step_index(); });
  step.set_steps_run(41);
  step.run(2);
  EXPECT_EQ(a.read()[0], 42);
  EXPECT_EQ(step.steps_run(), 43);
  EXPECT_TRUE(throws_with([&] { step.set_steps_run(-1); }, "-1"));
}

/// Two populations that pass each other, and turn round at a wall.
struct Channel {
  explicit Channel(const Device& on, bool in_place)
      : right(on, counting(size), Boundary::periodic()),
        left(on, counting(size, 1000), Boundary::periodic()),
        step(Program(
            [&] {
              const Expr<int> from_left = right(-1), from_right = left(1);
              right = select(right.index(0) == 5, from_right, from_left) + 1;
              left = select(right.index(0) == 5, from_left, from_right) * 3;
            },
            {.in_place = in_place})) {}

  auto values() const { return std::pair(right.read(), left.read()); }

  static constexpr int size = 1001;
  Array<int> right, left;
  std::optional<Program> step;
};

TEST(InPlace, KeepsOneCopyAndGivesTheSameAtEveryStep) {
  const Device own = detail::reopen(device(), [](auto&) {});
  Channel one(own, true), two(device(), false);
  const std::int64_t bytes = own.allocated_bytes();
  for (const int steps : {1, 1, 2, 3}) {
    one.step->run(steps);
    two.step->run(steps);
    EXPECT_EQ(one.values(), two.values());
  }
  EXPECT_EQ(own.allocated_bytes(), bytes);

  const std::int64_t launches = detail::statistics(own).launches;
  for (int step = 0; step < 5; ++step) one.step->run();
  EXPECT_EQ(detail::statistics(own).launches - launches, 5);
  Program([&] { one.step->run(3); }).run();
  one.step->run();
  one.left.set_name("left");
  one.step->run();
  one.step.reset();
  two.step->run(10);
  EXPECT_EQ(one.values(), two.values());
}

TEST(InPlace, IsChosenForALargeLattice) {
  const Device offline = Device::offline();
  const auto source = [&](int n) {
    std::vector<Field<float, 2>> f;
    for (int q = 0; q < 4; ++q) f.push_back(Field<float, 2>(offline, {n, n}, Boundary::periodic()));
    return Program([&] {
             const Expr<float> total = f[0](1, 0) + f[1](-1, 0) + f[2](0, 1) + f[3](0, -1);
             for (auto& each : f) each = total / 4;
           })
        .source(2);
  };
  EXPECT_THAT(source(2048), Not(HasSubstr("_next")));
  EXPECT_THAT(source(128), HasSubstr("_next"));
}

class Passes : public ::testing::Test {
 protected:
  Field<float, 2> field() const { return {offline, {1024, 1024}, Boundary::nearest()}; }
  Device offline = Device::offline();
  Field<float, 2> u = field(), v = field();
};

TEST_F(Passes, RecomputeACheapProducerAndDropItsUnseenStore) {
  const auto smooth = [&](auto make) {
    return Program([&] {
             auto flux = field();
             flux.set_name("flux");
             flux = make(u);
             v = flux(1, 0) - flux(-1, 0);
           })
        .source();
  };
  const std::string cheap = smooth([](const auto& q) { return 0.5 * q * q; });
  EXPECT_EQ(kernel_count(cheap), 1);
  EXPECT_THAT(cheap, Not(HasSubstr("flux")));
  EXPECT_EQ(kernel_count(smooth([](const auto& q) { return exp(q); })), 2);
}

TEST(Tiles, AreNotForAReductionThatFeedsNoStep) {
  const Device gpu = Device::offline(DeviceKind::gpu);
  const Array<float> a(gpu, 1 << 26);
  Scalar<float> total(gpu);
  EXPECT_THAT(Program([&] { total = sum(a * a); }).source(1), ::testing::Not(HasSubstr("tiles")));
}

TEST_F(Passes, KeepAStoreThatAHandleCanSee) {
  std::optional<Field<float, 2>> kept;
  const Program step([&] {
    auto flux = field();
    flux.set_name("flux");
    flux = u * u;
    v = flux;
    kept.emplace(flux.interior());
  });
  EXPECT_THAT(step.source(), HasSubstr("flux"));
}

TEST_F(Passes, KeepAStoreToAnOlderFieldWhoseHandleHasGone) {
  v.set_name("previous");
  const Program step([&] {
    auto previous = std::move(v);
    const Expr<float> old = previous;
    previous = u;
    u -= old;
  });
  EXPECT_THAT(step.source(), HasSubstr("__global float* restrict previous"));
}

TEST_F(Passes, MoveAnUpdatePastAReductionToASweepThatReadsItsFields) {
  auto r = field(), q = field();
  Scalar<float> alpha(offline, 1);
  const std::string report = Program([&] {
                               u += alpha * v;
                               r -= alpha * q;
                               v = r + sum(r * r) * v;
                             }).report();
  // Three and five passes over a field, where the order as written takes six and three.
  EXPECT_THAT(report, HasSubstr("bytes a cell       12\n"));
  EXPECT_THAT(report, HasSubstr("bytes a cell       20\n"));
}

}  // namespace
}  // namespace heddle::test
