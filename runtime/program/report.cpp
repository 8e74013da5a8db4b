#include "runtime/program/report.hpp"

#include <algorithm>
#include <chrono>
#include <heddle/elements/operators.hpp>
#include <heddle/runtime/field.hpp>
#include <heddle/runtime/program.hpp>

#include "elements/fail.hpp"
#include "generator/ir/analysis.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace {

thread_local bool is_measuring = false;

std::string duration_text(double seconds) {
  return seconds < 1e-3 ? fmt::format("{:.1f} us", 1e6 * seconds)
                        : fmt::format("{:.2f} ms", 1e3 * seconds);
}

std::string time_text(const PlanTimes::Kernel& kernel, double bandwidth) {
  const KernelWork& work = kernel.launch.work;
  const double each = kernel.seconds / static_cast<double>(kernel.launches);
  const double rate = work.bytes_per_cell * static_cast<double>(work.cells) / each;
  std::string text = fmt::format("{} a launch, over {}; {:.1f} GB/s", duration_text(each),
                                 kernel.launches, 1e-9 * rate);
  if (bandwidth > 0) text += fmt::format(", {:.0f}% of the bandwidth", 100 * rate / bandwidth);
  return text;
}

std::string kernel_text(const PlanTimes::Kernel& kernel, const PlanTimes& plan) {
  const KernelWork& work = kernel.launch.work;
  const KernelAnalysis& analysis = *kernel.launch.analysis;
  std::string text = fmt::format("  {}: {}\n", kernel.launch.kernel, analysis.summary);
  const auto add = [&](const char* label, const std::string& value) {
    text += fmt::format("    {:<19}{}\n", label, value);
  };
  const auto a_step = [&](double figure) {
    return work.steps == 1
               ? fmt::format("{:.4g}", figure)
               : fmt::format("{:.4g} a pass, {:.4g} a step", figure, figure / work.steps);
  };
  add("bytes a cell", a_step(work.bytes_per_cell));
  add("operations a cell", a_step(work.operations_per_cell));
  add("local memory",
      fmt::format("{} of {} bytes", analysis.local_bytes, plan.target.local_memory_bytes));
  add("resident groups", fmt::format("up to {} on a compute unit", analysis.resident_groups));
  add("cache lines", fmt::format("{} for a wavefront, where {} would hold the bytes",
                                 analysis.cache_lines, analysis.fewest_cache_lines));
  add("bank conflicts",
      analysis.bank_conflicts > 1 ? fmt::format("{}-way", analysis.bank_conflicts) : "none");
  if (kernel.launches > 0) add("time", time_text(kernel, plan.bandwidth));
  for (const std::string& note : analysis.notes) text += fmt::format("    {}\n", note);
  return text;
}

double time_triad(const Device& device) {
  const std::int64_t bytes = std::min({std::int64_t{256} << 20, device.info().max_allocation_bytes,
                                       device.info().memory_bytes / 16});
  const std::int64_t size = bytes / static_cast<std::int64_t>(sizeof(float));
  Array<float> a(device, size), b(device, size), c(device, size);
  Program([&] { b = c = a = 1; }).run();
  const Program triad([&] { a = b + 0.5 * c; }, {.tile_depth = 1});
  constexpr int repeats = 4;
  std::chrono::duration<double> best = std::chrono::hours(1);
  for (int batch = 0; batch < 4; ++batch) {
    const auto start = std::chrono::steady_clock::now();
    triad.run(repeats);
    device.wait();
    best = std::min<std::chrono::duration<double>>(best, std::chrono::steady_clock::now() - start);
  }
  return 3.0 * repeats * static_cast<double>(bytes) / best.count();
}

}  // namespace

std::string report_of(const PlanTimes& times) {
  const Target& target = times.target;
  std::string text = fmt::format(
      "{} on {}: {} compute units, wavefronts of {}, cache lines of {} bytes", times.name,
      times.device, target.compute_units, target.wavefront, target.cache_line_bytes);
  text +=
      times.bandwidth > 0 ? fmt::format(", {:.1f} GB/s measured\n", 1e-9 * times.bandwidth) : "\n";
  for (const std::string& note : times.notes) text += fmt::format("  {}\n", note);
  for (const PlanTimes::Kernel& kernel : times.kernels) text += kernel_text(kernel, times);
  return text;
}

bool is_measuring_bandwidth() { return is_measuring; }

double measured_bandwidth(DeviceState& device) {
  if (device.bandwidth > 0 || !device.has_room_for(device.info().memory_bytes / 4))
    return device.bandwidth;
  is_measuring = true;
  const LocalFields local_fields;
  try {
    device.bandwidth = time_triad({Inside{}, device.shared_from_this()});
  } catch (const Error&) {
    // The report then leaves out the shares of it.
  }
  is_measuring = false;
  return device.bandwidth;
}

}  // namespace heddle::detail
