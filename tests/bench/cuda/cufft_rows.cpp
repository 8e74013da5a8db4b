#include "cuda/cufft_rows.hpp"

#include <cufftXt.h>

#include <heddle/cuda.hpp>
#include <heddle/heddle.hpp>
#include <numeric>

#include "data.hpp"
#include "timing.hpp"

namespace bench {
namespace {

namespace hd = heddle;

enum class Form { forward, inverse, at_once };

void check_cufft(cufftResult status) {
  if (status != CUFFT_SUCCESS) throw std::runtime_error("cuFFT gave " + std::to_string(status));
}

/// cuFFT out of place, between dense arrays of interleaved cells.
template <class T, int N>
struct PeerTransform {
  PeerTransform(const hd::Device& device, const std::array<std::int64_t, N>& extents)
      : shape(extents), from(device, 2 * cells()), to(device, 2 * cells()) {
    std::vector<int> slowest_first(shape.rbegin(), shape.rend());
    check_cufft(cufftPlanMany(&plan, N, slowest_first.data(), nullptr, 1, 0, nullptr, 1, 0,
                              sizeof(T) == 4 ? CUFFT_C2C : CUFFT_Z2Z, 1));
    check_cufft(cufftSetStream(plan, hd::cuda::stream_of(device)));
  }
  ~PeerTransform() { cufftDestroy(plan); }
  PeerTransform(const PeerTransform&) = delete;
  PeerTransform& operator=(const PeerTransform&) = delete;

  std::int64_t cells() const {
    return std::reduce(shape.begin(), shape.end(), 1L, std::multiplies());
  }

  std::array<std::int64_t, N> shape;
  hd::Array<T> from, to;
  cufftHandle plan = 0;
};

/// An interleaved field lies as cuFFT's arrays do, and the other as is the default.
/// cuFFT's inverse does not divide by the number of cells, and is not charged for it.
template <class T, int N>
Row transform(const char* name, const hd::Device& device, const std::array<std::int64_t, N>& shape,
              hd::Storage storage, Form form = Form::forward) {
  const hd::Layout layout =
      storage == hd::Storage::interleaved ? hd::Layout::dense() : hd::Layout();
  hd::Field<hd::Complex<T>, N> u(device, shape, {}, storage, layout), spectrum = u.clone();
  PeerTransform<T, N> peer(device, shape);
  hd::Index cell = 0;
  for (int axis = N - 1; axis >= 0; --axis) cell = cell * shape[axis] + u.index(axis);
  u = {hd::random_uniform<T>(1, 2 * cell) - 0.5, hd::random_uniform<T>(1, 2 * cell + 1) - 0.5};
  peer.from = hd::random_uniform<T>(1, peer.from.index(0)) - 0.5;

  const bool is_inverse = form == Form::inverse;
  const hd::Program step([&] { is_inverse ? hd::inverse_fft(spectrum, u) : hd::fft(spectrum, u); });
  const Contender own = [&](int repeats) {
    if (form != Form::at_once) step.run(repeats);
    for (int i = 0; form == Form::at_once && i < repeats; ++i) hd::fft(spectrum, u);
    device.wait();
  };
  T *from = hd::cuda::pointer_of(peer.from), *to = hd::cuda::pointer_of(peer.to);
  const Contender direct = [&](int repeats) {
    for (int i = 0; i < repeats; ++i)
      check_cufft(cufftXtExec(peer.plan, from, to, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD));
    device.wait();
  };
  const auto seconds = race({own, direct}, {7, 24});

  const auto cells = static_cast<double>(u.size());
  const std::vector<hd::Complex<T>> found = spectrum.read();
  const std::vector<T> expected = peer.to.read();
  const double scale = is_inverse ? cells : 1;
  double error = 0;
  for (std::size_t at = 0; at < found.size(); ++at) {
    error += std::pow(scale * found[at].re - expected[2 * at], 2) +
             std::pow(scale * found[at].im - expected[2 * at + 1], 2);
  }
  check_close("the difference from cuFFT's", std::sqrt(error) / cells, 0,
              sizeof(T) == 4 ? 1e-6 : 1e-14);
  return {name, "Gcell/s", 1e-9 * cells / seconds[0], 1e-9 * cells / seconds[1], at_least(0.9)};
}

}  // namespace

void add_cufft_rows(Report& report, const heddle::Device& device) {
  using enum hd::Storage;
  for (const auto& [name, storage] :
       {std::pair("fft_by_component", by_component), std::pair("fft_interleaved", interleaved)}) {
    report.add(transform<float, 3>(name, device, {256, 256, 256}, storage));
    report.add(transform<float, 3>("  at once", device, {256, 256, 256}, storage, Form::at_once));
    report.add(transform<float, 3>("  inverse", device, {256, 256, 256}, storage, Form::inverse));
    report.add(transform<double, 3>("  in double", device, {256, 256, 256}, storage));
    report.add(transform<float, 3>("  512^3", device, {512, 512, 512}, storage));
    report.add(transform<float, 3>("  250^3", device, {250, 250, 250}, storage));
    report.add(transform<float, 2>("  4096^2", device, {4096, 4096}, storage));
    report.add(transform<float, 2>("  2003^2", device, {2003, 2003}, storage));
  }
  report.add(transform<float, 1>("fft_2^24", device, {1 << 24}, interleaved));
}

}  // namespace bench
