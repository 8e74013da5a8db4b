#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <stdexcept>

#include "cuda/peers.hpp"

namespace bench::peer {
namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

// The scratch memory is kept, so that only the first call pays for it.
template <class Algorithm>
void with_scratch(Algorithm run) {
  static void* scratch = nullptr;
  static std::size_t held = 0;
  std::size_t bytes = 0;
  check(run(nullptr, bytes));
  if (bytes > held) {
    check(cudaFree(scratch));
    check(cudaMalloc(&scratch, held = bytes));
  }
  check(run(scratch, bytes));
}

__global__ void add_half_kernel(const float* __restrict__ from, float* __restrict__ to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] += 0.5f * from[i];
}

__global__ void triad_kernel(const float4* __restrict__ from, float4* __restrict__ to) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 a = from[i], b = to[i];
  to[i] = {a.x + 2 * b.x, a.y + 2 * b.y, a.z + 2 * b.z, a.w + 2 * b.w};
}

}  // namespace

void sum(const Call<float>& c) {
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceReduce::Sum(scratch, bytes, c.from, c.to, c.count, c.stream);
  });
}

void exclusive_sum(const Call<std::uint32_t>& c) {
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, c.from, c.to, c.count, c.stream);
  });
}

void sort(const Call<std::uint32_t>& c) {
  with_scratch([&](void* scratch, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortKeys(scratch, bytes, c.from, c.to, c.count, 0, 32, c.stream);
  });
}

void add_half(const Call<float>& c) {
  add_half_kernel<<<c.count / 256, 256, 0, c.stream>>>(c.from, c.to);
}

void triad(const Call<float>& c) {
  triad_kernel<<<c.count / 1024, 256, 0, c.stream>>>(reinterpret_cast<const float4*>(c.from),
                                                     reinterpret_cast<float4*>(c.to));
}

}  // namespace bench::peer
