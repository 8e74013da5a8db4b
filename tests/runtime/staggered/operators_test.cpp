#include <gmock/gmock.h>
#include <filesystem>
#include <heddle/export.hpp>

#include "domains.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

constexpr double turn = 2 * std::numbers::pi;

/// For each even order, those of a difference and an average, to the faces and back.
std::vector<double> errors_on_a_wave(int cells, bool is_stretched) {
  const Domain ring(
      (is_stretched ? Axis::stretched(wavy_faces(cells, 0.01)) : Axis(cells, 0, 1)).periodic());
  const Array<double> centres(device(), ring.cells()), faces(device(), ring.faces(0));
  Field<double, 2> errors(device(), {cells, 32});
  Program([&] {
    const auto wave = [](const auto& at) { return sin(turn * position(at, 0)); };
    const auto slope = [](const auto& at) { return turn * cos(turn * position(at, 0)); };
    for (int order = 2, row = 0; order <= 16; order += 2) {
      for (const auto& [from, to] : {std::pair(&centres, &faces), std::pair(&faces, &centres)}) {
        errors.slice(1, row++) = difference(wave(*from), 0, order) - slope(*to);
        errors.slice(1, row++) = average(wave(*from), 0, order) - wave(*to);
      }
    }
  }).run();
  std::vector<double> largest(32);
  for (int row = 0; row < 32; ++row) largest[row] = largest_of(errors.slice(1, row).read());
  return largest;
}

TEST(Operators, ShowTheirOrder) {
  SKIP_WITHOUT_DOUBLE();
  for (const bool is_stretched : {false, true}) {
    const int cells = is_stretched ? 12 : 10;  // with more, order 16 would reach the rounding
    const auto coarse = errors_on_a_wave(cells, is_stretched),
               fine = errors_on_a_wave(cells * 3 / 2, is_stretched);
    for (int row = 0; row < 32; ++row) {
      const int order = 2 + row / 4 * 2;
      const double measured = std::log(coarse[row] / fine[row]) / std::log(1.5);

      EXPECT_NEAR(measured, order, (is_stretched ? 0.09 : 0.08) * order)
          << "row " << row << ", stretched " << is_stretched;
    }
  }
}

TEST(Operators, AreExactForPolynomialsUpToTheWalls) {
  SKIP_WITHOUT_DOUBLE();
  const Domain line(Axis::stretched({0, 0.1, 0.5, 0.6, 1.2, 1.3, 2, 2.05, 3}));
  Array<double> u(device(), line.cells(), Boundary::extrapolate(3));
  Array<double> slope_error(device(), line.faces(0)), value_error(device(), line.faces(0));
  Program([&] {
    const auto cubic = [](auto x) { return x * (x * (x - 2) + 3); };
    u = cubic(position(u, 0));
    const auto x = position(slope_error, 0);
    slope_error = difference(u, 0, 4) - (x * (3 * x - 4) + 3);
    value_error = average(u, 0, 4) - cubic(x);
  }).run();
  EXPECT_LT(largest_of(slope_error.read()), 1e-11);
  EXPECT_LT(largest_of(value_error.read()), 1e-11);
}

TEST(Operators, CentralOnesTakeTheSpacingOfTheDomain) {
  SKIP_WITHOUT_DOUBLE();
  const auto errors = [](int cells) {
    const Domain torus(unit_axis(cells, true).periodic(), Axis(cells, 0, 2).periodic());
    Field<double, 2> u(device(), torus.cells());
    Field<Vec<double, 2>, 2> error(device(), torus.cells());
    Program([&] {
      const auto phase = turn * (position(u, 0) + position(u, 1) / 2);
      u = sin(phase);
      error = {laplacian(u, {}, 4) + 1.25 * turn * turn * u,
               sum_components(gradient(u, {}, 4)) - 1.5 * turn * cos(phase)};
    }).run();
    return std::array{largest_of(error.component(0).read()), largest_of(error.component(1).read())};
  };
  const auto coarse = errors(16), fine = errors(32);
  for (const int k : {0, 1}) EXPECT_NEAR(std::log2(coarse[k] / fine[k]), 4, 0.3);
}

