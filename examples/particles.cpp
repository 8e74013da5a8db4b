// Lennard-Jones particles with friction between them condense as they drift through a periodic
// square. At the end their mass is deposited on a grid.
#include <heddle/heddle.hpp>

#include "support/run.hpp"

namespace hd = heddle;

namespace {

using Vec2 = hd::Vec<float, 2>;
using Vector = hd::Expr<Vec2>;

struct Molecule {
  Vec2 position, velocity;
};
HEDDLE_STRUCT(Molecule, position, velocity);

struct Settings {
  int size = 64, steps = 3000;
  double dt = 0.01, friction = 1;
};

constexpr double cutoff = 2.5, spacing = 1.6;  // in particle diameters

// The force on a particle from another, which lies at `d` from it and moves with `w` against it.
Vector pair_force(const Vector& d, const Vector& w, double friction) {
  const auto inverse = 1 / hd::dot(d, d), sixth = inverse * inverse * inverse;
  return (friction * hd::dot(d, w) - 24 * (2 * sixth - 1)) * sixth * inverse * d;
}

void save(example::App& app, const hd::Particles<Molecule>& gas) {
  const hd::Array<Molecule> all(app.device(), gas.read());
  hd::save_npy(app.output("positions.npy"), all.member(&Molecule::position));
  hd::save_npy(app.output("velocities.npy"), all.member(&Molecule::velocity));
}

void simulate(example::App& app, const Settings& s) {
  const std::int64_t n = s.size, count = n * n;
  const hd::Axis edge = hd::Axis(n, 0, n * spacing).periodic();
  const hd::Domain square(edge, edge);
  hd::Particles<Molecule> gas(app.device(), square, count, cutoff);
  gas.add(count, [&](auto& p, hd::Index i) {
    p.position = spacing * hd::cast<float>(hd::vec(i % n, i / n));
    p.velocity =
        Vec2{0.4, 0.2} + 0.1 * hd::vec(hd::random_normal(1, i, 0), hd::random_normal(1, i, 1));
  });

  hd::Program step([&] {
    gas.for_each([&](auto& p) {
      hd::Var<Vec2> force;
      gas.for_neighbours(p, [&](const auto& other, const Vector& offset) {
        force += pair_force(offset, other.velocity - p.velocity, s.friction);
      });
      p.velocity += s.dt * force;
      p.position += s.dt * p.velocity;
    });
  });

  const auto print_momentum = [&](const char* when) {
    const Vec2 momentum = gas.sum([](const auto& p) { return p.velocity; }).get();
    fmt::print("Momentum {}: {:.3f} {:.3f}\n", when, momentum[0], momentum[1]);
  };
  hd::Array<float> top_speed(app.device(), 1);
  const auto is_sound = [&] {
    top_speed = gas.max([](const auto& p) { return hd::norm(p.velocity); });
    return s.dt * top_speed < 1;
  };
  print_momentum("before");
  example::Run(app, step, is_sound, s.steps).finish(count, "particle");
  print_momentum("after");

  hd::Field<float, 2> mass(app.device(), square.cells());
  gas.deposit(mass, 1);
  fmt::print("Deposited mass: {:.3f} of {}\n", hd::sum(mass).get(), count);
  save(app, gas);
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
