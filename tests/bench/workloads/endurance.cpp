// What a very large program, and a very long run, cost the host.
#include <malloc.h>

#include <algorithm>
#include <chrono>
#include <fstream>
#include <stdexcept>

#include "data.hpp"
#include "workload.hpp"

namespace bench {
namespace {

double seconds_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

double status_mebibytes(std::string_view key) {
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);)
    if (line.starts_with(key)) return std::stod(line.substr(key.size())) / 1024;
  throw std::runtime_error("/proc/self/status does not give the memory in use");
}

double resident_mebibytes() {
#ifdef __GLIBC__
  malloc_trim(0);
#endif
  return status_mebibytes("VmRSS:");
}

struct Cost {
  double seconds = 0;
  double mebibytes = 0;  // at the peak
};

Cost cost_of(const std::function<void()>& work) {
  const double before = resident_mebibytes();
  std::ofstream("/proc/self/clear_refs") << "5";  // forgets the peak so far
  const double seconds = seconds_of(work);
  return {seconds, status_mebibytes("VmHWM:") - before};
}

}  // namespace

// Records and prints one expression of 10^6 nodes, and one of 10^5.
Rows large_tree(Setup& setup) {
  hd::Array<float> a(setup.device, 1024), b(setup.device, 1024);
  const auto print = [&](int nodes) {
    const auto body = [&] {
      const hd::Expr<float> leaf = b;
      hd::Expr<float> tree = a;
      for (int k = 0; k < nodes / 4; ++k) tree = hd::sqrt(tree * (k + 2) + leaf);
      a = tree;
    };
    const std::string source = hd::Program(body, setup.options).source();
    if (source.find(std::to_string(nodes / 4 + 1) + ".0f") == std::string::npos)
      throw std::runtime_error("the tree's last number is not in its text");
  };
  const auto least = [&](int nodes) {
    Cost best = cost_of([&] { print(nodes); });
    for (int round = 0; round < 2; ++round)
      best.seconds = std::min(best.seconds, cost_of([&] { print(nodes); }).seconds);
    return best;
  };
  const Cost small = least(100'000), large = least(1'000'000);
  return {{"large_tree", "s", large.seconds, std::nullopt, at_most(5)},
          {"  against a tenth", "s", large.seconds, small.seconds, at_most(12)},
          {"  memory, likewise", "MiB", large.mebibytes, small.mebibytes, at_most(12)}};
}

// A million launches with no wait among them, and 10,000 Programs that each run once.
Rows endurance(Setup& setup) {
  constexpr int launches = 1'000'000, programs = 10'000, n = 1024;
  hd::Array<float> a(setup.device, n, hd::Boundary::periodic());
  const hd::Program step([&] { a = a(1) + 1; }, setup.options);
  const auto work = [&](int share) {
    for (int round = 0; round < programs / share; ++round) {
      hd::Array<float> own(setup.device, n);
      hd::Program([&] { a += own + 1; }, setup.options).run();
    }
    for (int round = 0; round < launches / share / 2; ++round) {
      step.run();
      a += 1;
    }
  };
  work(10);
  setup.device.wait();
  const double host_before = resident_mebibytes();
  const std::int64_t device_before = setup.device.allocated_bytes();
  const Cost cost = cost_of([&] {
    work(1);
    setup.device.wait();
  });
  const double host_growth = resident_mebibytes() - host_before;
  const int additions = 11 * (launches + programs) / 10;
  check_close("the result", a.read(), std::vector<float>(n, additions), 0);
  return {{"endurance: host", "MiB", host_growth, std::nullopt, at_most(4)},
          {"  at the peak", "MiB", cost.mebibytes, std::nullopt, at_most(32)},
          {"  device", "B", static_cast<double>(setup.device.allocated_bytes() - device_before),
           std::nullopt, at_most(0)}};
}

}  // namespace bench
