// Times solve_poisson in a cube between walls, for compare_poisson.py. Each solve starts from the
// solution of another right side, as in a step of a flow.
#include <fmt/core.h>

#include <heddle/heddle.hpp>
#include <string>

#include "timing.hpp"

namespace hd = heddle;

namespace {

constexpr int sample_step = 7;

/// It has waves of every length. `source` in contenders.py is the same.
template <class T>
hd::Field<T, 3> source(const hd::Device& device, int n, int phase) {
  hd::Field<double, 3> b(device, {n, n, n});
  const auto x = b.index(0), y = b.index(1), z = b.index(2);
  b = hd::cos(0.001 *
              hd::cast<double>((37 * x * x + 53 * y * y + 71 * z * z + x * y * z + phase) % 6283));
  hd::Field<T, 3> balanced(device, b.shape());
  balanced = hd::cast<T>(b - hd::sum(b) / b.size());
  return balanced;
}

template <class T>
void time_solves(const hd::Device& device, int n, const std::string& folder, const char* type) {
  hd::Field<T, 3> x(device, {n, n, n}, hd::Boundary::mirror());
  hd::Field<T, 3> b = source<T>(device, n, 0), other = source<T>(device, n, 1000);
  hd::Scalar<std::int64_t> idle_solves(device, 0);
  const hd::Program solve([&] {
    swap(b, other);
    idle_solves += hd::cast<std::int64_t>(hd::solve_poisson(x, b) == 0);
  });
  const auto run = [&](int repeats) {
    solve.run(repeats);
    device.wait();
  };
  const double seconds = bench::race({run}, {7, 4})[0];
  if (idle_solves.get() != 0) throw std::runtime_error("a solve found nothing to do");
  hd::save_npy(fmt::format("{}/{}.npy", folder, type),
               x.view({0, 0, 0}, x.shape(), {sample_step, sample_step, sample_step}));
  fmt::print(R"({{"type": "{}", "ms": {}, "device": "{}", "on_gpu": {}}})"
             "\n",
             type, 1e3 * seconds, device.name(), device.info().kind == hd::DeviceKind::gpu);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3)
    throw std::runtime_error("it takes the cells along an edge, and a folder for results");
  const hd::Device device = hd::Device::best();
  time_solves<float>(device, std::stoi(argv[1]), argv[2], "float32");
  time_solves<double>(device, std::stoi(argv[1]), argv[2], "float64");
} catch (const std::exception& error) {
  fmt::print(stderr, "heddle-poisson-bench: {}\n", error.what());
  return 1;
}
