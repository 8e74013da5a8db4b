#pragma once

#include <filesystem>
#include <vector>

#include "../report.hpp"
#include "catalogue.hpp"

namespace bench::solvers {

struct Trial {
  hd::Device device;
  Size size;
  hd::Options options;
  bool has_rivals;        // tiles off, and on a CPU the OpenMP twin
  double tuning_seconds;  // 0 for no tuned rival
  std::filesystem::path results_folder;
};

struct Measurement {
  double step_seconds;
  Values values;
  std::vector<Row> rows;
};

// Times a solver beside its rivals, and throws if their results differ.
Measurement measure(const Entry& entry, const Trial& trial);

// Runs all that `measure` would, once and untimed, which leaves the kernels in the cache.
void build_kernels(const Entry& entry, const Trial& trial);

}  // namespace bench::solvers
