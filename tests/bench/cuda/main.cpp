// Heddle on CUDA, beside CUB, cuFFT, cuSPARSE, bare launches, and Heddle on OpenCL.
#include <fmt/core.h>

#include <deque>
#include <heddle/cuda.hpp>
#include <heddle/heddle.hpp>

#include "cuda/cufft_rows.hpp"
#include "cuda/cusparse_rows.hpp"
#include "cuda/peers.hpp"
#include "data.hpp"
#include "report.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace hd = heddle;
using Word = std::uint32_t;

constexpr int stream_size = 1 << 28, sort_size = 1 << 25;
constexpr Batches sweeps{7, 24};

Contender running(const hd::Program& program, const hd::Device& device) {
  return [&program, device](int steps) {
    program.run(steps);
    device.wait();
  };
}

template <class T>
Contender calling(void (*peer)(const peer::Call<T>&), hd::Array<T>& from, hd::Array<T>& to,
                  int times = 1) {
  const hd::Device device = from.device();
  const peer::Call<T> call{hd::cuda::pointer_of(from), hd::cuda::pointer_of(to),
                           static_cast<int>(from.size()), hd::cuda::stream_of(device)};
  return [=](int repeats) {
    for (int i = 0; i < repeats * times; ++i) peer(call);
    device.wait();
  };
}

hd::Expr<Word> scrambled(const hd::Index& i) {
  const auto mixed = hd::cast<Word>(i) * 2654435761U;
  const auto again = (mixed ^ (mixed >> 15U)) * 2246822519U;
  return again ^ (again >> 13U);
}

template <class T>
void check_same(const char* what, const hd::Array<T>& a, const hd::Array<T>& b) {
  check_close(what, static_cast<double>(hd::count(a != b).get()), 0, 0);
}

double bandwidth(const hd::Device& device) {
  hd::Array<float> a(device, stream_size), b(device, stream_size);
  return 12e-9 * stream_size / race({calling(peer::triad, a, b)}, sweeps)[0];
}

Row sum(const hd::Device& device) {
  hd::Array<float> terms(device, stream_size), peer_total(device, 1);
  hd::Scalar<float> total(device, 0);
  terms = hd::cast<float>(scrambled(terms.index(0)) % 16U);
  const hd::Program step([&] { total = hd::sum(terms); });
  const auto seconds = race({running(step, device), calling(peer::sum, terms, peer_total)}, sweeps);
  check_close("the sum over CUB's", total.get() / peer_total.read()[0], 1, 1e-5);
  const double gigabytes = 4e-9 * stream_size;
  return {"sum",
          "GB/s",
          gigabytes / seconds[0],
          gigabytes / seconds[1],
          at_least(0.9),
          gigabytes / seconds[0]};
}

Row scan(const hd::Device& device) {
  hd::Array<Word> terms(device, stream_size), sums(device, stream_size),
      peer_sums(device, stream_size);
  terms = scrambled(terms.index(0));
  const hd::Program step([&] { hd::exclusive_sum(sums, terms); });
  const auto seconds =
      race({running(step, device), calling(peer::exclusive_sum, terms, peer_sums)}, sweeps);
  check_same("the count of wrong prefix sums", sums, peer_sums);
  const double gigabytes = 8e-9 * stream_size;
  return {"scan",
          "GB/s",
          gigabytes / seconds[0],
          gigabytes / seconds[1],
          at_least(0.8),
          gigabytes / seconds[0]};
}

// Heddle sorts in place, so it also pays for a copy, which CUB does not.
Row sort(const hd::Device& device) {
  hd::Array<Word> unsorted(device, sort_size), keys(device, sort_size),
      peer_keys(device, sort_size);
  unsorted = scrambled(unsorted.index(0));
  const hd::Program step([&] {
    keys = unsorted;
    hd::sort(keys);
  });
  const auto seconds =
      race({running(step, device), calling(peer::sort, unsorted, peer_keys)}, {7, 6});
  check_same("the count of misplaced keys", keys, peer_keys);
  return {"sort", "Mkeys/s", 1e-6 * sort_size / seconds[0], 1e-6 * sort_size / seconds[1],
          at_least(0.5)};
}

// Each kernel needs the one before, and only a tile would fuse a for_each.
Row five_kernels(const hd::Device& device) {
  constexpr int n = 1024;
  hd::Array<float> a(device, n), peer_a(device, n), b(device, n);
  b = hd::cast<float>(1 + b.index(0) % 61);
  const hd::Program step(
      [&] {
        for (int k = 0; k < 5; ++k)
          hd::for_each(n, [&](const hd::Index& i) { a[i] += 0.5 * b[i]; });
      },
      {.tile_depth = 1});
  const auto seconds =
      race({running(step, device), calling(peer::add_half, b, peer_a, 5)}, {9, 1200});
  check_same("the count of wrong sums", a, peer_a);
  return {"five_kernels", "us", 1e6 * seconds[0], 1e6 * seconds[1], at_most(0.5)};
}

// The baseline is the same program on OpenCL. Each starts from u and leaves its result there.
template <int N>
Row beside_opencl(const char* name, const hd::Device& device,
                  const std::array<std::int64_t, N>& shape, auto body) {
  std::vector<hd::Field<float, N>> fields;
  std::deque<hd::Program> programs;
  std::vector<Contender> contenders;
  for (const hd::Device& each : {device, hd::Device::find("opencl")}) {
    auto& u = fields.emplace_back(each, shape, hd::Boundary::periodic());
    u = hd::cast<float>(scrambled(u.index(0) + 40503 * u.index(N - 1)) % 16U);
    contenders.push_back(running(programs.emplace_back([&] { body(u); }), each));
  }
  const auto seconds = race(contenders, sweeps);
  const auto energy = [&](int k) { return hd::sum(fields[k] * fields[k]).get(); };
  check_close("the result over OpenCL's", energy(0) / energy(1), 1, 1e-5);
  const double gigacells = 1e-9 * static_cast<double>(fields[0].size());
  return {name,
          "Gcell/s",
          gigacells / seconds[0],
          gigacells / seconds[1],
          at_least(0.97),
          8 * gigacells / seconds[0]};
}

void run() {
  const hd::Device device = hd::Device::find("cuda");
  Report report(device.name(), bandwidth(device), 0);
  for (const auto workload : {five_kernels, sum, scan, sort}) report.add(workload(device));
  add_cufft_rows(report, device);
  add_cusparse_rows(report, device);
  report.add(
      beside_opencl<1>("scale", device, {stream_size}, [](auto& u) { u = 0.99 * u + 0.01; }));
  report.add(beside_opencl<2>("heat2d", device, {16384, 16384}, [](auto& u) {
    u = 0.6 * u + 0.1 * (u(-1, 0) + u(1, 0) + u(0, -1) + u(0, 1));
  }));
  report.add(beside_opencl<3>("heat3d", device, {512, 512, 512}, [](auto& u) {
    auto in = u.interior();
    in += 0.1 * hd::laplacian(in);
  }));
}

}  // namespace
}  // namespace bench

int main() try { bench::run(); } catch (const std::exception& error) {
  fmt::print(stderr, "heddle-cuda-bench: {}\n", error.what());
  return 1;
}
