// Lennard-Jones particles with friction between them condense as they drift through a periodic
// square. A cell list finds each one's neighbours, and the mass is deposited on a grid.
#include <algorithm>
#include <heddle/heddle.hpp>

#include "molecules/gas.hpp"
#include "support/run.hpp"

namespace hd = heddle;
using example::Vec2;
using example::Vector;

namespace {

struct Settings {
  int size = 64, steps = 3000;
  double dt = 0.01, friction = 1;
};

// Shares each particle's unit mass among the four nearest cells of a periodic grid.
void deposit(hd::Field<float, 2>& mass, const hd::Array<Vec2>& x, double box) {
  const std::int64_t n = mass.shape()[0];
  hd::for_each(x.size(), [&](hd::Index i) {
    const Vector at = x[i] * (n / box) + Vec2{0.5, 0.5};
    const auto high = hd::cast<std::int64_t>(at);
    const Vector share = at - hd::cast<float>(high);
    for (int k = 0; k < 4; ++k) {
      const int left = k % 2, down = k / 2;
      hd::atomic_add(mass.at((high[0] - left + n) % n, (high[1] - down + n) % n),
                     (left ? 1 - share[0] : share[0]) * (down ? 1 - share[1] : share[1]));
    }
  });
}

void simulate(example::App& app, const Settings& s) {
  const int n = s.size;
  example::Gas gas(app.device(), n);
  const hd::Array<Vec2>&x = gas.x, &v = gas.v;
  hd::Program step([&] { gas.step(s.dt, s.friction); });

  const auto print_momentum = [&](const char* when) {
    fmt::print("Momentum {}: {:.3f} {:.3f}\n", when, hd::sum(v.component(0)).get(),
               hd::sum(v.component(1)).get());
  };
  print_momentum("before");
  example::Run(
      app, step, [&] { return s.dt * hd::norm(v) < 1; }, s.steps)
      .finish(x.size(), "particle");
  print_momentum("after");

  hd::Field<float, 2> mass(app.device(), {n, n});
  deposit(mass, x, gas.box);
  fmt::print("Deposited mass: {:.3f} of {}\n", hd::sum(mass).get(), x.size());
  hd::save_npy(app.output("positions.npy"), x);
  hd::save_npy(app.output("velocities.npy"), v);
  hd::save_npy(app.output("mass.npy"), mass);
  app.draw(mass, "mass");
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("particles", "Lets a Lennard-Jones gas condense, and draws its mass.");
  app.option("--size", s.size, 5, 1 << 13, "Particles along an edge");
  app.steps_option(s.steps, "Time steps");
  app.option("--dt", s.dt, 1e-6, 1, "Time step; stable to about 0.015");
  app.option("--friction", s.friction, 0, 100, "Friction between two particles that touch");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
