// The hand-written D3Q19 kernel, at each width that suits the device, on a periodic cube at rest.
#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "stepper.hpp"
#include "workload.hpp"

namespace bench {

struct LbmBaseline {
  LbmBaseline(Setup& setup, std::size_t n, bool half, float omega)
      : cells(n * n * n),
        pitch(cells + (setup.on_gpu ? 0 : 1056)) {  // the pad avoids cache-set clashes
    const auto add = [&](std::size_t width, std::size_t rows) {
      const StepKernel kernel{
          "lbm",
          fmt::format("-DLBM -DN={} -DW={} -DPITCH={} {}", n, width, pitch, half ? "-DHALF" : ""),
          {n / width, n, n},
          {n / width, rows, 1}};
      Baseline& baseline = setup.baseline;
      steppers.emplace_back(baseline, kernel, baseline.filled(19 * pitch, 0),
                            baseline.filled(19 * pitch, 0), omega);
    };
    if (setup.on_gpu) {
      add(2, 1);
      add(4, 2);
    } else {
      add(16, 16);
    }
  }

  std::vector<Contender> against(const Contender& heddle) {
    std::vector<Contender> contenders{heddle};
    for (Stepper& stepper : steppers) contenders.push_back(stepper.contender());
    return contenders;
  }

  // `seconds` are those of the contenders.
  Row row(const char* name, const std::vector<double>& seconds, double bytes_per_cell,
          std::optional<Target> target) const {
    const double megacells = 1e-6 * static_cast<double>(cells), rate = megacells / seconds[0];
    const double best_by_hand = *std::min_element(seconds.begin() + 1, seconds.end());
    return {name, "MLUP/s", rate, megacells / best_by_hand, target, 1e-3 * rate * bytes_per_cell};
  }

  std::size_t cells, pitch;
  std::vector<Stepper> steppers;
};

}  // namespace bench
