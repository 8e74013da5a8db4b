// Poisson's equation in the unit cube, with zero on its faces, by multigrid. The source is made
// from a known solution.
#include <chrono>
#include <cmath>
#include <heddle/heddle.hpp>
#include <numbers>

#include "support/app.hpp"

namespace hd = heddle;
using Grid = hd::Field<double, 3>;
using Real = hd::Expr<double>;

namespace {

struct Settings {
  int size = 64, steps = 100;
  double tolerance = 1e-10;
};

// The product of sin(k pi t^2) along the axes, with k = 3, 2 and 1; and its Laplacian.
std::pair<Real, Real> solution_and_source(const Grid& grid) {
  Real solution = 1, source = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double k = (3 - axis) * std::numbers::pi;
    const Real t = hd::position(grid, axis), wave = hd::sin(k * t * t);
    source = source * wave + solution * (2 * k * hd::cos(k * t * t) - 4 * k * k * t * t * wave);
    solution = solution * wave;
  }
  return {solution, source};
}

void simulate(example::App& app, const Settings& s) {
  const int n = s.size;
  const hd::Axis edge(n, 0, 1);
  Grid u(app.device(), hd::Domain(edge, edge, edge).cells(), hd::Boundary::dirichlet(0));
  const auto [solution, source] = solution_and_source(u);

  hd::Scalar<std::int64_t> steps(app.device());
  hd::Program solve([&] {
    steps =
        hd::solve_poisson(u, solution_and_source(u).second, {},
                          {.tolerance = s.tolerance, .max_iterations = s.steps, .multigrid = true});
  });
  app.show_kernels(solve);
  solve.run(0);  // builds the kernels
  const auto start = std::chrono::steady_clock::now();
  solve.run();
  app.device().wait();
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  fmt::print("Speed: {:.3g} cells solved a second\n", static_cast<double>(u.size()) / time.count());

  const auto length = [](const Real& e) { return std::sqrt(hd::sum(e * e).get()); };
  fmt::print("Steps: {}\n", steps.get());
  fmt::print("Residual: {:.2e}\n", length(hd::laplacian(u) - source) / length(source));
  fmt::print("Largest error: {:.3e}\n", hd::max(hd::abs(u - solution)).get());

  hd::save_npy(app.output("poisson.npy"), u);
  hd::Field<float, 2> plane(app.device(), {n, n});
  plane = hd::cast<float>(u.slice(2, 7 * n / 10));
  app.draw(plane, "potential", {.colours = hd::Colours::diverging});
}

}  // namespace

int main(int argc, char** argv) {
  Settings s;
  example::App app("poisson", "Solves Poisson's equation by multigrid.");
  app.option("--size", s.size, 2, 2048, "Cells along an edge");
  app.steps_option(s.steps, "The most iterations");
  app.option("--tolerance", s.tolerance, 1e-15, 1, "Residual to reach, as a share of the first");
  return app.main(argc, argv, [&] { simulate(app, s); });
}
