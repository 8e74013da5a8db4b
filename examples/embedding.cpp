// A simulator with its own OpenCL context and kernel lets Heddle diffuse the field that it heats.
// Both work in one buffer, in one queue, and nothing is copied between them.
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120

#include <CL/opencl.hpp>
#include <cmath>
#include <heddle/heddle.hpp>
#include <heddle/opencl.hpp>
#include <iostream>
#include <numeric>

namespace hd = heddle;

namespace {

constexpr int nx = 250, ny = 200, pitch = 256, rounds = 50;

constexpr const char* heater_source = R"(
kernel void heat(global float* u, int pitch) {
  u[(90 + get_global_id(1)) * pitch + 120 + get_global_id(0)] += 1;
})";

}  // namespace

int main() try {
  // The simulator's own objects.
  const cl::Device processor(hd::opencl::device_id_of(hd::Device::find("opencl")), true);
  const cl::Context context(processor);
  const cl::CommandQueue queue(context, processor);
  std::vector<float> plate(std::size_t{pitch} * ny);
  const cl::Buffer buffer(queue, plate.begin(), plate.end(), false);
  cl::Kernel heater(cl::Program(context, heater_source, true), "heat");
  heater.setArg(0, buffer);
  heater.setArg(1, pitch);

  // Heddle's view of them.
  const hd::Device device = hd::opencl::adopt_queue(queue());
  auto u = hd::opencl::adopt_buffer<float, 2>(device, buffer(), {nx, ny}, hd::Boundary::mirror(),
                                              hd::Layout::strided({pitch}));
  const hd::Program diffuse([&] { u += 0.2 * hd::laplacian(u); });

  for (int round = 0; round < rounds; ++round) {
    queue.enqueueNDRangeKernel(heater, cl::NullRange, {10, 20});
    diffuse.run(10);
  }

  cl::copy(queue, buffer, plate.begin(), plate.end());
  const double found = std::accumulate(plate.begin(), plate.end(), 0.0), added = 10 * 20 * rounds;
  std::cout << "The simulator added " << added << " units of heat, and its buffer holds " << found
            << ", with a peak of " << hd::max(u).get() << ".\n";
  return std::fabs(found - added) < 1e-4 * added && hd::max(u).get() < rounds ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << "embedding: " << error.what() << '\n';
  return 1;
}
