#include <fmt/core.h>

#include <algorithm>
#include <numbers>
#include <stdexcept>

#include "d3q19.hpp"
#include "data.hpp"
#include "lbm_baseline.hpp"
#include "workload.hpp"

namespace bench {
namespace {

using d3q19::directions;
using d3q19::Real;
using d3q19::weight;

constexpr float omega = 1.2F;

// A flow whose every component varies along both other axes, so that any wrong shift shows.
Real swirl_at_equilibrium(int q, const auto& grid, std::int64_t n) {
  const double k = 8 * std::numbers::pi / static_cast<double>(n);
  const auto phase = [&](int axis) { return k * hd::cast<float>(grid.index(axis)); };
  const auto speed = [&](int a, int b) {
    return 0.03 * hd::sin(phase(a)) + 0.02 * hd::cos(phase(b));
  };
  return d3q19::equilibrium(q, 1, speed(2, 1), speed(0, 2), speed(1, 0));
}

template <class T>
Rows compare(Setup& setup, const char* name, double tolerance, std::optional<Target> target) {
  const std::int64_t n = setup.on_gpu ? 256 : 128;
  d3q19::Lattice<T> lattice(setup.device, n);
  hd::Program step([&] { lattice.stream_and_collide(omega); }, setup.options);

  Baseline& baseline = setup.baseline;
  LbmBaseline by_hand(setup, n, std::is_same_v<T, hd::half>, omega);
  const auto& [cells, pitch, steppers] = by_hand;

  // The baseline stores each population less its weight.
  hd::Field<T, 3> excess(setup.device, {n, n, n});
  const auto as_baseline_stores = [&](int q) {
    excess = lattice.population(q) - weight(q);
    return excess.read();
  };
  for (int q = 0; q < directions; ++q) {
    lattice.set_population(q, swirl_at_equilibrium(q, excess, n));
    const auto start = as_baseline_stores(q);
    for (const Stepper& stepper : steppers) baseline.write(stepper.state(), start, q * pitch);
  }

  const auto seconds = race(by_hand.against(setup.running(step)), setup.sweeps());

  const auto widened = [](const std::vector<T>& v) {
    return std::vector<float>(v.begin(), v.end());
  };
  for (int q = 0; q < directions; ++q) {
    const auto result = widened(as_baseline_stores(q));
    if (q > 0 && std::ranges::max(result) < 10 * tolerance)
      throw std::runtime_error("the fluid is at rest, so a comparison would show nothing");
    for (const Stepper& stepper : steppers) {
      check_close(fmt::format("population {}", q), result,
                  widened(baseline.read<T>(stepper.state(), cells, q * pitch)), tolerance);
    }
  }

  return {by_hand.row(name, seconds, 2.0 * directions * sizeof(T), target)};
}

}  // namespace

Rows lbm(Setup& setup) { return compare<float>(setup, "lbm", 5e-6, at_least(0.9)); }

Rows lbm_half(Setup& setup) { return compare<hd::half>(setup, "lbm_half", 1e-4, std::nullopt); }

}  // namespace bench
