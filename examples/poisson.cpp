// Poisson's equation in the unit cube, with zero on its faces, by conjugate gradients that a
// multigrid V-cycle preconditions. The source is made from a known solution.
#include <cmath>
#include <deque>
#include <heddle/heddle.hpp>
#include <numbers>

#include "support/run.hpp"

namespace hd = heddle;
using Grid = hd::Field<double, 3>;
using Real = hd::Expr<double>;

namespace {

struct Settings {
  int size = 64, steps = 100;
  double tolerance = 1e-10;
};

Grid make_grid(const hd::Device& device, int n) {
  return {device, {n, n, n}, hd::Boundary::dirichlet(0)};
}

// One grid of the cycle, which improves x in -laplacian(x) = b.
struct Level {
  Level(const hd::Device& device, int cells)
      : n(cells), x(make_grid(device, n)), b(make_grid(device, n)), work(make_grid(device, n)) {}

  Real residual() const { return b + hd::laplacian(x, 1.0 / n); }
  // A step of Jacobi's method. Two with these weights damp the rough modes best.
  static constexpr double weights[] = {0.57, 1.73};
  void smooth(double weight) { x += weight / (6.0 * n * n) * residual(); }

  int n;
  Grid x, b, work;
};

// Which of the eight fine cells in a coarse one.
using Child = std::array<int, 3>;
constexpr Child children[] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {1, 1, 0},
                              {0, 0, 1}, {1, 0, 1}, {0, 1, 1}, {1, 1, 1}};

// Linear interpolation to a child.
Real prolonged(Real u, const Child& child) {
  u = 0.75 * u + 0.25 * u(2 * child[0] - 1, 0, 0);
  u = 0.75 * u + 0.25 * u(0, 2 * child[1] - 1, 0);
  return 0.75 * u + 0.25 * u(0, 0, 2 * child[2] - 1);
}

// The transpose of that, so that the cycle is symmetric, as conjugate gradients need.
Real restricted(const Grid& fine) {
  const Grid first = fine.view({0, 0, 0}, fine.shape(), {2, 2, 2});
  const auto along = [](auto at) { return (at(-1) + at(2) + 3 * (at(0) + at(1))) / 8; };
  return along([&](int z) {
    return along([&](int y) { return along([&](int x) { return first.neighbour(x, y, z); }); });
  });
}

void v_cycle(std::deque<Level>& levels, std::size_t depth = 0) {
  Level& fine = levels[depth];
  fine.x = Level::weights[0] / (6.0 * fine.n * fine.n) * fine.b;
  fine.smooth(Level::weights[1]);
  if (depth + 1 < levels.size()) {
    Level& coarse = levels[depth + 1];
    fine.work = fine.residual();
    coarse.b = restricted(fine.work);
    v_cycle(levels, depth + 1);
    for (const Child& child : children) {
      fine.x.view(child, fine.x.shape(), {2, 2, 2}) += prolonged(coarse.x, child);
    }
  }
  for (const double weight : Level::weights) fine.smooth(weight);
}

// The product of sin(k pi t^2) along the axes, with k = 3, 2 and 1; and minus its Laplacian.
std::pair<Real, Real> solution_and_source(const Grid& grid, int n) {
  Real solution = 1, source = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double k = (3 - axis) * std::numbers::pi;
    const Real t = (hd::cast<double>(grid.index(axis)) + 0.5) / n, wave = hd::sin(k * t * t);
    source = source * wave + solution * (4 * k * k * t * t * wave - 2 * k * hd::cos(k * t * t));
    solution = solution * wave;
  }
  return {solution, source};
}

void simulate(example::App& app, const Settings& s) {
  const int n = s.size;
  std::deque<Level> levels;
  levels.emplace_back(app.device(), n);
  for (int m = n; m % 2 == 0 && m > 2; m /= 2) levels.emplace_back(app.device(), m / 2);

  Grid u = make_grid(app.device(), n), p = u.clone(), q = u.clone();
  Grid &r = levels[0].b, &z = levels[0].x;
  const auto [solution, source] = solution_and_source(u, n);
  r = source;
  hd::Scalar<double> residual = hd::sum(r * r), rz(app.device(), 1);
  const double first_residual = residual.get();

  hd::Program iterate([&] {
    v_cycle(levels);
    const auto next_rz = hd::sum(r * z);
    p = z + next_rz / rz * p;
    rz = next_rz;
    q = -hd::laplacian(p, 1.0 / n);
    const auto alpha = rz / hd::sum(p * q);
    u += alpha * p;
    r -= alpha * q;
    residual = hd::sum(r * r);
  });

  const auto reduction = [&] { return std::sqrt(residual.get() / first_residual); };
  example::Run run(
      app, iterate, [&] { return hd::isfinite(r); }, s.steps);
  while (!run.finished() && reduction() > s.tolerance) run.advance(1);
  run.report(u.size());
  fmt::print("Residual: {:.2e}{}\n", reduction(),
             reduction() > s.tolerance ? ", not converged" : "");
  fmt::print("Largest error: {:.3e}\n", hd::max(hd::abs(u - solution)).get());

  hd::save_npy(app.output("poisson.npy"), u);
  hd::Field<float, 2> plane(app.device(), {n, n});
  plane = hd::cast<float>(u.slice(2, 7 * n / 10));
  app.draw(plane, "potential", {.colours = hd::Colours::diverging});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("poisson", "Solves Poisson's equation by conjugate gradients with multigrid.");
  app.option("--size", s.size, 2, 2048, "Cells along an edge; best if it halves many times");
  app.steps_option(s.steps, "The most iterations");
  app.option("--tolerance", s.tolerance, 1e-15, 1, "Residual to reach, as a share of the first");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
