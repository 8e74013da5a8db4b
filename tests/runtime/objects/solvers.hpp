// Solvers of several makes, each with a model of its own on the host.
#pragma once

#include <gtest/gtest.h>

#include <heddle/heddle.hpp>
#include <optional>

namespace heddle::test {

using Ints = std::vector<int>;

/// A line of `size` cells, into which `wall` flows from the right.
struct Recipe {
  Device device;
  int size = 4;
  int wall = 1;
  int start = 0;

  Ints cells() const { return Ints(size, start); }
  Ints after(int steps) const {
    Ints u = cells();
    for (int step = 0; step < steps; ++step) {
      for (int i = 0; i < size; ++i) u[i] = (i + 1 < size ? u[i + 1] : wall) + start;
    }
    return u;
  }
};

struct Plain {
  explicit Plain(const Recipe& r)
      : u(r.device, r.cells(), Boundary::fixed(r.wall)),
        dt(r.device, r.start),
        step([&] { u = u(1) + dt; }) {}
  void advance() { step.run(); }
  Ints values() const { return u.read(); }

  Array<int> u;
  Scalar<int> dt;
  Program step;
};

struct ProgramFirst {
  explicit ProgramFirst(const Recipe& r)
      : u(r.device, r.cells(), Boundary::fixed(r.wall)), dt(r.device, r.start) {
    step.emplace([&] { u = u(1) + dt; });
  }
  void advance() { step->run(); }
  Ints values() const { return u.read(); }

  std::optional<Program> step;
  Array<int> u;
  Scalar<int> dt;
};

/// Its Program uses only a view, and a Scalar that only a rule reads.
struct WithViews {
  explicit WithViews(const Recipe& r)
      : wall(r.device, -1),
        u(r.device, Ints(r.size + 1, r.start), Boundary::fixed(wall)),
        inner(u.view({1}, {r.size + 1})),
        next(r.device, r.size),
        host(inner),
        compute([&] { next = inner(1) + r.start; }),
        step([&] {
          compute.run();
          inner = next;
        }),
        wall_value(r.wall) {}
  void advance() {
    wall = wall_value;
    step.run();
  }
  Ints values() const {
    Ints seen;
    host.read([&](std::span<const int> cells) { seen.assign(cells.begin(), cells.end()); });
    EXPECT_EQ(inner.read(), seen);
    EXPECT_EQ(u.view({1}, {u.size()}).read(), seen);
    return seen;
  }

  Scalar<int> wall;
  Array<int> u, inner, next;
  HostView<int> host;
  Program compute, step;
  int wall_value;
};

template <Storage Kind>
struct OfVectors {
  explicit OfVectors(const Recipe& r)
      : u(r.device, r.size, Boundary::fixed(r.wall), Kind),
        old(u.clone()),
        second(u.component(1)),
        step([&] {
          swap(u, old);
          u = old(1) + r.start;
        }) {
    u = r.start;
  }
  void advance() { step.run(); }
  Ints values() const {
    EXPECT_EQ(u.component(0).read(), second.read());
    return second.read();
  }

  Array<Vec<int, 2>> u, old;
  Array<int> second;
  Program step;
};

struct OnlyFields {
  explicit OnlyFields(const Recipe& r)
      : u(r.device, r.cells(), Boundary::fixed(r.wall)), old(u.clone()), start(r.start) {}
  void advance() {
    old = u;
    u = old(1) + start;
  }
  Ints values() const { return u.read(); }

  Array<int> u, old;
  int start;
};

struct RuleWithoutProgram {
  explicit RuleWithoutProgram(const Recipe& r)
      : wall(r.device, -1),
        u(r.device, r.cells(), Boundary::fixed(wall)),
        all(u.interior(0)),
        recipe(r) {}
  void advance() {
    wall = recipe.wall;
    all = all(1) + recipe.start;
  }
  Ints values() const { return u.read(); }

  Scalar<int> wall;
  Array<int> u, all;
  Recipe recipe;
};

/// Each solver takes one more step, and must then be where its recipe says.
template <class Solver>
struct Tracked {
  explicit Tracked(const Recipe& r) : solver(r), recipe(r) {}
  ::testing::AssertionResult steps_on() {
    solver.advance();
    if (const Ints values = solver.values(); values != recipe.after(++steps)) {
      return ::testing::AssertionFailure()
             << "solver " << recipe.start << " has " << ::testing::PrintToString(values);
    }
    return ::testing::AssertionSuccess();
  }

  Solver solver;
  Recipe recipe;
  int steps = 0;
};

}  // namespace heddle::test
