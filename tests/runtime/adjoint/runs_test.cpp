#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "generator/adjoint/checkpoint_plan.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST(Checkpoints, RepeatAsFewStepsAsAnyOrderCould) {
  using namespace detail::autodiff;
  constexpr int most = 80;
  // By the checkpoints and the blocks: how many are advanced over.
  std::array<std::array<std::int64_t, most>, 6> least{};
  for (int kept = 1; kept < 6; ++kept) {
    for (int blocks = 2; blocks < most; ++blocks) {
      const auto cost = [&](std::int64_t first) {
        return first + least[kept][first] + least[kept - 1][blocks - first];
      };
      std::int64_t& best = least[kept][blocks] = cost(blocks - 1);
      for (int first = 1; kept > 1 && first < blocks; ++first) best = std::min(best, cost(first));
      EXPECT_EQ(cost(blocks_to_advance(blocks, kept)), best) << kept << " " << blocks;
      EXPECT_EQ((CheckpointPlan{blocks, 1, kept}.repeated_steps()), best);
    }
  }
}

class Gradients : public ::testing::Test {
 protected:
  Gradients() {
    u.set_name("u");
    speed = 0.2 + 0.01 * cast<float>(speed.index(0) % 5);
  }

  void start() {
    u = sin(cast<float>(u.index(0)));
    previous = u;
    step.set_steps_run(0);
  }
  auto misfit() {
    return [this] { return sum(trace * trace); };
  }

  static constexpr int cells = 256, state_bytes = 2 * cells * 4;
  Array<float> u{device(), cells, Boundary::periodic()},
      previous{device(), cells, Boundary::periodic()};
  Array<float> speed{device(), cells}, trace{device(), 200}, gradient{device(), cells};
  Program step{[&] {
    previous = 2 * u - previous + speed * laplacian(u);
    swap(u, previous);
    probe(trace, u, {17});
  }};
};

TEST_F(Gradients, AreTheSameToTheBitInAnyMemoryAndLeaveTheStateOfAPlainRun) {
  start();
  step.run(200);
  const std::vector<float> end = u.read(), samples = trace.read();
  std::optional<std::pair<float, std::vector<float>>> first;
  for (const int states : {0, 30, 12}) {
    start();
    const std::int64_t before = device().allocated_bytes();
    const Adjoint adjoint(step, misfit(), {{speed, gradient}},
                          {.memory_bytes = std::int64_t{states} * state_bytes});
    const float loss = adjoint.run(200).get();
    if (states > 0) {
      EXPECT_LE(device().allocated_bytes() - before, states * state_bytes);
    }
    if (!first) first = {loss, gradient.read()};
    EXPECT_EQ(std::pair(loss, gradient.read()), first);
    EXPECT_EQ(u.read(), end);
    EXPECT_EQ(trace.read(), samples);
    EXPECT_EQ(step.steps_run(), 200);
    const std::string report = adjoint.report();
    EXPECT_THAT(report, HasSubstr("stores at most 1024 bytes"));
    EXPECT_EQ(report.find("repeated 0 steps") != std::string::npos, states == 0) << report;
  }
  EXPECT_GT(max(abs(gradient)).get(), 1);
}

TEST_F(Gradients, NeedNoTapeForTheStartOfALinearRun) {
  start();
  const Adjoint adjoint(step, [&] { return sum(u); }, {{u, gradient}});
  speed = 0.25;
  adjoint.run(50);
  // The mean moves on by its first rise in each step.
  EXPECT_THAT(gradient.read(), Each(51));
  EXPECT_THAT(adjoint.report(), HasSubstr("stores nothing"));
  EXPECT_THAT(adjoint.source(), HasSubstr("program_adjoint"));
}

TEST_F(Gradients, RefuseABudgetThatIsTooSmallWithTheLeastThatWouldDo) {
  start();
  std::string message;
  try {
    Adjoint(step, misfit(), {{speed, gradient}}, {.memory_bytes = 100}).run(20);
  } catch (const Error& error) {
    message = error.what();
  }
  ASSERT_THAT(message, HasSubstr("at least "));
  EXPECT_EQ(step.steps_run(), 0);
  const std::int64_t least = std::stoll(message.substr(message.find("at least ") + 9));
  EXPECT_TRUE(throws_with(
      [&] {
        Adjoint(step, misfit(), {{speed, gradient}}, {least - 1}).run(20);
      },
      "budget"));
  EXPECT_GT(Adjoint(step, misfit(), {{speed, gradient}}, {least}).run(20).get(), 0);
}

