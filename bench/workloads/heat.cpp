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
  if (!on_gpu) return {{"heat3d_cpu", heat_flags(n), {n, n}, {64, 32}}};
  constexpr Tile t{.steps = 3, .bx = 64, .by = 8, .rows = 4, .span = 64};
  const cl::NDRange tiles{ceil_div(n, t.bx - 2 * t.steps) * t.bx,
                          ceil_div(n, t.by * t.rows - 2 * t.steps) * t.by, n / t.span};
  return {{"heat3d", heat_flags(n), {n / 4, n, n / 16}, {32, 8, 1}},
          {"heat3d_tiled", t.flags(n), tiles, {t.bx, t.by, 1}, t.steps}};
}

void diffuse(auto&& u) {
  u = 0.4 * u +
      0.1 * (u(-1, 0, 0) + u(1, 0, 0) + u(0, -1, 0) + u(0, 1, 0) + u(0, 0, -1) + u(0, 0, 1));
}

// Gives a row for each hand-written kernel, all beside the one program that steps `u`.
Rows compare(Setup& setup, const std::string& name, auto& u, std::size_t cells, hd::Program& step,
             const std::vector<StepKernel>& kernels) {
  Baseline& baseline = setup.baseline;
  const auto start = noise(cells, 1);
  u.write(start);

  std::vector<Stepper> steppers;
  steppers.reserve(kernels.size());
  std::vector<Contender> contenders = {setup.running(step)};
  for (const StepKernel& kernel : kernels) {
    steppers.emplace_back(baseline, kernel, baseline.copy_of(start), baseline.copy_of(start));
    contenders.push_back(steppers.back().contender());
  }
  const auto seconds = race(contenders, setup.sweeps());

  const auto result = u.read();
  const double gigacells = 1e-9 * static_cast<double>(cells), rate = gigacells / seconds[0];
  Rows rows;
  for (std::size_t i = 0; i < kernels.size(); ++i) {
    check_close("the field, against " + kernels[i].name + ",", result,
                baseline.read(steppers[i].state(), cells), 2e-6);
    const double hand_rate = gigacells / seconds[i + 1];
    if (kernels[i].steps_per_pass == 1)
      rows.push_back({name, "Gcell/s", rate, hand_rate, at_least(0.9), 8 * rate});
    else
      rows.push_back({kernels[i].name, "Gcell/s", rate, hand_rate});
  }
  return rows;
}

}  // namespace

Rows heat2d(Setup& setup) {
  const std::int64_t n = setup.on_gpu ? 16384 : 8192;
  hd::Field<float, 2> u(setup.device, {n, n});
  auto in = u.view({1, 1}, {n - 1, n - 1});
  hd::Program step([&] { in = 0.6 * in + 0.1 * (in(-1, 0) + in(1, 0) + in(0, -1) + in(0, 1)); },
                   setup.options);
  return compare(setup, "heat2d", u, n * n, step, kernels_2d(n, setup.on_gpu));
}

Rows heat3d(Setup& setup) {
  const std::int64_t n = setup.on_gpu ? 512 : 384;
  hd::Field<float, 3> u(setup.device, {n, n, n});
  hd::Program step([&] { diffuse(u.interior()); }, setup.options);
  return compare(setup, "heat3d", u, n * n * n, step, kernels_3d(n, setup.on_gpu));
}

// An odd size with a rule on every face, beside Heddle's own heat3d.
Rows heat3d_mixed(Setup& setup) {
  const std::int64_t even = setup.on_gpu ? 512 : 384, n = even - 1;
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
  hd::Program mixed([&] { diffuse(u); }, setup.options);
  hd::Program simple([&] { diffuse(plain.interior()); }, setup.options);
  const auto seconds = race({setup.running(mixed), setup.running(simple)}, setup.sweeps());

  const double height = std::pow(0.4 + 0.6 * std::cos(k), setup.sweeps().total());
  check_close("the largest error", hd::max(hd::abs(u - solution(height))).get(), 0, 1e-4);
  const auto rate = [](const auto& field, double time) {
    return 1e-9 * static_cast<double>(field.size()) / time;
  };
  return {{"heat3d_mixed", "Gcell/s", rate(u, seconds[0]), rate(plain, seconds[1]),
           setup.on_gpu ? std::optional(at_least(0.9)) : std::nullopt, 8 * rate(u, seconds[0])}};
}

}  // namespace bench
