#include <fmt/core.h>

#include <set>
#include <sstream>
#include <stdexcept>

#include "d3q19.hpp"
#include "workload.hpp"

namespace bench {
namespace {

int count_kernels(const std::string& source) {
  int count = 0;
  std::istringstream lines(source);
  for (std::string line; std::getline(lines, line);)
    if (line.starts_with("kernel ") || line.starts_with("__kernel ")) ++count;
  return count;
}

}  // namespace

// The time to record the D3Q19 step and print its kernel. The driver's build is not part of it.
Rows generate(Setup& setup) {
  constexpr Batches batches{.count = 21, .repeats = 1};
  d3q19::Lattice<float> lattice(setup.device, setup.on_gpu ? 256 : 128);
  setup.device.wait();

  std::set<std::string> sources;
  double omega = 1.2;
  const auto record_and_print = [&] {
    omega += 0.01;  // a program that no cache has seen
    hd::Program step([&] { lattice.stream_and_collide(omega); }, setup.options);
    sources.insert(step.source());
  };
  const double seconds = race({setup.through_heddle(record_and_print)}, batches)[0];

  if (std::ssize(sources) != batches.total())
    throw std::runtime_error("steps with different constants gave the same text");
  if (const int kernels = count_kernels(*sources.begin()); kernels != 1)
    throw std::runtime_error(fmt::format("the step became {} kernels, not one", kernels));
  return {{"generate", "ms", 1e3 * seconds, std::nullopt, at_most(20)}};
}

}  // namespace bench
