// Fields of different sizes in one statement, with a rule of its own on each face.
#include <gtest/gtest.h>

#include <algorithm>
#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/values.hpp"
#include "trial.hpp"

namespace heddle::oracle {
namespace {

using test::counting;

/// An array on the device, beside a host's account of it.
struct Line {
  enum Rule : std::uint8_t { nearest, mirror, fixed, dirichlet };
  static constexpr unsigned face_value = 1000;

  Line(const Device& device, int size, std::array<Rule, 2> on_faces)
      : rules(on_faces), cells(counting<unsigned>(size, 1)), array(device, cells) {
    const std::array choices{Boundary::nearest(), Boundary::mirror(), Boundary::fixed(face_value),
                             Boundary::dirichlet(face_value)};
    array.set_boundary(0, Side::low, choices[rules[0]]);
    array.set_boundary(0, Side::high, choices[rules[1]]);
  }

  unsigned at(int x) const {
    const int n = static_cast<int>(cells.size()), reflected = x < 0 ? -1 - x : 2 * n - 1 - x;
    if (x >= 0 && x < n) return cells[x];
    switch (rules[x < 0 ? 0 : 1]) {
      case nearest: return cells[std::clamp(x, 0, n - 1)];
      case mirror: return at(reflected);
      case fixed: return face_value;
      default: return 2 * face_value - at(reflected);
    }
  }

  std::array<Rule, 2> rules;
  std::vector<unsigned> cells;
  Array<unsigned> array;
};

/// A source of `size` cells changes, and is then copied, shifted, to `corner` of a larger array.
void check_tiled_copy(const Device& device, int size, std::array<Line::Rule, 2> rules, int corner,
                      int shift) {
  SCOPED_TRACE(testing::Message() << "size " << size << ", corner " << corner << ", shift "
                                  << shift);
  Line source(device, size, rules), target(device, size + corner + 1, rules);
  auto part = target.array.view(corner, corner + size);
  const auto step = [&] {
    source.array += cast<unsigned>(source.array.index(0));
    part = 3 * part + source.array(shift);
  };
  Program(step, {.tile_depth = 2}).run(2);
  for (int round = 0; round < 2; ++round) {
    for (int x = 0; x < size; ++x) source.cells[x] += x;
    for (int x = 0; x < size; ++x)
      target.cells[corner + x] = 3 * target.cells[corner + x] + source.at(x + shift);
  }
  EXPECT_EQ(target.array.read(), target.cells);
}

TEST(Staggered, TimeTilesKeepTheRuleOfTheFaceThatAReadPasses) {
  for (const Machine& machine : machines_for(test::device())) {
    SCOPED_TRACE(machine.schedules);
    check_tiled_copy(machine.device, 8, {Line::nearest, Line::nearest}, 1, 1);
    check_tiled_copy(machine.device, 8, {Line::fixed, Line::mirror}, 3, 2);
    check_tiled_copy(machine.device, 4, {Line::dirichlet, Line::dirichlet}, 3, 6);
  }
}

TEST(Staggered, TimeTilesAgreeWithTheHostAtRandom) {
  const std::vector<Machine> machines = machines_for(test::device());
  for (std::uint64_t seed = 0; seed < setting("HEDDLE_RANDOM_COUNT", 12); ++seed) {
    SCOPED_TRACE(seed);
    Dice dice(seed);
    const auto number = [&](int low, int high) {
      return static_cast<int>(dice.between(low, high));
    };
    const auto rule = [&] { return static_cast<Line::Rule>(number(0, 3)); };
    const std::array rules{rule(), rule()};
    const int size = number(3, 9), corner = number(0, 3), shift = corner + number(-3, 3);
    check_tiled_copy(dice.pick(machines).device, size, rules, corner, shift);
  }
}

TEST(Staggered, ACornerBeyondAMirrorTakesTheNearestFaceValue) {
  Field<int, 2> u(test::device(), {4, 3}, Boundary::mirror()), edge(test::device(), {1, 3});
  const Array<int> below(test::device(), std::vector{10, 20, 30, 40});
  u.set_boundary(1, Side::low, Boundary::fixed(below));
  edge = u.face(0, Side::high)(1, -1);
  EXPECT_EQ(edge.read(), (std::vector{40, 0, 0}));
}

}  // namespace
}  // namespace heddle::oracle
