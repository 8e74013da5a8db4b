// What a step stores, and how its adjoint is scheduled, changes no gradient.
#include <gmock/gmock.h>

#include "runtime/adjoint/laboratory.hpp"
#include "support/device.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

TEST(Tapes, HoldTheMomentsOfALatticeAndNotItsPopulations) {
  SKIP_WITHOUT_DOUBLE();
  Laboratory lab(device());
  std::vector<Array<double>*> f;
  for (int q = 0; q < 5; ++q) f.push_back(&lab.array(16, Boundary::periodic()));
  const auto collide = [&] {
    std::vector<Expr<double>> arrived;
    Expr<double> density = 0, momentum = 0;
    for (int q = 0; q < 5; ++q) {
      density = density + arrived.emplace_back((*f[q])(2 - q));
      momentum = momentum + (q - 2) * arrived[q];
    }
    for (int q = 0; q < 5; ++q)
      *f[q] = 0.5 * arrived[q] + 0.1 * density * exp(0.1 * q * momentum / density);
  };
  lab.check(collide, 2);
  Array<double> gradient(device(), 16);
  const Adjoint adjoint(Program(collide), [&] { return sum(*f[0]); }, {{*f[0], gradient}});
  EXPECT_THAT(adjoint.report(), ::testing::HasSubstr("stores at most 256 bytes"));
}

TEST(Tapes, GoRoundAValueThatASwapHasMadePeriodic) {
  Array<float> u(device(), std::vector<float>{1, 2, 3, 4}, Boundary::periodic());
  Array<float> next(device(), 4), k(device(), 4), d_k(device(), 4), v(device(), 4);
  const Program step([&] {
    next = u * u;
    swap(u, next);
    v = k * laplacian(u);
  });
  Adjoint(step, [&] { return sum(v); }, {{k, d_k}}).run(1);
  EXPECT_THAT(d_k.read(), ::testing::ElementsAre(18, 2, 2, -22));
}

TEST(Tapes, GiveNothingToASampleThatARingHasOverwritten) {
  Array<float> u(device(), 1), d_u(device(), 1), ring(device(), 2);
  const Program step([&] {
    u *= 2;
    probe(ring, u, {0});
    for_each(1, [&](const Index&) { if_(ring[0] > 1e9, [] { heddle::printf("blown up\n"); }); });
  });
  Adjoint(step, [&] { return sum(ring); }, {{u, d_u}}).run(4);
  EXPECT_THAT(d_u.read(), ::testing::ElementsAre(8 + 16));
}

/// A nonlinear wave with a source and a row of receivers, between random faces.
class TiledWave {
 public:
  explicit TiledWave(std::uint64_t seed)
      : dice_(seed),
        shape_{dice_.pick({48, 61}), dice_.pick({24, 29})},
        rule_(dice_.pick<Boundary>({Boundary::fixed(0), Boundary::periodic(), Boundary::mirror(),
                                    Boundary::dirichlet(0.5)})) {
    speed_ = 0.2 + 0.01 * cast<double>((speed_.index(0) + 3 * speed_.index(1)) % 5);
  }

  struct Outcome {
    double loss = 0;
    std::vector<double> gradient, end, traces;
    bool operator==(const Outcome&) const = default;
  };

  Outcome run(int tile_depth, std::int64_t memory_bytes = 0) {
    Program step = recorded(tile_depth);
    const Adjoint adjoint(step, [&] { return loss(); }, {{speed_, gradient_}}, {memory_bytes});
    start();
    const double value = adjoint.run(steps).get();
    report = adjoint.report();
    EXPECT_EQ(step.steps_run(), steps);
    return {value, gradient_.read(), u_.read(), traces_.read()};
  }

  /// Of the loss, as all speeds rise alike.
  double slope() {
    constexpr double h = 1e-6;
    Program step = recorded(1);
    std::vector<double> losses;
    for (const double by : {h, -2 * h}) {
      speed_ += by;
      start();
      step.set_steps_run(0);
      step.run(steps);
      losses.push_back(Scalar<double>(loss()).get());
    }
    return (losses[0] - losses[1]) / (2 * h);
  }

  std::int64_t field_bytes() const { return 8 * u_.size(); }

  std::string report;

 private:
  using Grid = Field<double, 2>;
  static constexpr int steps = 70;

  Program recorded(int tile_depth) {
    const auto body = [&] {
      v_ += speed_ * laplacian(u_) - (is_nonlinear_ ? 0.01 * u_ * u_ * u_ : Expr<double>(0));
      u_ += v_;
      u_.view({7, 9}, {8, 10}) += sin(0.3 * cast<double>(step_index()));
      probe(traces_, u_.slice(1, 11));
    };
    return Program(body, {.tile_depth = tile_depth});
  }
  Expr<double> loss() const { return sum(traces_ * traces_) + sum(u_ * u_); }
  void start() {
    u_ = 0.3 * sin(cast<double>(u_.index(0) * u_.index(1)));
    v_ = 0;
    traces_.read();
  }

  oracle::Dice dice_;
  std::array<std::int64_t, 2> shape_;
  Boundary rule_;
  bool is_nonlinear_ = dice_.percent(50);
  Grid u_{device(), shape_, rule_}, v_{device(), shape_}, speed_{device(), shape_},
      gradient_{device(), shape_};
  Grid traces_{device(), {shape_[0], steps}};
};

class TapesInTiles : public ::testing::TestWithParam<int> {};

TEST_P(TapesInTiles, GiveTheBitsOfSweepsInAnyMemory) {
  SKIP_WITHOUT_DOUBLE();
  if (GetParam() > 0) SKIP_UNLESS_FULL();
  TiledWave wave(GetParam());
  const int depth = 2 + GetParam() % 3;
  const TiledWave::Outcome expected = wave.run(1);
  EXPECT_EQ(wave.run(depth), expected);
  const std::string passes =
      "took " + std::to_string(depth) + " forwards and " + std::to_string(depth);
  EXPECT_THAT(wave.report, ::testing::HasSubstr(passes));
  EXPECT_EQ(wave.run(depth, 75 * wave.field_bytes()), expected);
  EXPECT_THAT(wave.report, ::testing::Not(::testing::HasSubstr("repeated 0 steps")));
  const double total = std::accumulate(expected.gradient.begin(), expected.gradient.end(), 0.0);
  EXPECT_NEAR(wave.slope(), total, 1e-5 * std::abs(total));
}

INSTANTIATE_TEST_SUITE_P(, TapesInTiles, ::testing::Range(0, 9));

}  // namespace
}  // namespace heddle::test