TEST(Operators, GoBetweenEdgesFacesAndNodesAtTheirOrder) {
  SKIP_WITHOUT_DOUBLE();
  const auto errors = [](int cells) {
    const Axis ring = unit_axis(cells, true).periodic();
    const Domain box(Axis(cells, 0, 1).periodic(), ring, ring);
    const auto phase = [](const auto& at) {
      return turn * (position(at, 0) + position(at, 1) - position(at, 2));
    };
    Field<double, 3> edges(device(), box.edges(2)), faces(device(), box.faces(0));
    Field<double, 3> nodes(device(), box.nodes()), centres(device(), box.cells());
    Program([&] {
      edges = sin(phase(edges));
      centres = sin(phase(centres));
      faces = difference(edges, 1, 4) - turn * cos(phase(faces));
      nodes = average(centres, box.nodes(), 4) - sin(phase(nodes));
    }).run();
    return std::array{largest_of(faces.read()), largest_of(nodes.read())};
  };
  const auto coarse = errors(16), fine = errors(32);
  for (const int k : {0, 1}) EXPECT_NEAR(std::log2(coarse[k] / fine[k]), 4, 0.2);
}

TEST(Operators, TakeSubscriptsVectorsAndHalfUnderAnyControl) {
  const Domain line(Axis::stretched({0, 1, 3, 7}));
  Array<int> material(device(), line.faces(0));
  const Array<float> table(device(), std::vector<float>{2, 10});
  Array<half> u(device(), line.faces(0), Boundary::dirichlet(1));
  Array<Vec<float, 2>> out(device(), line.cells());
  material.write({0, 1, 0, 1});
  Program([&] {
    u = position(u, 0) + 1;
    every(1, [&] { out = difference(vec(table[material] * u, 3), 0); });
  }).run();
  EXPECT_THAT(out.component(0).read(), ElementsAre(18, -6, 0.5));
  EXPECT_THAT(out.component(1).read(), ElementsAre(0, 0, 0));
}

TEST(Operators, AreExportedUnlessTheyNeedTables) {
  const Domain box(Axis(4, 0, 1), unit_axis(4, true));
  Field<float, 2> p(Device::offline(), box.cells(), Boundary::mirror());
  const auto along = [&](int axis) {
    return Program([&] { p += 0.01 * difference(difference(p, axis), axis); });
  };
  const std::string folder = testing::TempDir() + "heddle-staggered-export";
  EXPECT_TRUE(throws_with([&] { export_program(along(1), folder); }, "stretched axis"));
  export_program(along(0), folder);
  EXPECT_GT(std::filesystem::remove_all(folder), 3U);
}

TEST(Operators, TheDivergenceOfACurlVanishes) {
  const Domain box(unit_axis(5, true), Axis(4, 0, 2).periodic(), Axis(3, -1, 1));
  std::vector<Field<float, 3>> potential;
  for (int k = 0; k < 3; ++k) {
    auto& part = potential.emplace_back(device(), box.edges(k));
    std::vector<float> cells(part.size());
    for (std::size_t i = 0; i < cells.size(); ++i)
      cells[i] = static_cast<float>(std::sin(i * i + k));
    part.write(cells);
  }
  const auto flux = [&](int i) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    return difference(potential[k], j) - difference(potential[j], k);
  };
  Field<float, 3> first(device(), box.cells()), total(device(), box.cells());
  Program([&] {
    first = difference(flux(0), 0);
    total = first + difference(flux(1), 1) + difference(flux(2), 2);
  }).run();
  EXPECT_GT(largest_of(first.read()), 10);
  EXPECT_LT(largest_of(total.read()), 1e-4);
}

TEST(Operators, WidthsAddUpToTheDomain) {
  const Domain box(Axis::stretched({0, 1, 3, 7}), Axis(2, 0, 1));
  const Field<float, 2> u(device(), box.faces(0));
  Field<float, 2> out(device(), box.faces(0));
  out = cell_width(u, 0);
  EXPECT_THAT(out.slice(1, 1).read(), ElementsAre(0.5, 1.5, 3, 2));
  EXPECT_EQ(sum(cell_width(u, 0) * cell_width(u, 1)).get(), 7);
  const Field<float, 2> corners(device(), box.nodes());
  Field<float, 2> centres(device(), box.cells());
  centres = average(position(corners, 0) * position(corners, 1), box.cells());
  EXPECT_THAT(centres.read(), ElementsAre(0.125, 0.5, 1.25, 0.375, 1.5, 3.75));
}

TEST(Places, HaveACellOnEachWallAndNoneOverOnAPeriodicAxis) {
  const Domain box(Axis(4, 0, 1), Axis(5, 0, 1).periodic(), Axis(6, 0, 1));
  EXPECT_THAT(box.cells().shape(), ElementsAre(4, 5, 6));
  EXPECT_THAT(box.faces(0).shape(), ElementsAre(5, 5, 6));
  EXPECT_THAT(box.faces(1).shape(), ElementsAre(4, 5, 6));
  EXPECT_THAT(box.edges(0).shape(), ElementsAre(4, 5, 7));
  EXPECT_THAT(box.nodes().shape(), ElementsAre(5, 5, 7));
}

