// Times tiles of each step, drawn from those that the model thinks well of.
#pragma once

#include <string>
#include <vector>
#include "timings.hpp"

namespace bench::fit {

struct Survey {
  std::vector<std::string> steps;
  int tiles_a_step = 100;
  unsigned seed = 1;
  /// If there are any, these tiles are timed in place of a draw.
  std::vector<Timing> again = {};
  double seconds = 300;  // after which no more are built
};

/// Prints the timings.
void survey(const Survey& request);

}  // namespace bench::fit
