// The signal is a product of chirps, one along each axis. It has one magnitude in every cell, and
// so has its spectrum, so that a wrong cell cannot hide at either end.
#include "runtime/transforms/trial.hpp"

#include <complex>
#include <numbers>
#include <numeric>

namespace heddle::detail::transforms {
namespace {

using HostComplex = std::complex<double>;

/// A buffer for as long as this lives.
class Lent {
 public:
  Lent(DeviceState& device, BufferRef buffer, bool becomes_spare)
      : device_(device), buffer_(std::move(buffer)), becomes_spare_(becomes_spare) {}
  ~Lent() {
    if (buffer_) device_.release(std::move(buffer_), becomes_spare_);
  }
  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

  Buffer* get() const { return buffer_.get(); }

 private:
  DeviceState& device_;
  BufferRef buffer_;
  bool becomes_spare_;
};

/// exp(i pi j (j + c) / n), whose period is n. Its transform is a multiple of that of -j (j - c).
struct Chirp {
  Chirp(std::int64_t n, int axis) : signal(n), spectrum(n) {
    const std::int64_t c = n % 2 + 2 * (axis + 1);
    const HostComplex phase = std::polar(1.0, 0.7);  // so that its real part is never 0
    std::int64_t turns = 0;
    for (std::int64_t j = 0; j < n; ++j) {
      signal[j] = phase * std::polar(1.0, std::numbers::pi * static_cast<double>(turns) /
                                              static_cast<double>(n));
      turns = (turns + 2 * j + 1 + c) % (2 * n);
    }
    const auto total = std::accumulate(signal.begin(), signal.end(), std::complex<long double>(),
                                       [](auto sum, auto each) { return sum += each; });
    for (std::int64_t k = 0; k < n; ++k)
      spectrum[k] = HostComplex(total) * phase * std::conj(signal[k == 0 ? 0 : n - k]);
  }

  std::vector<HostComplex> signal, spectrum;
};

/// One end of the transform, in buffers of its own.
template <class T>
class TrialEnd {
 public:
  TrialEnd(DeviceState& device, const FourierEnd& end)
      : device_(device),
        end_(end),
        rows_{0, end.span() * static_cast<std::int64_t>(sizeof(T))},
        first_(device, new_buffer(), false),
        second_(device, end.is_split ? new_buffer() : nullptr, false) {}

  FourierPlaces places() const { return {{{first_.get()}, {second_.get()}}}; }

  void fill(const auto& value) const {
    std::vector<T> numbers = host_numbers();
    for_each_number(value, [&](std::int64_t at, double x) { numbers[at] = static_cast<T>(x); });
    for_each_buffer(numbers, [&](Buffer& buffer, T* host) {
      device_.backend().write(Queue::compute, buffer, rows_, host)->wait();
    });
  }

  bool holds(const auto& value, double scale, double tolerance) const {
    std::vector<T> numbers = host_numbers();
    for_each_buffer(numbers, [&](const Buffer& buffer, T* host) {
      device_.backend().read_and_wait(buffer, rows_, host);
    });
    bool is_close = true;
    for_each_number(value, [&](std::int64_t at, double x) {
      is_close = is_close && std::abs(numbers[at] / scale - x) <= tolerance;
    });
    return is_close;
  }

 private:
  BufferRef new_buffer() const {
    return device_.allocate(rows_.length, [] { return std::string("the trial of its plan"); });
  }
  std::vector<T> host_numbers() const { return std::vector<T>(end_.span() * (1 + end_.is_split)); }

  void for_each_buffer(std::vector<T>& numbers, const auto& visit) const {
    visit(*first_.get(), numbers.data());
    if (end_.is_split) visit(*second_.get(), numbers.data() + end_.span());
  }

  void for_each_number(const auto& value, const auto& visit) const {
    const std::int64_t to_imaginary = end_.is_split ? end_.span() : 1;
    const auto [along_x, along_y, along_z] = end_.strides;
    for (std::int64_t z = 0; z < end_.shape[2]; ++z) {
      for (std::int64_t y = 0; y < end_.shape[1]; ++y) {
        for (std::int64_t x = 0; x < end_.shape[0]; ++x) {
          const std::int64_t at = x * along_x + y * along_y + z * along_z;
          const HostComplex cell = value(x, y, z);
          visit(at, cell.real());
          if (end_.parts == 2) visit(at + to_imaginary, cell.imag());
        }
      }
    }
  }

  DeviceState& device_;
  FourierEnd end_;
  Rows rows_;
  Lent first_, second_;
};

template <class T>
bool passes_in(FourierPlan& plan, const FourierRequest& request, DeviceState& device) {
  const Shape& shape = request.signal();
  const Chirp a(shape[0], 0), b(shape[1], 1), c(shape[2], 2);
  const auto signal = [&](auto x, auto y, auto z) {
    return a.signal[x] * b.signal[y] * c.signal[z];
  };
  const auto spectrum = [&](auto x, auto y, auto z) {
    const HostComplex value = a.spectrum[x] * b.spectrum[y] * c.spectrum[z];
    if (!request.is_real()) return value;
    const auto opposite = [](const Chirp& chirp, std::size_t k) {
      return chirp.spectrum[k == 0 ? 0 : chirp.spectrum.size() - k];
    };
    return 0.5 * (value + std::conj(opposite(a, x) * opposite(b, y) * opposite(c, z)));
  };
  const auto cells = static_cast<double>(shape.cells());
  // Some hundred times what rounding does.
  const double in_signal = std::same_as<T, float> ? 1e-4 : 1e-11;
  const double in_spectrum = in_signal * std::sqrt(cells);

  const TrialEnd<T> from(device, request.from);
  std::optional<TrialEnd<T>> apart;
  const TrialEnd<T>& to = request.is_in_place ? from : apart.emplace(device, request.to);
  const bool keeps_input = !request.is_in_place && request.kind != FourierKind::real_inverse;
  const auto gives = [&](const auto& input, double in_input, const auto& output, double in_output) {
    from.fill(input);
    run_plan(plan, device, from.places(), to.places());
    const double scale = (request.is_inverse() ? cells : 1) / (request.divides ? cells : 1);
    return to.holds(output, scale, in_output) && (!keeps_input || from.holds(input, 1, in_input));
  };
  return request.is_inverse() ? gives(spectrum, in_spectrum, signal, in_signal)
                              : gives(signal, in_signal, spectrum, in_spectrum);
}

}  // namespace

void run_plan(FourierPlan& plan, DeviceState& device, const FourierPlaces& from,
              const FourierPlaces& to) {
  const std::int64_t bytes = plan.scratch_bytes();
  const Lent scratch(device, bytes > 0 ? device.borrow(bytes) : nullptr, true);
  if (bytes > 0) device.queues().use(*scratch.get(), true);
  plan.run(from, to, scratch.get());
}

bool passes_trial(FourierPlan& plan, const FourierRequest& request, DeviceState& device) {
  return request.type == Type::f64 ? passes_in<double>(plan, request, device)
                                   : passes_in<float>(plan, request, device);
}

}  // namespace heddle::detail::transforms