TEST(Places, DoNotMix) {
  const Axis ring = Axis(4, 0, 1).periodic();
  const Domain torus(ring, ring), other(ring, Axis(4, 0, 2).periodic());
  Field<float, 2> u(device(), torus.faces(0)), p(device(), torus.cells());
  Field<float, 2> far(device(), other.cells()), plain(device(), {4, 4});
  u.set_name("u");
  p.set_name("p");
  const auto names_both = [](const auto& action) {
    return throws_with(action, "\"u\" (4 x 4) lives on the faces across axis 0",
                       "\"p\" (4 x 4) lives at the cell centres");
  };
  EXPECT_TRUE(names_both([&] { plain = plain * u + p; }));
  EXPECT_TRUE(names_both([&] { u = p(1, 0); }));
  EXPECT_TRUE(names_both([&] { swap(u, p); }));
  EXPECT_TRUE(names_both([&] { p = u.clone(); }));
  EXPECT_TRUE(names_both([&] { solve_tridiagonal(u, 1, 4, 1, p, 0); }));
  EXPECT_TRUE(names_both([&] { heun(u, 0.1, [&](auto) { return Expr(p); }); }));
  EXPECT_TRUE(throws_with([&] { p = 2 * u; }, "operators_test.cpp"));
  EXPECT_TRUE(throws_with([&] { u = difference(p, 1); }, "an expression of field \"p\"", "axis 1"));
  EXPECT_TRUE(throws_with([&] { p = far; }, "domains differ"));
  EXPECT_TRUE(throws_with([&] { average(p, other.nodes()); }, "domains differ"));
  EXPECT_TRUE(throws_with([&] { difference(plain, 0); }, "has no place"));
}

TEST(Places, AreKeptByMovesAndLeftByRegions) {
  const Domain line(Axis(3, 0, 6)), same(Axis(3, 0, 6));
  Array<float> u(device(), 4), p(device(), same.cells());
  u = Array<float>(device(), line.faces(0));
  u = Array<float>(device(), std::vector<float>{0, 2, 6, 12});
  p = difference(u, 0);
  EXPECT_THAT(p.read(), ElementsAre(1, 2, 3));
  p += u.view(0, 3);
  EXPECT_THAT(p.read(), ElementsAre(1, 4, 9));
}

TEST(Places, RefuseBadInput) {
  const Domain box(Axis(4, 0, 1), Axis(4, 0, 1).periodic());
  Field<float, 2> u(device(), box.faces(0));
  EXPECT_TRUE(throws_with([] { Axis(0, 0, 1); }, "cells, not 0"));
  EXPECT_TRUE(throws_with([] { Axis(3, 1, 1); }, "rise"));
  EXPECT_TRUE(throws_with([] { Axis::stretched({0, 2, 1, 3}); }, "face 2 is at 1 after 2"));
  EXPECT_TRUE(throws_with([] { Axis::stretched({0, 1, 2, NAN}); }, "face 3"));
  EXPECT_TRUE(throws_with([&] { box.faces(2); }, "no axis 2"));
  EXPECT_TRUE(throws_with([&] { difference(u, 2); }, "no axis 2"));
  EXPECT_TRUE(throws_with([&] { difference(u, 0, 3); }, "even", "not 3"));
  EXPECT_TRUE(throws_with([&] { average(u, 0, 18); }, "to 16"));
  EXPECT_TRUE(throws_with([&] { u.set_boundary(Boundary::periodic()); }, "axis 0", "not periodic"));
  EXPECT_TRUE(throws_with([&] { u.set_boundary(1, Side::low, Boundary::mirror()); }, "periodic"));
  EXPECT_TRUE(throws_with([&] { u.set_boundary(Boundary::neumann(1, 0.1)); }, "has 0.25"));
  EXPECT_TRUE(throws_with([&] { u.set_boundary(Boundary::robin(1, 0, 1)); }, "use dirichlet"));
  EXPECT_TRUE(throws_with([&] { Field<int, 2>(device(), box.nodes(), Boundary::dirichlet(1)); },
                          "floating"));
  EXPECT_TRUE(throws_with([&] { u = laplacian(u); }, "no boundary rule"));
  EXPECT_TRUE(throws_with([&] { laplacian(u, 1, 4); }, "not 1 apart", "operators_test.cpp"));
  EXPECT_TRUE(throws_with([&] { derivative(u.interior(), 0); }, "give the spacing"));
  EXPECT_NO_THROW(laplacian(u, 0.25));
}

}  // namespace
}  // namespace heddle::test