TEST_F(Gradients, FollowANewBoundaryRule) {
  Array<float> v(device(), 3, Boundary::periodic()), d_v(device(), 3);
  const Program shift([&] { v = v(1); });
  const Adjoint adjoint(shift, [&] { return sum(v); }, {{v, d_v}});
  adjoint.run(1);
  EXPECT_THAT(d_v.read(), Each(1));
  v.set_boundary(Boundary::nearest());
  adjoint.run(1);
  EXPECT_THAT(d_v.read(), ElementsAre(0, 1, 2));
}

TEST_F(Gradients, TakeNoNaNFromWhatIsThrownAway) {
  Array<float> x(device(), 3), root(device(), 3), d_x(device(), 3);
  x.write(std::vector<float>{-1, 0, 4});
  const Program roots([&] { root = sqrt(x); });
  EXPECT_EQ(
      Adjoint(roots, [&] { return sum(select(x > 0, root, 3 * x)); }, {{x, d_x}}).run(1).get(), -1);
  EXPECT_THAT(d_x.read(), ElementsAre(3, 3, 0.25));
}

TEST_F(Gradients, RefuseWhatHasNoneOnTheWayToTheLoss) {
  Array<float> side(device(), cells);
  const auto adjoint_with = [&](const std::function<void()>& body) {
    return [&, body] { Adjoint(Program(body), [&] { return sum(u); }, {{u, gradient}}); };
  };
  const auto with_raw = [&](Array<float>& target) {
    for_each(cells, [&](const Index& i) { target[i] = raw<float>("2 * {x}", {{"x", u[i]}}); });
  };
  EXPECT_TRUE(throws_with(adjoint_with([&] { with_raw(u); }), "raw text", "runs_test.cpp:"));
  EXPECT_NO_THROW(adjoint_with([&] { with_raw(side); })());
  EXPECT_TRUE(
      throws_with(adjoint_with([&] { u = bit_cast<float>(bit_cast<int>(u) + 1); }), "bits"));
  const auto halve = [&] {
    u *= 0.5;
    return max(u) < 1;
  };
  EXPECT_TRUE(throws_with(adjoint_with([&] { repeat_until(9, halve); }), "unknown length"));
  EXPECT_TRUE(throws_with(adjoint_with([&] { sort(u); }), "has none"));
}

TEST_F(Gradients, RefuseBadPairsAndLosses) {
  Array<float> unused(device(), cells), small(device(), 3);
  Array<int> whole(device(), 3), d_whole(device(), 3);
  const auto with = [&](const std::vector<Differential>& pairs) {
    return [&, pairs] { Adjoint(step, misfit(), pairs); };
  };
  EXPECT_TRUE(throws_with(with({}), "at least one input"));
  EXPECT_TRUE(throws_with(with({{unused, gradient}}), "not used", "runs_test.cpp:"));
  EXPECT_TRUE(throws_with(with({{speed, small}}), "shapes differ"));
  EXPECT_TRUE(throws_with(with({{speed, previous}}), "a field of its own"));
  EXPECT_TRUE(throws_with(with({{speed, gradient}, {u, gradient}}), "a field of its own"));
  EXPECT_TRUE(throws_with(with({{whole, d_whole}}), "no floating"));
  EXPECT_TRUE(throws_with(
      [&] {
        Adjoint(step, [&] { return u * u; }, {{u, gradient}});
      },
      "one value"));
  EXPECT_TRUE(throws_with([&] { Adjoint(step, misfit(), {{u, gradient}}).run(-1); }, "-1"));
  const auto scaled = [&] {
    speed *= 2;
    return sum(speed);
  };
  EXPECT_TRUE(throws_with(
      [&] {
        Adjoint(step, scaled, {{u, gradient}});
      },
      "a constant of the step"));
}

}  // namespace
}  // namespace heddle::test
