// Two explicit wave solvers: one field with a wide stencil, and three coupled fields.
#include <fmt/core.h>

#include <algorithm>

#include "data.hpp"
#include "stepper.hpp"
#include "workload.hpp"

namespace bench {

Rows wave(Setup& setup) {
  const std::size_t n = setup.on_gpu ? 512 : 256, cells = n * n * n;
  const Batches batches = setup.on_gpu ? Batches{5, 24} : Batches{5, 6};
  const auto start = noise(cells, 1);
  auto speeds = noise(cells, 2);
  for (float& speed : speeds) speed = 0.05F + 0.1F * speed;
  hd::Field<float, 3> u(setup.device, {n, n, n}), before(setup.device, {n, n, n}),
      c(setup.device, {n, n, n});
  u.write(start);
  before.write(start);
  c.write(speeds);
  hd::Program step(
      [&] {
        auto inner = u.interior(4);
        before.interior(4) =
            2 * inner - before.interior(4) + c.interior(4) * hd::laplacian(inner, 1, 8);
        swap(u, before);
      },
      setup.options);
  setup.get_ready(step);

  const auto on_gpu = [&](std::size_t bx, std::size_t by, std::size_t span, const char* tile) {
    return StepKernel{
        "wave",
        fmt::format("-DWAVE -DN={} -DW=4 -DBX={} -DBY={} -DSPAN={} {}", n, bx, by, span, tile),
        {n / 4, n, n / span},
        {bx, by, 1}};
  };
  const StepKernel on_cpu{
      "wave", fmt::format("-DWAVE -DN={} -DW=16 -DROWS", n), {1, n, n}, {1, 32, 64}};
  std::vector<StepKernel> kernels{on_gpu(32, 8, 64, ""), on_gpu(16, 16, 64, "-DTILE"),
                                  on_gpu(32, 16, 128, "-DTILE")};
  if (!setup.on_gpu) kernels = {on_cpu};
  Baseline& baseline = setup.baseline;
  const cl::Buffer hand_c = baseline.copy_of(speeds);
  std::vector<Stepper> steppers;
  steppers.reserve(kernels.size());
  std::vector<Contender> contenders{setup.running(step)};
  for (const StepKernel& kernel : kernels) {
    contenders.push_back(steppers
                             .emplace_back(baseline, kernel, baseline.copy_of(start),
                                           baseline.copy_of(start), hand_c)
                             .contender());
  }
  const auto seconds = race(contenders, batches);

  // Nothing damps the rounding errors, and the two add in different orders.
  const auto result = u.read();
  for (const Stepper& stepper : steppers)
    check_close("the wave", result, baseline.read(stepper.state(), cells), 1e-3);
  const double gigacells = 1e-9 * static_cast<double>(cells), rate = gigacells / seconds[0];
  const double best_by_hand = *std::min_element(seconds.begin() + 1, seconds.end());
  return {
      {"wave", "Gcell/s", rate, gigacells / best_by_hand, setup.beyond_sweeps({}, 1), 16 * rate}};
}

Rows fdtd(Setup& setup) {
  const std::size_t n = setup.on_gpu ? 8192 : 4096, cells = n * n;
  const auto field = [&] {
    return hd::Field<float, 2>(setup.device, {n, n}, hd::Boundary::fixed(0));
  };
  auto ez = field(), hx = field(), hy = field();
  const auto start = noise(cells, 1);
  ez.write(start);
  hd::Program step(
      [&] {
        hx -= 0.5 * (ez(0, 1) - ez);
        hy += 0.5 * (ez(1, 0) - ez);
        ez += 0.5 * (hy - hy(-1, 0) - (hx - hx(0, -1)));
      },
      setup.options);
  setup.get_ready(step);

  Baseline& baseline = setup.baseline;
  const std::size_t pitch = cells + 1056, span = setup.on_gpu ? 8 : 1;
  const StepKernel kernel{"fdtd",
                          fmt::format("-DFDTD -DN={} -DPITCH={} -DSPAN={} {}", n, pitch, span,
                                      setup.on_gpu ? "-DW=4" : "-DW=16 -DROWS"),
                          {setup.on_gpu ? n / 4 : 1, n / span},
                          setup.on_gpu ? cl::NDRange(256, 1) : cl::NDRange(1, 64)};
  Stepper stepper(baseline, kernel, baseline.filled(3 * pitch, 0), baseline.filled(3 * pitch, 0));
  baseline.write(stepper.state(), start);
  const auto seconds = race({setup.running(step), stepper.contender()}, setup.long_runs());

  check_close("Ez", ez.read(), baseline.read(stepper.state(), cells), 1e-4);
  check_close("Hy", hy.read(), baseline.read(stepper.state(), cells, 2 * pitch), 1e-4);
  const double gigacells = 1e-9 * static_cast<double>(cells), rate = gigacells / seconds[0];
  return {
      {"fdtd", "Gcell/s", rate, gigacells / seconds[1], setup.beyond_sweeps({}, 1.5), 24 * rate}};
}

}  // namespace bench
