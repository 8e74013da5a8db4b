#pragma once

#include <functional>
#include <vector>

namespace bench {

// Does its work `repeats` times, and returns when the device has finished.
using Contender = std::function<void(int repeats)>;

struct Batches {
  int count;
  int repeats;

  // How often each contender does its work, the warm-up included.
  int total() const { return (count + 1) * repeats; }
};

// The median seconds that each contender takes for one repeat, after a batch to warm up. They take
// turns, so that a change in clock speed or load meets them all alike.
std::vector<double> race(const std::vector<Contender>& contenders, Batches batches);

}  // namespace bench
