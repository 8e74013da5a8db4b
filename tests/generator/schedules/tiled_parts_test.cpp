// Sources, probes and reductions inside tiles, in what the interpreter cannot see: their failures,
// and the order of floating sums.
#include <gmock/gmock.h>

#include <bit>
#include <heddle/heddle.hpp>

#include "runtime/device/introspection.hpp"
#include "support/device.hpp"
#include "support/full.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using detail::Architecture;
using ::testing::HasSubstr;

class TiledParts : public ::testing::TestWithParam<Architecture> {
 protected:
  void SetUp() override {
    if (GetParam() == Architecture::cpu) {
      SKIP_IF_LOOPS_ARE_CUT();
    }
  }

  /// The message of a step that fails within six, with tiles and without.
  void expect_failure(const std::function<void(Field<int, 2>&)>& part, const char* words) {
    const auto outcome = [&](int tile_depth) {
      Field<int, 2> u(own, {19, 7}, Boundary::periodic());
      u.set_name("u");
      u.write(counting(u.size()));
      const Program step(
          [&] {
            u = u(1, 0) ^ u(0, -1);
            part(u);
          },
          {.vector_width = 2, .tile_depth = tile_depth});
      EXPECT_EQ(step.source(2) != step.source(), tile_depth > 1) << step.report();
      step.run(6);
      std::string message;
      try {
        own.wait();
      } catch (const Error& error) {
        message = error.what();
      }
      return std::pair(message, u.read());
    };
    const auto swept = outcome(1);
    EXPECT_THAT(swept.first, HasSubstr(words));
    EXPECT_EQ(outcome(2), swept);
  }

  /// The bits of what `reduce` gives in each of six steps, and of the field after them.
  template <int N>
  void expect_same_however_divided(
      const std::array<std::int64_t, N>& shape, const Boundary& rule, const Options& options,
      const std::function<float(int)>& start,
      const std::function<void(Field<float, N>&, Array<float>&)>& body) {
    Field<float, N> u(own, shape, rule);
    Array<float> series(own, 6);
    Program step([&] { body(u, series); }, options);
    ASSERT_THAT(step.source(6), HasSubstr("steps a pass"));
    const auto after = [&](std::initializer_list<int> runs, bool waits) {
      u.write(tabulate<float>(u.size(), start));
      step.set_steps_run(0);
      for (const int steps : runs) {
        step.run(steps);
        if (waits) own.wait();
      }
      std::vector<std::uint32_t> bits;
      for (const auto& values : {series.read(), u.read()}) {
        for (const float value : values) bits.push_back(std::bit_cast<std::uint32_t>(value));
      }
      return bits;
    };
    const std::vector<std::uint32_t> whole = after({6}, false);
    EXPECT_EQ(after({1, 1, 1, 1, 1, 1}, true), whole);
    EXPECT_EQ(after({1, 4, 1}, true), whole);
    EXPECT_EQ(after({1, 1, 1, 1, 1, 1}, false), whole);
  }

  template <int N>
  void expect_same_sums(const std::array<std::int64_t, N>& shape, const Boundary& rule,
                        const Options& options) {
    // They cancel, so that every rounding on the way shows.
    const auto start = [](int i) {
      return static_cast<float>(std::sin(i * i * 0.37) * (i % 5 == 0 ? 1e4 : 1));
    };
    expect_same_however_divided<N>(shape, rule, options, start, [](auto& u, auto& series) {
      u = 0.9f * u + 0.1f * laplacian(u);
      probe(series, sum(laplacian(u)));
    });
  }

  Device own =
      detail::reopen(device(), [](detail::Target& target) { target.architecture = GetParam(); });
};

INSTANTIATE_TEST_SUITE_P(With, TiledParts, ::testing::Values(Architecture::gpu, Architecture::cpu),
                         [](const auto& each) {
                           return each.param == Architecture::gpu ? "gpu" : "cpu";
                         });

TEST_P(TiledParts, FailAsSweepsDoWhenAWaveletEnds) {
  Array<int> wavelet(own, std::vector{3, 1, 4});
  wavelet.set_name("wavelet");
  expect_failure(
      [&](Field<int, 2>& u) { for_each(1, [&](Index) { u.at(18, 3) += wavelet[step_index()]; }); },
      "\"wavelet\" (3) is read out of range, at index (3)");
}

