// A square cavity of fluid whose lid slides to the right, run to its steady state with D2Q9.
#include <algorithm>
#include <heddle/heddle.hpp>

#include "lattice/lattice.hpp"
#include "support/csv.hpp"
#include "support/run.hpp"

namespace hd = heddle;
using Plane = hd::Field<float, 2>;

namespace {

struct Settings {
  int size = 128, steps = 0;
  double reynolds = 100;
};

// The horizontal velocity up the middle, from wall to lid.
example::Rows centre_line(const Plane& ux, int n) {
  const std::vector<float> u = ux.read();
  example::Rows rows{{0, 0}};
  for (int y = 0; y < n; ++y) {
    const float* row = &u[std::size_t(y) * n];
    rows.push_back({(y + 0.5) / n, (row[(n - 1) / 2] + row[n / 2]) / 2});
  }
  rows.push_back({1, 1});
  return rows;
}

void simulate(example::App& app, const Settings& s) {
  // The lid is slower where the viscosity would pass 1/6, beyond which walls begin to slip.
  const int n = s.size;
  const double lid = std::min(0.1, s.reynolds / (6 * n)), viscosity = lid * n / s.reynolds;
  const example::Lattice lattice(2);
  std::vector<Plane> f;
  for (int q = 0; q < lattice.size(); ++q) {
    f.push_back(Plane(app.device(), {n, n}, hd::Boundary::nearest()));
    f[q].set_name(fmt::format("f{}", q));
  }

  hd::Program step([&] {
    example::Populations arrived;
    for (int q = 0; q < lattice.size(); ++q) {
      // What would come from beyond a wall is what this cell sent towards it.
      const auto [cx, cy, cz] = lattice[q].c;
      const hd::Index x = f[q].index(0) - cx, y = f[q].index(1) - cy;
      const auto bounced = f[lattice.opposite(q)] + lattice.push(q, hd::select(y == n, lid, 0));
      arrived.push_back(hd::select(x < 0 || x == n || y < 0 || y == n, bounced, f[q](-cx, -cy)));
    }
    const auto excess = example::excess_density(arrived);
    const auto u = lattice.velocity(arrived);
    for (int q = 0; q < lattice.size(); ++q) {
      f[q] = hd::mix(arrived[q], lattice.equilibrium(q, excess, u),
                     example::relaxation_rate(viscosity));
    }
  });

  // It is steady when little changes while the lid moves by one side.
  const auto velocity = [&] { return lattice.velocity({f.begin(), f.end()}) / lid; };
  const int pass = 2 * static_cast<int>(std::min(n / lid / 2, 1e6));
  const int last_step =
      s.steps > 0 ? s.steps : static_cast<int>(std::min(pass * (50 + s.reynolds / 2), 1e9));
  example::Run run(
      app, step, [&] { return hd::norm(velocity()) < 10; }, last_step);
  Plane ux(app.device(), {n, n});
  bool steady = false;
  while (!steady && !run.finished()) {
    run.advance(pass);
    steady = !run.finished() && hd::max(hd::abs(velocity()[0] - ux)).get() < 2e-5;
    ux = velocity()[0];
  }
  run.report(ux.size());
  fmt::print("Steady: {}\n", steady ? "yes" : "not yet");

  example::write_csv(app.output("centerline.csv"), "y,u", centre_line(ux, n));
  Plane speed(app.device(), {n, n});
  speed = hd::norm(velocity());
  app.draw(speed, "speed", {.low = 0, .high = 1});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("cavity", "Runs the lid-driven cavity to its steady state.");
  app.option("--size", s.size, 4, 1 << 15, "Cells along an edge");
  app.steps_option(s.steps, "The most time steps (default: enough to settle)");
  app.option("--re", s.reynolds, 0.01, 1e9, "Reynolds number; stable to about 15 times the size");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
