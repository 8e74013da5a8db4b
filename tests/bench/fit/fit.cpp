#include "fit.hpp"

#include <fmt/format.h>

#include <cmath>
#include <deque>
#include <map>

#include "generator/schedule/gpu_tile_model.hpp"
#include "generator/transform/unroll.hpp"
#include "runtime/device/introspection.hpp"
#include "steps.hpp"

namespace bench::fit {
namespace {

namespace inner = hd::detail;
using inner::gpu::TileRates;

constexpr double cycles_a_microsecond = 1980;

void describe_h200(inner::Target& target) {
  target.compute_units = 132;
  target.max_group_size = 1024;
  target.max_group_extents = {1024, 1024, 64};
  target.local_memory_bytes = 226L << 10;
  target.unit_local_bytes = 228L << 10;
  target.cache_bytes = 60L << 20;
  target.argument_bytes = 4000;
}

struct Rate {
  std::string_view name;
  double TileRates::*value;
};
constexpr std::array all_rates{
#define HEDDLE_RATE(name, value) Rate{#name, &TileRates::name},
#include "generator/schedule/fitted_rates.def"
#undef HEDDLE_RATE
};

struct Sample {
  Timing timing;
  inner::GpuTileModel model;
  /// The runtime would plan again.
  bool spills_much = false;

  double microseconds(const TileRates& rates) const {
    return model.cycles(rates) / timing.shape.depth / cycles_a_microsecond;
  }
};
using Samples = std::map<std::string, std::vector<Sample>>;

double robust_square(double error) { return std::hypot(error, 0.1) - 0.1; }

double fastest_of(const std::vector<Sample>& samples) {
  return std::ranges::min(samples, {}, [](const Sample& each) { return each.timing.microseconds; })
      .timing.microseconds;
}

/// A kernel that has all the registers that it may does not show how many it wants, and one that
/// spills much shows only the least.
double error_in_registers(const Samples& all, const TileRates& rates) {
  double total = 0;
  for (const auto& [step, samples] : all) {
    for (const auto& [timing, model, spills_much] : samples) {
      if (timing.registers == 0) continue;
      const bool has_slack =
          model.resident_groups(timing.registers + 8) == model.resident_groups(timing.registers);
      const double error =
          std::log(model.registers(rates) / (timing.registers + timing.spilled_bytes / 6.0));
      if (spills_much ? error < 0 : has_slack || timing.spilled_bytes > 0 || error < 0)
        total += robust_square(error) / static_cast<double>(samples.size());
    }
  }
  return total;
}

/// What the tiles that the model likes best lose, and how far it is out for the fast ones.
double error_in_time(const Samples& all, const TileRates& rates) {
  constexpr double choosiness = 60;
  constexpr double second_plan = 1.2;  // its time, as a multiple of the fastest tile's
  double total = 0;
  for (const auto& [step, samples] : all) {
    const double fastest = fastest_of(samples);
    std::vector<double> predictions;
    for (const Sample& sample : samples) predictions.push_back(sample.microseconds(rates));
    const double least = std::ranges::min(predictions);
    double liking = 0, loss = 0, weights = 0, error = 0;
    for (std::size_t k = 0; k < samples.size(); ++k) {
      const double predicted = predictions[k];
      const double measured = std::max(samples[k].timing.microseconds,
                                       samples[k].spills_much ? second_plan * fastest : 0);
      const double likes = std::pow(least / predicted, choosiness),
                   weight = fastest / std::min(measured, predicted);
      liking += likes;
      loss += likes * std::log(measured / fastest);
      weights += fastest / measured;
      error += std::min(weight, 1.0) * robust_square(std::log(predicted / measured));
    }
    total += 2 * loss / liking + error / weights;
  }
  return total;
}

/// By one rate at a time. A small price on each move keeps a rate that the timings say little of.
void descend(TileRates& rates, bool of_registers,
             const std::function<double(const TileRates&)>& error) {
  const TileRates start = rates;
  const auto priced = [&] {
    double price = 0;
    for (const Rate& rate : all_rates)
      price += 0.04 * std::pow(std::log(rates.*rate.value / start.*rate.value), 2);
    return error(rates) + price;
  };
  double least = priced();
  for (int round = 0; round < 60; ++round) {
    const double factor = 1 + 0.5 * std::pow(0.94, round);
    for (const Rate& rate : all_rates) {
      if (rate.name.starts_with("registers") != of_registers) continue;
      for (const double by : {factor, 1 / factor}) {
        const double before = std::exchange(rates.*rate.value, rates.*rate.value * by),
                     now = priced();
        if (!(now < least)) rates.*rate.value = before;
        least = std::min(least, now);
      }
    }
  }
}

void print_choices(const Samples& all, const TileRates& rates) {
  fmt::print(stderr, "{:<28}{:>9}{:>9}{:>11}  the choice\n", "us a step", "fastest", "chosen",
             "predicted");
  for (const auto& [step, samples] : all) {
    const Sample chosen =
        std::ranges::min(samples, {}, [&](const Sample& each) { return each.microseconds(rates); });
    fmt::print(stderr, "{:<28}{:>9.4g}{:>9.4g}{:>11.4g}  {}\n", step, fastest_of(samples),
               chosen.timing.microseconds, chosen.microseconds(rates),
               line_of(chosen.timing).substr(step.size() + 1));
  }
}

}  // namespace

void fit(const std::vector<Timing>& timings) {
  const auto h200 = [](hd::Dialect dialect) {
    return inner::reopen(hd::Device::offline(hd::DeviceKind::gpu, dialect), describe_h200);
  };
  const std::map<std::string, hd::Device> devices{{"cuda", h200(hd::Dialect::cuda)},
                                                  {"opencl", h200(hd::Dialect::opencl)}};
  std::map<std::string, solvers::SolverPointer> steps;
  std::deque<inner::CascadeTraits> traits;
  Samples samples;
  for (const Timing& timing : timings) {
    const hd::Device& device = devices.at(timing.dialect);
    const inner::Target& target = inner::state_of(device).target();
    const std::string name = timing.step + ',' + timing.dialect;
    solvers::SolverPointer& step = steps[name];
    if (!step) step = make_step(timing.step, device);
    const inner::TileShape& shape = timing.shape;
    const inner::Cascade cascade =
        unroll(plans_of(*step)->tiler().stencils(), shape.depth, target, shape.passes_inputs != 0);
    const inner::Tiles tiles(cascade, shape, target);
    const inner::GpuTileModel model(traits.emplace_back(cascade, target), tiles,
                                    gpu_tile_cost(tiles), target);
    samples[name].push_back({timing, model, timing.spilled_bytes > tolerated_spill_of(tiles)});
  }
  TileRates rates;
  descend(rates, true, [&](const TileRates& each) { return error_in_registers(samples, each); });
  descend(rates, false, [&](const TileRates& each) { return error_in_time(samples, each); });
  for (const Rate& rate : all_rates)
    fmt::print("HEDDLE_RATE({}, {:.4g})\n", rate.name, rates.*rate.value);
  print_choices(samples, rates);
}

}  // namespace bench::fit
