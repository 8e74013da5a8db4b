// Gathers and deposits, against the splines on the host.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>
#include <numeric>

#include "samples.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"

namespace heddle::test {
namespace {

void expect_splines(const Location<3>& place, int on_faces, Weights kind, const Options& options) {
  const std::vector<Grain> before = Room::grains(500);
  Particles<Grain> grains(device(), Room::domain(), 700);
  grains.add(before);
  Field<float, 3> source(device(), place), density(device(), place);
  std::vector<float> values(source.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = std::sin(static_cast<float>(i));
  source.write(values);
  density.write(values);
  Program(
      [&] {
        grains.for_each([&](auto& p) { p.found = gather(source, p, kind); });
        grains.deposit(density, charge, kind);
      },
      options)
      .run();

  std::vector<double> expected(values.begin(), values.end());
  for (const Grain& grain : grains.read()) {
    const std::vector<double> weights = Room::weights(grain, kind, on_faces);
    ASSERT_NEAR(grain.found,
                std::inner_product(weights.begin(), weights.end(), values.begin(), 0.0), 1e-5);
    for (std::size_t i = 0; i < weights.size(); ++i) expected[i] += weights[i] * grain.charge;
  }
  EXPECT_THAT(density.read(), ::testing::Pointwise(::testing::FloatNear(1e-5), expected));
}

TEST(ParticlesAndFields, HaveTheWeightsOfTheSplines) {
  const Domain<3> domain = Room::domain();
  expect_splines(domain.edges(2), 3, Weights::quadratic, {});
  if (!is_full_run()) return;
  expect_splines(domain.faces(2), 4, Weights::linear, {.checked = true});
  expect_splines(domain.cells(), 0, Weights::quadratic, {.vector_width = 4});
  expect_splines(domain.nodes(), 7, Weights::linear, {.unchecked = true});
}

// So many on a CPU have a tally for each core, or atomics if the cells are too many for that.
TEST(ParticlesAndFields, ADepositIsTheSameInAnyOrder) {
  for (const int cells : {50, 300'000}) {
    Particles<Grain> grains(
        device(), Domain(Axis(cells, 0, 1).periodic(), Axis(1, 0, 1), Axis(1, 0, 1)), 40'000);
    grains.add(40'000, [](auto& p, const Index& i) {
      p.position[0] = 0.01 * random_normal(1, i);
      p.charge = random_normal(2, i) * exp(5 * random_normal(3, i));
    });
    Field<float, 3> density(device(), {cells, 1, 1});
    const Program step([&] {
      density = 0;
      grains.deposit(density, charge);
    });
    step.run();
    const std::vector<float> first = density.read();
    grains.sort();
    step.run();
    EXPECT_EQ(density.read(), first);
    double total = 0, size = 0;
    for (const Grain& grain : grains.read()) total += grain.charge, size += std::abs(grain.charge);
    EXPECT_NEAR(std::reduce(first.begin(), first.end(), 0.0), total, 2e-7 * size);
    if (!is_full_run()) return;
  }
}

TEST(ParticlesAndFields, ADepositKeepsItsAccuracyAtAnyScale) {
  SKIP_WITHOUT_DOUBLE();
  Particles<Bead> beads(device(), Domain(Axis(4, -0.5, 3.5)), 1000);
  Array<Vec<double, 2>> density(device(), 4);
  const Program step([&] {
    density = 0;
    beads.deposit(density, [](const auto& p) { return vec(p.charge, p.position); });
  });
  const auto deposited = [&](double large, double small) {
    std::vector<Bead> values(1000, {0, large});
    values.back() = {2.25, small};
    beads.clear();
    beads.add(values);
    step.run();
    return density.read();
  };
  for (const double large : {1.0, -1e305, 1e-290}) {
    const double small = large * 1e-13;
    const auto cells = deposited(large, small);
    EXPECT_DOUBLE_EQ(cells[0][0], 999 * large);
    EXPECT_EQ(cells[1][0], 0);
    EXPECT_DOUBLE_EQ(cells[2][0], 0.75 * small);
    EXPECT_EQ(cells[3][1], 0.25 * 2.25);
  }
  EXPECT_TRUE(throws_with([&] { deposited(1, NAN); }, "an amount to deposit is NaN or infinite",
                          "fields_test.cpp:"));
}

}  // namespace
}  // namespace heddle::test
