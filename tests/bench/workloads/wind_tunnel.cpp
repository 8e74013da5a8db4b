// The example's solver, with walls, open ends and a ball, against the periodic baseline.
#include <algorithm>

#include "../../examples/lattice/obstacle.hpp"
#include "../../examples/lattice/tunnel.hpp"
#include "d3q19.hpp"
#include "data.hpp"
#include "lbm_baseline.hpp"
#include "workload.hpp"

namespace bench {
namespace {

constexpr double speed = 0.04, viscosity = 0.05;
using d3q19::directions;
using Cell = std::array<double, directions>;

// One cell's step on the host, in double and with whole populations.
Cell stepped(const example::Lattice& lattice, const Cell& arrived, bool solid, bool outlet,
             double wall_speed) {
  double density = 0;
  std::array<double, 3> u{};
  for (int q = 0; q < directions; ++q) {
    density += arrived[q];
    for (int axis = 0; axis < 3; ++axis) u[axis] += lattice[q].c[axis] * arrived[q];
  }
  Cell result{};
  for (int q = 0; q < directions; ++q) {
    const auto [c, weight] = lattice[q];
    const double cu = c[0] * u[0] + c[1] * u[1] + c[2] * u[2];
    const double moving = 3 * cu + 4.5 * cu * cu - 1.5 * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
    result[q] = arrived[q] + (weight * (density + moving) - arrived[q]) / (3 * viscosity + 0.5);
    if (outlet) result[q] = weight * (1 + moving);
    if (solid) result[q] = arrived[lattice.opposite(q)] + (c[0] > 0 ? 6 * weight * wall_speed : 0);
  }
  return result;
}

// Takes one more step, and repeats it on the host in a plane through the ball.
template <class T>
void check_step(const example::Tunnel<T>& tunnel, const hd::Program& step, int n,
                double tolerance) {
  const example::Lattice lattice(3);
  const int z = n / 2;
  const auto slab = [&](const auto& field) {
    return field.view({0, 0, z - 1}, {n, n, z + 2}).read();
  };
  const auto at = [&](int x, int y, int dz) {
    return std::clamp(x, 0, n - 1) + n * (std::clamp(y, 0, n - 1) + n * (1 + dz));
  };
  const auto parabola = [&](int i) {
    return std::max(0.0, 6 * (i - 0.5) * (n - 1.5 - i) / (n - 2) / (n - 2));
  };
  std::vector<std::vector<T>> before, after;
  for (const auto& f : tunnel.populations()) before.push_back(slab(f));
  step.run();
  for (const auto& f : tunnel.populations()) after.push_back(slab(f));
  const std::vector<bool> ball = slab(tunnel.obstacle());
  if (std::ranges::count(ball, true) == 0) throw std::runtime_error("the plane misses the ball");

  std::vector<float> found, expected;
  for (int cell = 0; cell < n * n; ++cell) {
    const int x = cell % n, y = cell / n;
    Cell arrived{};
    for (int q = 0; q < directions; ++q) {
      const auto [c, weight] = lattice[q];
      arrived[q] = weight + before[q][at(x - c[0], y - c[1], -c[2])];
    }
    const bool solid = ball[at(x, y, 0)] || x == 0 || y == 0 || y == n - 1;
    const Cell result = stepped(lattice, arrived, solid, x == n - 1,
                                x == 0 ? speed * parabola(y) * parabola(z) : 0);
    for (int q = 0; q < directions; ++q) {
      found.push_back(after[q][at(x, y, 0)]);
      expected.push_back(static_cast<float>(result[q] - lattice[q].weight));
    }
  }
  check_close("the populations", found, expected, tolerance);
}

template <class T>
Rows compare(Setup& setup, const char* name, double tolerance, double target) {
  const int n = setup.on_gpu ? 256 : 128;
  example::Tunnel<T> tunnel(example::ball(setup.device, {{n, n, n}, n / 4.0}), speed, viscosity);
  hd::Program step([&] { tunnel.step(); }, setup.options);

  LbmBaseline by_hand(setup, n, std::is_same_v<T, hd::half>, 1.2F);
  const auto seconds = race(by_hand.against(setup.running(step)), setup.sweeps());
  check_step(tunnel, step, n, tolerance);
  const double bytes_per_cell = 2.0 * directions * sizeof(T) + 1;
  return {by_hand.row(name, seconds, bytes_per_cell,
                      setup.on_gpu ? std::optional(at_least(target)) : std::nullopt)};
}

}  // namespace

Rows wind_tunnel(Setup& setup) { return compare<float>(setup, "wind_tunnel", 1e-7, 0.88); }

Rows wind_tunnel_half(Setup& setup) {
  return compare<hd::half>(setup, "wind_tunnel_half", 2e-5, 0.8);
}

}  // namespace bench