TEST_P(TiledParts, FailAsSweepsDoWhenATableEnds) {
  SKIP_UNLESS_FULL();
  const Table<int> wavelet{3, 1, 4, 1, 5};
  expect_failure(
      [&](Field<int, 2>& u) {
        for_each(3, [&](Index i) {
          if_(i != 2, [&] { atomic_add(u.at(2 * i, 0), wavelet[step_index() * i]); });
        });
      },
      "out of range, at index (5)");
}

TEST_P(TiledParts, FailAsSweepsDoWhenATraceIsFull) {
  SKIP_UNLESS_FULL();
  Field<int, 2> trace(own, {1, 5});
  expect_failure(
      [&](Field<int, 2>& u) {
        for_each(1, [&](Index i) { trace.at(i, step_index()) = u.at(0, 6); });
      },
      "out of range, at index (0, 5)");
}

TEST_P(TiledParts, FailAsSweepsDoWhenAnItemDividesByZero) {
  SKIP_UNLESS_FULL();
  expect_failure(
      [&](Field<int, 2>& u) {
        for_each({3, 2}, [&](Index x, Index y) {
          u.at(x + 16, y) += 100 / cast<int>(x + 10 * y + 100 * step_index() - 312);
        });
      },
      "division by zero");
}

TEST_P(TiledParts, FailAsSweepsDoWhenASignedSumOverflows) {
  SKIP_UNLESS_FULL();
  Scalar<int> total(own);
  expect_failure([&](Field<int, 2>& u) { total = sum(u + select(step_index() == 2, 1 << 30, 0)); },
                 "sum");
}

TEST_P(TiledParts, KeepACoarseGridThatIsReadAgain) {
  Array<int> u(own, counting(12), Boundary::periodic()), coarse(own, 6), sums(own, 6);
  const auto step = [&] {
    u = u(1);
    coarse = u.view(0, 12, 2);
    sums += coarse;
  };
  Program(step, {.tile_depth = 2}).run(2);
  EXPECT_EQ(sums.read(), (std::vector{3, 7, 11, 15, 19, 11}));
}

TEST_P(TiledParts, GiveEachItemItsOwnWaveletThoughThatChangesLater) {
  const Device eager = detail::reopen(own, [](detail::Target& target) {
    target.memory_time = 1e6;
    target.launch_time = 1e9;
  });
  Array<int> u(eager, 8);
  Field<int, 2> wavelets(eager, {3, 2}), next(eager, {3, 2});
  wavelets.write(counting(6, 1));
  const Program step([&] {
    u += 10;
    for_each(3, [&](Index i) { u[2 * i + 3] += wavelets.at(i, step_index()); });
    swap(wavelets, next);
  });
  EXPECT_THAT(step.source(1), HasSubstr("overlapping tiles"));
  step.run();
  EXPECT_EQ(u.read(), (std::vector{10, 10, 10, 11, 10, 12, 10, 13}));
}

TEST_P(TiledParts, SumInOneOrderHoweverARunIsDivided) {
  expect_same_sums<1>({283}, Boundary::mirror(),
                      {.vector_width = 2, .tile_depth = 2, .group = {16, 0}});
}

TEST_P(TiledParts, SumInOneOrderInEveryKindOfTile) {
  SKIP_UNLESS_FULL();
  for (const Boundary& rule : {Boundary::periodic(), Boundary::fixed(1)}) {
    expect_same_sums<1>({1001}, rule, {.tile_depth = 3, .group = {12, 0}});
    expect_same_sums<2>({301, 20}, rule, {.vector_width = 1, .tile_depth = 3});
    expect_same_sums<3>({37, 29, 9}, rule,
                        {.vector_width = 2, .tile_depth = 2, .group = {12, 0}, .march = 4});
  }
}

TEST_P(TiledParts, GiveAnExtremeOfZerosOneSignHoweverARunIsDivided) {
  const auto zeros = [](int i) { return i * i % 7 < 2 ? 0.0f : -0.0f; };
  expect_same_however_divided<1>({83}, Boundary::periodic(), {.tile_depth = 2, .group = {6, 0}},
                                 zeros, [](auto& u, auto& series) {
                                   u = u(1);
                                   probe(series, max(u));
                                 });
}

}  // namespace
}  // namespace heddle::test
