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

std::vector<float> widened(std::vector<float> values) { return values; }

std::vector<float> widened(const std::vector<hd::half>& halves) {
  std::vector<float> table(1 << 16), values(halves.size());
  for (std::size_t bits = 0; bits < table.size(); ++bits)
    table[bits] = hd::half::from_bits(static_cast<std::uint16_t>(bits));
  std::ranges::transform(halves, values.begin(),
                         [&](hd::half value) { return table[value.bits()]; });
  return values;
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

  setup.get_ready(step);
  const auto seconds = race(by_hand.against(setup.running(step)), setup.sweeps());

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

// A ball of solid cells in the same flow, checked against the same program with two copies.
template <class T>
Rows in_place(Setup& setup, const std::string& name, double most_bytes) {
  const std::int64_t n = setup.on_gpu ? 256 : 128;
  const std::int64_t bytes_before = setup.device.allocated_bytes();
  hd::Field<bool, 3> solid(setup.device, {n, n, n});
  const auto from_centre = [&](int axis) {
    return (solid.index(axis) - n / 2) * (solid.index(axis) - n / 2);
  };
  solid = from_centre(0) + from_centre(1) + from_centre(2) < n * n / 16;
  const auto started = [&](d3q19::Lattice<T>& lattice, bool is_in_place) {
    for (int q = 0; q < directions; ++q)
      lattice.set_population(q, swirl_at_equilibrium(q, solid, n));
    hd::Options options = setup.options;
    if (!is_in_place) options.in_place = false, options.tile_depth = 1;
    return hd::Program([&] { lattice.stream_and_collide(omega, &solid); }, options);
  };
  d3q19::Lattice<T> lattice(setup.device, n);
  hd::Program step = started(lattice, true);
  LbmBaseline by_hand(setup, n, std::is_same_v<T, hd::half>, omega);
  const auto seconds = race(by_hand.against(setup.running(step)), setup.sweeps());
  step.run();  // an odd number, so that the fields have to be put in order
  const double bytes = static_cast<double>(setup.device.allocated_bytes() - bytes_before) /
                       static_cast<double>(solid.size());

  d3q19::Lattice<T> reference(setup.device, n);
  started(reference, false).run(setup.sweeps().total() + 1);
  for (int q = 0; q < directions; ++q) {
    check_close("the largest difference from two copies",
                hd::max(hd::abs(lattice.population(q) - reference.population(q))).get(), 0, 0);
  }
  if (hd::max(hd::abs(lattice.population(1) - weight(1))).get() < 1e-4)
    throw std::runtime_error("the fluid is at rest");
  return {by_hand.row(name.c_str(), seconds, 2.0 * directions * sizeof(T) + 1, at_least(0.9)),
          {"  memory", "B/cell", bytes, std::nullopt, at_most(most_bytes)}};
}

}  // namespace

Rows lbm(Setup& setup) {
  return compare<float>(setup, "lbm", 5e-6, setup.beyond_sweeps(1, 0.98).value_or(at_least(0.9)));
}

Rows lbm_half(Setup& setup) {
  return compare<hd::half>(setup, "lbm_half", 1e-4, setup.beyond_sweeps({}, 0.95));
}

Rows lbm_in_place(Setup& setup) { return in_place<float>(setup, "lbm_in_place", 80); }

Rows lbm_half_in_place(Setup& setup) { return in_place<hd::half>(setup, "lbm_half_in_place", 42); }

}  // namespace bench
