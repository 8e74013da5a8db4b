#include "timing.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>

namespace bench {

std::vector<double> race(const std::vector<Contender>& contenders, Batches batches) {
  using Clock = std::chrono::steady_clock;
  for (const auto& contender : contenders) contender(batches.repeats);

  std::vector<std::vector<double>> samples(contenders.size());
  for (int batch = 0; batch < batches.count; ++batch) {
    for (std::size_t turn = 0; turn < contenders.size(); ++turn) {
      const std::size_t i = (batch + turn) % contenders.size();  // each gets to go first
      const auto start = Clock::now();
      contenders[i](batches.repeats);
      samples[i].push_back(std::chrono::duration<double>(Clock::now() - start).count());
    }
  }

  std::vector<double> medians;
  for (auto& seconds : samples) {
    std::ranges::sort(seconds);
    medians.push_back(seconds[seconds.size() / 2] / batches.repeats);
  }
  return medians;
}

}  // namespace bench
