// The heat equation on a plate of width 1, warmed by a spiral heater and cooled by the air. The
// left edge is held at a temperature, the right has a given slope, and the top joins the bottom.
#include <heddle/heddle.hpp>

#include "support/run.hpp"

namespace hd = heddle;
using Plate = hd::Field<float, 2>;

namespace {

struct Settings {
  int size = 512, steps = 2000;
  double left = 0.3, slope = 2, cooling = 250, courant = 0.2;
  std::string initial;
};

// 1 on a five-armed spiral that winds out from the plate's middle, and 0 elsewhere.
hd::Expr<float> spiral(const Plate& u, double h) {
  auto x = h * (hd::cast<float>(u.index(0)) - 0.5 * (u.shape()[0] - 1));
  auto y = h * (hd::cast<float>(u.index(1)) - 0.5 * (u.shape()[1] - 1));
  auto radius = hd::sqrt(x * x + y * y);
  auto on_arm = hd::cos(5 * hd::atan2(y, x) - 40 * hd::sqrt(radius)) > 0.3;
  return hd::cast<float>(on_arm && radius < 0.46);
}

void simulate(example::App& app, const Settings& s) {
  Plate u = s.initial.empty() ? Plate(app.device(), {s.size, s.size})
                              : hd::load_npy<float, 2>(app.device(), s.initial, hd::Convert::yes);
  if (u.size() == 0 || !hd::all(hd::isfinite(u)).get()) {
    throw std::runtime_error(s.initial + " is empty, or holds NaN or infinity");
  }
  const double h = 1.0 / u.shape()[0], dt = s.courant * h * h;
  u.set_name("u");
  u.set_boundary(hd::Boundary::periodic());
  u.set_boundary(0, hd::Side::low, hd::Boundary::dirichlet(s.left));
  u.set_boundary(0, hd::Side::high, hd::Boundary::neumann(s.slope, h));

  Plate heater(app.device(), u.shape());
  heater.set_name("heater");
  heater = spiral(u, h);

  // The exchange with the heater and the air is implicit, so it is stable on any grid.
  const double exchange = s.cooling * dt / (1 + s.cooling * dt);
  hd::Program step([&] { u = hd::mix(u + dt * hd::laplacian(u, h), heater, exchange); });

  example::Run(
      app, step, [&] { return hd::isfinite(u); }, s.steps)
      .finish(u.size());
  fmt::print("Time: {:.6g}\n", s.steps * dt);
  fmt::print("Mean temperature: {:.4f}\n", hd::sum(u).get() / u.size());
  hd::save_npy(app.output("heat.npy"), u);
  app.draw(u, "temperature");
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("heat", "Warms a plate with a spiral heater, and draws its temperature.");
  app.option("--size", s.size, 1, 1 << 15, "Cells along an edge");
  app.steps_option(s.steps, "Time steps");
  app.option("--initial", s.initial, "Starting temperatures as NPY, whose shape replaces --size");
  app.option("--left", s.left, -1e9, 1e9, "Temperature of the left edge");
  app.option("--slope", s.slope, -1e9, 1e9, "Temperature's slope at the right edge");
  app.option("--cooling", s.cooling, 0, 1e9, "Rate of exchange with the heater and the air");
  app.option("--courant", s.courant, 1e-6, 10, "Time step over spacing squared; stable to 0.25");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
