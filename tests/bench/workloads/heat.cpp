// Explicit diffusion with the outermost layer of cells held fixed.
#include <fmt/core.h>

#include <cmath>
#include <numbers>

#include "data.hpp"
#include "stepper.hpp"
#include "workload.hpp"

namespace bench {
namespace {

std::size_t ceil_div(std::size_t a, std::size_t b) { return (a + b - 1) / b; }

std::string heat_flags(std::size_t n) { return fmt::format("-DHEAT -DN={}", n); }

struct Tile {
  std::size_t steps, bx, by, rows, span;

  std::string flags(std::size_t n) const {
    return fmt::format("{} -DSTEPS={} -DBX={} -DBY={} -DROWS={} -DSPAN={}", heat_flags(n), steps,
                       bx, by, rows, span);
  }
};

std::vector<StepKernel> kernels_2d(std::size_t n, bool on_gpu) {
  if (!on_gpu) return {{"heat2d_cpu", heat_flags(n), {n, 1}, {64, 1}}};
  constexpr Tile t{.steps = 8, .bx = 128, .by = 1, .rows = 1, .span = 256};
  const cl::NDRange tiles{ceil_div(n, 4 * t.bx - 2 * t.steps) * t.bx, n / t.span};
  return {{"heat2d", heat_flags(n), {n / 4, n / 16}, {256, 1}},
          {"heat2d_tiled", t.flags(n), tiles, {t.bx, 1}, t.steps}};
}

std::vector<StepKernel> kernels_3d(std::size_t n, bool on_gpu) {
  if (!on_gpu) return {{"heat3d_cpu", heat_flags(n), {n, n}, {std::min<std::size_t>(n, 64), 32}}};
  constexpr Tile t{.steps = 3, .bx = 64, .by = 8, .rows = 4, .span = 64};
  const cl::NDRange tiles{ceil_div(n, t.bx - 2 * t.steps) * t.bx,
                          ceil_div(n, t.by * t.rows - 2 * t.steps) * t.by, n / t.span};
  return {{"heat3d", heat_flags(n), {n / 4, n, n / 16}, {std::min<std::size_t>(n / 4, 32), 8, 1}},
          {"heat3d_tiled", t.flags(n), tiles, {t.bx, t.by, 1}, t.steps}};
}

void diffuse(hd::Field<float, 2>&& u) {
  u = 0.6 * u + 0.1 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
}

void diffuse(hd::Field<float, 3>&& u) {
  u = 0.4 * u +
      0.1 * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
}

template <int N>
Row compare(Setup& setup, const std::string& name, std::int64_t n, const hd::Options& options,
            const StepKernel& kernel, Batches batches, std::optional<Target> target) {
  std::array<std::int64_t, N> shape{};
  shape.fill(n);
  hd::Field<float, N> u(setup.device, shape);
  const auto start = noise(u.size(), 1);
  u.write(start);
  hd::Program step([&] { diffuse(u.interior()); }, options);
  setup.get_ready(step);

  Baseline& baseline = setup.baseline;
  Stepper stepper(baseline, kernel, baseline.copy_of(start), baseline.copy_of(start));
  const auto seconds = race({setup.running(step), stepper.contender()}, batches);
  check_close("the field, against " + kernel.name + ",", u.read(),
              baseline.read(stepper.state(), start.size()), 2e-6);
  const double gigacells = 1e-9 * static_cast<double>(u.size()), rate = gigacells / seconds[0];
  return {name, "Gcell/s", rate, gigacells / seconds[1], target, 8 * rate};
}

std::int64_t size_2d(const Setup& setup) { return setup.on_gpu ? 16384 : 8192; }
std::int64_t size_3d(const Setup& setup) { return setup.on_gpu ? 512 : 384; }

}  // namespace

Rows heat2d(Setup& setup) {
  const std::int64_t n = size_2d(setup);
  return {compare<2>(setup, "heat2d", n, one_step_a_pass(setup.options),
                     kernels_2d(n, setup.on_gpu).front(), setup.sweeps(), at_least(0.9))};
}

Rows heat3d(Setup& setup) {
  const std::int64_t n = size_3d(setup);
  return {compare<3>(setup, "heat3d", n, one_step_a_pass(setup.options),
                     kernels_3d(n, setup.on_gpu).front(), setup.sweeps(), at_least(0.9))};
}

// Beside the best hand-written kernel: on a GPU a tiled one.
Rows heat2d_tiled(Setup& setup) {
  const std::int64_t n = size_2d(setup);
  return {compare<2>(setup, "heat2d_tiled", n, setup.options, kernels_2d(n, setup.on_gpu).back(),
                     setup.long_runs(), setup.beyond_sweeps(2.5, 1.1))};
}

Rows heat3d_tiled(Setup& setup) {
  const std::int64_t n = size_3d(setup);
  const double on_gpu = setup.device.info().dialect == hd::Dialect::cuda ? 1.25 : 1.1;
  return {compare<3>(setup, "heat3d_tiled", n, setup.options, kernels_3d(n, setup.on_gpu).back(),
                     setup.long_runs(), setup.beyond_sweeps(1.5, on_gpu))};
}

// Beside the hand-written kernel of one step a pass.
Rows heat3d_sizes(Setup& setup) {
  Rows rows;
  for (std::int64_t n = 32; n <= size_3d(setup); n *= 2) {
    rows.push_back(compare<3>(setup, fmt::format("heat3d {}^3", n), n, setup.options,
                              kernels_3d(n, setup.on_gpu).front(), {7, 48}, std::nullopt));
  }
  return rows;
}

// An odd size with a rule on every face, beside Heddle's own heat3d.
Rows heat3d_mixed(Setup& setup) {
  const std::int64_t even = size_3d(setup), n = even - 1;
  hd::Field<float, 3> plain(setup.device, {even, even, even}), u(setup.device, {n, n, n});
  u.set_boundary(hd::Boundary::periodic());
  u.set_boundary(0, hd::Side::low, hd::Boundary::dirichlet(0));
  u.set_boundary(0, hd::Side::high, hd::Boundary::dirichlet(1));
  u.set_boundary(2, hd::Side::low, hd::Boundary::neumann(0));
  u.set_boundary(2, hd::Side::high, hd::Boundary::mirror());
  plain.write(noise(even * even * even, 1));

  // A ramp, which stays, and a wave that suits every face and decays at a known rate.
  const double k = 12 * std::numbers::pi / static_cast<double>(n);
  const auto solution = [&](double height) {
    const auto at = [&](int axis) { return hd::cast<float>(u.index(axis)) + 0.5; };
    return at(0) / n + height * hd::sin(k * at(0)) * hd::cos(k * at(1)) * hd::cos(k * at(2));
  };
  u = solution(1);
  hd::Program mixed([&] { diffuse(u.interior(0)); }, setup.options);
  hd::Program simple([&] { diffuse(plain.interior()); }, setup.options);
  setup.get_ready(mixed);
  setup.get_ready(simple);
  const auto seconds = race({setup.running(mixed), setup.running(simple)}, setup.long_runs());

  const double height = std::pow(0.4 + 0.6 * std::cos(k), setup.long_runs().total());
  check_close("the largest error", hd::max(hd::abs(u - solution(height))).get(), 0, 1e-4);
  const auto rate = [](const auto& field, double time) {
    return 1e-9 * static_cast<double>(field.size()) / time;
  };
  return {{"heat3d_mixed", "Gcell/s", rate(u, seconds[0]), rate(plain, seconds[1]),
           setup.on_gpu ? std::optional(at_least(0.9)) : std::nullopt, 8 * rate(u, seconds[0])}};
}

}  // namespace bench
