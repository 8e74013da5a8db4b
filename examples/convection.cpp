// Air in a square cavity with a hot wall and a cold one, run to its steady state by projection on a
// staggered grid. The side and the diffusivity of heat are 1.
#include <algorithm>
#include <cmath>
#include <heddle/heddle.hpp>

#include "support/run.hpp"

namespace hd = heddle;
using Plane = hd::Field<double, 2>;

namespace {

constexpr double prandtl = 0.71, crowding = 1.2;

struct Settings {
  int size = 64, steps = 0;
  double rayleigh = 1e5;
};

// Cells are a third as wide at the walls as in the middle.
hd::Axis crowded_at_walls(int cells) {
  std::vector<double> faces;
  for (int i = 0; i <= cells; ++i)
    faces.push_back(0.5 + 0.5 * std::tanh(crowding * (2.0 * i / cells - 1)) / std::tanh(crowding));
  return hd::Axis::stretched(faces);
}

// Sets `change` for one step of `field`, whose diffusion is implicit along each axis in turn.
void find_change(Plane& change, const Plane& field, double diffusivity,
                 const hd::Expr<double>& forcing, double dt) {
  change = dt * (diffusivity * hd::laplacian(field) + forcing);
  for (const int axis : {0, 1}) {
    const auto x = hd::position(field, axis);
    const auto weight = [&](int way) {
      const auto distance = hd::abs(x(axis == 0 ? way : 0, axis == 1 ? way : 0) - x);
      return -dt * diffusivity / (distance * hd::cell_width(field, axis));
    };
    hd::solve_tridiagonal(change, weight(-1), 1 - weight(-1) - weight(1), weight(1), change, axis);
  }
}

void simulate(example::App& app, const Settings& s) {
  const hd::Domain box(crowded_at_walls(s.size), crowded_at_walls(s.size));
  const auto zero = hd::Boundary::dirichlet(0), no_flux = hd::Boundary::mirror();
  Plane u(app.device(), box.faces(0), zero), v(app.device(), box.faces(1), zero);
  Plane p(app.device(), box.cells(), no_flux), warming = p.clone();
  for (const hd::Side side : {hd::Side::low, hd::Side::high}) warming.set_boundary(0, side, zero);
  Plane du = u.clone(), dv = v.clone(), dp = p.clone(), heat = warming.clone();
  heat.set_boundary(0, hd::Side::low, hd::Boundary::dirichlet(1));
  heat = 0.5;

  const double dt = std::min(0.1 / s.size, 25 / s.rayleigh);
  hd::Scalar<bool> is_steady(app.device());
  hd::Program step([&] {
    using hd::average, hd::difference;
    const auto carried = [&](const Plane& field, const auto& across, const auto& up) {
      return difference(across * average(field, 0), 0) + difference(up * average(field, 1), 1);
    };
    find_change(warming, heat, 1, -carried(heat, u, v), dt);
    heat += warming;
    const auto push = s.rayleigh * prandtl * (average(heat, 1) - 0.5) - difference(p, 1);
    find_change(du, u, prandtl, -difference(p, 0) - carried(u, average(u, 0), average(v, 0)), dt);
    find_change(dv, v, prandtl, push - carried(v, average(u, 1), average(v, 1)), dt);

    // The change of pressure takes the divergence out of the new velocity.
    u += du;
    v += dv;
    const auto divergence = difference(u, 0) + difference(v, 1);
    hd::solve_poisson(dp, divergence / dt, {}, {.tolerance = 1e-3});
    p += dp - prandtl * divergence;
    u -= dt * difference(dp, 0);
    v -= dt * difference(dp, 1);
    is_steady = hd::max(hd::abs(warming)) < 1e-4 * dt;
  });
  example::Run run(
      app, step, [&] { return hd::abs(heat) < 10; },
      s.steps > 0 ? s.steps : static_cast<int>(2 / dt));
  while (!run.finished() && !is_steady.get())
    run.advance_by([&](int most) { return step.run_until(most, [&] { return is_steady; }); });
  run.report(heat.size());

  // The mean flux of heat from left to right, which is 1 without any flow.
  const auto flux = u * hd::average(heat, 0) - hd::difference(heat, 0);
  fmt::print("Steady: {}\nNusselt number: {:.4f}\n", is_steady.get() ? "yes" : "not yet",
             hd::sum(flux * hd::cell_width(u, 0) * hd::cell_width(u, 1)).get());
  hd::Field<hd::Vec<double, 2>, 2> velocity(app.device(), box.cells());
  velocity = {hd::average(u, 0), hd::average(v, 1)};
  hd::save_vtr(app.output("convection.vtr"), {{"temperature", heat}, {"velocity", velocity}});

  // Pixels are equal, so each looks up its place among the cells.
  hd::Field<float, 2> picture(app.device(), {512, 512});
  const auto cell = [&](int axis) {
    const auto from_middle = (hd::cast<double>(picture.index(axis)) + 0.5) / 256 - 1;
    return (hd::atanh(from_middle * std::tanh(crowding)) / crowding + 1) * s.size / 2 - 0.5;
  };
  const auto sampled = hd::interpolate(heat, {cell(0), cell(1)}, hd::Boundary::nearest());
  picture = hd::cast<float>(hd::round(20 * sampled) / 20);
  app.draw(picture, "temperature", {.colours = hd::Colours::diverging, .low = 0, .high = 1});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("convection", "Runs a cavity with a hot and a cold wall until it is steady.");
  app.option("--size", s.size, 4, 4096, "Cells along an edge");
  app.steps_option(s.steps, "The most time steps (default: enough to settle)");
  app.option("--ra", s.rayleigh, 1, 1e7, "Rayleigh number; a higher one needs more cells");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
