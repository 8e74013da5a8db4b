// A set that grows, shrinks and moves.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "runtime/device/introspection.hpp"
#include "samples.hpp"
#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/full.hpp"
#include "tests/runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

struct Dot {
  float position;
  int id;
};
HEDDLE_STRUCT(Dot, position, id);

Particles<Dot> dots_at(const std::vector<float>& places, const Axis& axis) {
  std::vector<Dot> values;
  for (const float place : places) values.push_back({place, 0});
  Particles<Dot> dots(device(), Domain(axis), 8);
  dots.add(values);
  return dots;
}

std::vector<float> places_of(const Particles<Dot>& dots) {
  std::vector<float> places;
  for (const Dot& dot : dots.read()) places.push_back(dot.position);
  return places;
}

TEST(Particles, GrowAndShrinkInAProgram) {
  constexpr int each_step = 700, steps = 9;
  Particles<Dot> dots(device(), Domain(Axis(10, 0, 5)), 3 * each_step);
  Array<std::int64_t> sizes(device(), steps);
  Program([&] {
    dots.add(each_step, [](auto& p, const Index& i) {
      p = {0.001 * cast<float>(i), cast<int>(id_of(p))};
      if_(i % 7 == 3, [&] { remove(p); });
    });
    dots.for_each([](auto& p) {
      p.position += 2.25;
      if_(p.position > 5 || p.id % 5 == 0, [&] { remove(p); });
    });
    every(2, [&] { dots.sort(); });
    probe(sizes, dots.size());
  }).run(steps);

  std::vector<Dot> expected;
  std::vector<std::int64_t> expected_sizes;
  for (int step = 0; step < steps; ++step) {
    for (int i = 0; i < each_step; ++i) {
      if (i % 7 != 3) expected.push_back({0.001F * static_cast<float>(i), step * each_step + i});
    }
    for (Dot& dot : expected) dot.position += 2.25F;
    std::erase_if(expected, [](const Dot& dot) { return dot.position > 5 || dot.id % 5 == 0; });
    expected_sizes.push_back(std::ssize(expected));
  }
  EXPECT_EQ(sizes.read(), expected_sizes);
  EXPECT_TRUE(std::ranges::equal(dots.read(), expected, [](const Dot& a, const Dot& b) {
    return a.id == b.id && a.position == b.position;
  }));
  dots.clear();
  EXPECT_TRUE(dots.read().empty());
}

TEST(Particles, WrapFromAnyDistance) {
  const auto dots = dots_at({-1e-9F, 4, 9.5F, -4001, 3.5F}, Axis(4, 0, 4).periodic());
  EXPECT_THAT(places_of(dots), ElementsAre(0, 0, 1.5, 3, 3.5));
}

TEST(Particles, OneWithoutAPlaceIsNamedAndStaysWhereItWas) {
  auto dots = dots_at({1, 2, 3}, Axis(4, 0, 4));
  Scalar<float> push(device(), 1.5);
  const std::string line = next_line();
  const Program step([&] { dots.for_each([&](auto& p) { p.position += push; }); },
                     {.unchecked = true});
  step.run();
  EXPECT_TRUE(wait_throws(device(), "particle 2 lies outside the Domain, at (4.5)", line));
  EXPECT_THAT(places_of(dots), ElementsAre(2.5, 3.5, 3));
  push = NAN;
  step.run();
  EXPECT_TRUE(wait_throws(device(), "is NaN or infinite", line));
  EXPECT_THAT(places_of(dots), ElementsAre(2.5, 3.5, 3));

  dots.add({{-1, 0}, {4, 0}, {0, 0}});
  EXPECT_TRUE(wait_throws(device(), "particle 3 lies outside"));
  dots.add(std::vector<Dot>(4));
  EXPECT_TRUE(wait_throws(device(), "no room", "9 particles", "the capacity is 8"));
  EXPECT_THAT(places_of(dots), ElementsAre(2.5, 3.5, 3, 4, 0));
}

