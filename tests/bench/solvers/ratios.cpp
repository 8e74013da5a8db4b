#include "ratios.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <string>
#include <vector>

#include "../timing.hpp"
#include "schemes/schemes.hpp"

namespace bench::solvers {
namespace {

struct Overhead {
  const char* label;
  std::string_view solver, bare;
  double bound;
  bool keeps_result = false;
};

constexpr auto overheads = std::to_array<Overhead>({
    {"fdtd: probes, source", "fdtd_probes", "fdtd_bare", 1.2},
    {"acoustic: the same", "acoustic", "acoustic_bare", 1.2},
    {"1000 + 1000 points", "heat_points", "heat_bare", 1.2},
    {"observed reduction", "heat_energy", "heat_bare", 1.3, true},
    {"run(1) in a loop", "fdtd_loop", "fdtd_bare", 1.1, true},
});

struct Spelling {
  const char* label;
  std::string_view solver;
};

constexpr auto spellings = std::to_array<Spelling>({
    {"stages as expressions", "cahn_hilliard"},
    {"stages as fields", "cahn_hilliard_fields"},
    {"stages as calls", "cahn_hilliard_calls"},
});

void add_ratio(const char* label, const Measurement& one, const Measurement& base, double bound,
               bool keeps_result, Report& report) {
  try {
    if (keeps_result) check_agreement("between the two", base.values, one.values);
    report.add({label, "us/step", 1e6 * one.step_seconds, 1e6 * base.step_seconds, at_most(bound)});
  } catch (const std::exception& error) {
    report.add(Failure{label, error.what()});
  }
}

}  // namespace

void add_ratios(const Measurements& measured, Report& report) {
  for (const auto& [label, solver, bare, bound, keeps_result] : overheads) {
    if (measured.contains(solver) && measured.contains(bare))
      add_ratio(label, measured.at(solver), measured.at(bare), bound, keeps_result, report);
  }
  if (!std::ranges::all_of(spellings,
                           [&](const Spelling& one) { return measured.contains(one.solver); }))
    return;
  const Spelling fastest = std::ranges::min(
      spellings, {}, [&](const Spelling& one) { return measured.at(one.solver).step_seconds; });
  for (const auto& [label, solver] : spellings)
    add_ratio(label, measured.at(solver), measured.at(fastest.solver), 1.15, true, report);
}

void add_species_scaling(Report& report) {
  constexpr int few = 20;
  const Problem problem{hd::Device::offline(), {1024, 1024, 1}, {}};
  double many_kilobytes = 0, few_kilobytes = 0;
  const auto printing = [&](int count, double& kilobytes) {
    return [&problem, count, &kilobytes](int repeats) {
      for (int i = 0; i < repeats; ++i)
        kilobytes = 1e-3 * static_cast<double>(species(problem, count)->program().source().size());
    };
  };
  const auto seconds =
      race({printing(10 * few, many_kilobytes), printing(few, few_kilobytes)}, {3, 1});
  report.add({"species x10: text", "kB", many_kilobytes, few_kilobytes, at_most(15)});
  report.add({"species x10: printing", "ms", 1e3 * seconds[0], 1e3 * seconds[1], at_most(15)});
}

}  // namespace bench::solvers