TEST(Particles, TotalsAreExactWhereAFloatingSumIsNot) {
  Particles<Dot> dots(device(), Domain(Axis(4, -1e7, 1e7)), 20'000);
  const auto place = [](const auto& p) { return p.position; };
  const auto sum = [&] { return dots.sum(place).get(); };
  EXPECT_EQ(sum(), 0);
  std::vector<Dot> values(10'000, {0x1p-12F, 1 << 30});
  values.front().position = 1e7;
  values.back().position = -1e7;
  dots.add(values);
  EXPECT_EQ(sum(), 9998 * 0x1p-12F);
  if (!is_full_run()) return;
  EXPECT_EQ(dots.sum([](const auto& p) { return p.id; }).get(), std::int64_t{10'000} << 30);
  EXPECT_EQ(dots.min(place).get(), -1e7F);
  EXPECT_EQ(dots.max([](const auto& p) { return -abs(p.position); }).get(), -0x1p-12F);
  EXPECT_EQ(dots.sum([](const auto& p) { return abs(p.position) * 1e33; }).get(), INFINITY);
}

using ParticleFiles = Scratch;

TEST_F(ParticleFiles, GiveBackParticlesWithTheirIds) {
#ifndef HEDDLE_HAS_HDF5
  GTEST_SKIP() << "built without HDF5";
#endif
  const std::string none = path("none.h5"), two = path("two.h5");
  auto dots = dots_at({1, 2, 3}, Axis(4, 0, 4));
  auto later = dots_at({}, Axis(4, 0, 4));
  save_checkpoint(none, 0, {{"none", later}});
  dots.for_each([](auto& p) { if_(p.position == 1, [&] { remove(p); }); });
  save_checkpoint(two, 7, {{"dots", dots}});
  EXPECT_EQ(load_checkpoint(two, {{"dots", later}}), 7);
  later.add({{0.5, 0}});
  later.for_each([](auto& p) { p.position += 0.125 * cast<float>(id_of(p)); });
  EXPECT_THAT(places_of(later), ElementsAre(2.125, 3.25, 0.875));

  const Particles<Dot> small(device(), Domain(Axis(4, 0, 4)), 1);
  EXPECT_TRUE(throws_with([&] { load_checkpoint(two, {{"dots", small}}); }, "has 2 particles"));
  EXPECT_TRUE(
      throws_with([&] { save_npy(path("dots.npy"), dots); }, "only be an entry of a checkpoint"));
  EXPECT_TRUE(throws_with([&] { save_checkpoint(none, 0, {dots}); }, "need a name"));
  load_checkpoint(none, {{"none", later}});
  EXPECT_TRUE(later.read().empty());
}

TEST(Particles, StayAsTheyAreInAReportAndInTuning) {
  EXPECT_EQ(drift(device(), true), drift(device(), false));
}

TEST(Particles, StopTheProgramsOfASetThatIsReplaced) {
  const Domain line(Axis(8, 0, 8));
  const auto another = [&] { return Particles<Dot>(device(), line, 8); };
  Particles<Dot> a = another(), b = another();
  const Program of_a([&] { a.clear(); }), of_b([&] { b.clear(); }),
      of_both([&] { a.clear(), b.clear(); });
  std::swap(a, b);
  of_a.run();
  EXPECT_TRUE(throws_with([&] { of_both.run(); }, "must be made again", "two sets"));
  b = another();
  EXPECT_TRUE(throws_with([&] { of_a.run(); }, "must be made again", "has replaced"));
  {
    const Particles<Dot> old = std::move(a);
    a = another();
    of_b.run();
  }
  EXPECT_TRUE(throws_with([&] { of_b.run(); }, "has replaced"));
  EXPECT_TRUE(throws_with([&] { Program([&] { a = std::move(b); }); }, "in a Program's body"));
  EXPECT_TRUE(throws_with([&] { Program([&] { a.add({{1, 0}}); }); }, "add() of host values"));
}

TEST(Particles, HaveNoGradient) {
  for (const auto architecture : {detail::Architecture::cpu, detail::Architecture::gpu}) {
    const Device on = detail::reopen(
        device(), [&](detail::Target& target) { target.architecture = architecture; });
    Particles<Dot> dots(on, Domain(Axis(4, 0, 4).periodic()), 8);
    Array<float> wind(on, 4), density(on, 4), slope(on, 4);
    const Program step([&] {
      dots.for_each([&](auto& p) { p.position += gather(wind, p); });
      dots.deposit(density, 1);
    });
    const auto loss = [&] { return sum(density * density); };
    EXPECT_TRUE(throws_with(
        [&] {
          Adjoint(step, loss, {{wind, slope}}).run(1);
        },
        "a derivative is needed", "particles", "set_test.cpp:"));
  }
}

TEST(Particles, RefuseWhatCannotWork) {
  const Domain line(Axis(8, 0, 4).periodic());
  const auto making = [](const Domain<1>& domain, int capacity, double radius) {
    return [=] { Particles<Dot>(device(), domain, capacity, radius); };
  };
  EXPECT_TRUE(throws_with(making(line, 0, 0), "capacity", "set_test.cpp:"));
  EXPECT_TRUE(throws_with(making(line, 1, 2.1), "more than half"));
  EXPECT_TRUE(throws_with(making(line, 1, NAN), "radius"));
  EXPECT_TRUE(throws_with(making(Domain(Axis::stretched({0, 1, 3})), 1, 0), "stretched"));
  EXPECT_TRUE(throws_with(making(Domain(Axis(100, 1e9, 1e9 + 1)), 1, 0), "use double"));

  Particles<Dot> dots(device(), line, 4, 1);
  const Particles<Dot> lonely(device(), line, 4), far(device(), Domain(Axis(8, 0, 4)), 4, 1);
  Array<float> u(device(), 8), longer(device(), 9);
  const auto refuses = [&](const char* cause, const std::function<void(ParticleVar<Dot>&)>& body) {
    EXPECT_TRUE(throws_with([&] { dots.for_each(body); }, cause, "set_test.cpp:"));
  };
  const auto nothing = [](const auto& /*other*/, const auto& /*offset*/) {};
  refuses("with a radius", [&](auto& p) { lonely.for_neighbours(p, nothing); });
  refuses("domains differ", [&](auto& p) { far.for_neighbours(p, nothing); });
  refuses("shapes differ", [&](auto& p) { gather(longer, p); });
  refuses("a whole field", [&](auto& p) { gather(longer.view(0, 8), p); });
  refuses("may have moved", [&](auto& p) {
    for_(0, 2, [&](const Index& /*round*/) { p.position += gather(u, p); });
  });
  refuses("not a neighbour", [&](auto& p) {
    dots.for_neighbours(p, [&](const auto& other, const auto& /*offset*/) { gather(u, other); });
  });
  refuses("left early", [](auto& p) { if_(p.id == 0, [] { return_(); }); });
  refuses("left early", [&](auto& p) { dots.for_neighbours(p, [](auto&&...) { break_(); }); });
  refuses("in the body of another", [&](auto& /*p*/) { dots.sort(); });
  EXPECT_TRUE(throws_with([&] { dots.deposit(u, longer); }, "one value or a lambda"));
  const auto bytes = [](const auto& p) { return cast<std::uint8_t>(vec(p.id, p.id)); };
  EXPECT_TRUE(throws_with([&] { dots.sum(bytes); }, "cannot hold it"));
  EXPECT_TRUE(throws_with([&] { Program([&] { dots.read(); }); }, "cannot be recorded"));
}

}  // namespace
}  // namespace heddle::test
