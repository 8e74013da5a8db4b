// The trial of a new plan, against plans that the host computes.
#include "runtime/transforms/trial.hpp"

#include "direct_sums.hpp"

namespace heddle::test {
namespace {

using detail::FourierPlaces;
using Fault = std::function<void(Waves& input, Waves& output)>;

constexpr std::array<std::int64_t, 2> square{8, 8};

class HostPlan final : public detail::FourierPlan {
 public:
  HostPlan(detail::Backend& backend, Fault fault) : backend_(backend), fault_(std::move(fault)) {}

  void run(const FourierPlaces& from, const FourierPlaces& to, detail::Buffer* /*none*/) override {
    std::vector<std::complex<float>> cells(64);
    const detail::Rows all{0, 64 * sizeof cells[0]};
    backend_.read_and_wait(*from[0].buffer, all, cells.data());
    Waves input(cells.begin(), cells.end()), output = direct_fft(input, square);
    fault_(input, output);
    for (const auto& [values, place] : {std::pair(input, from[0]), std::pair(output, to[0])}) {
      std::ranges::transform(values, cells.begin(), [](Wave z) { return std::complex<float>(z); });
      backend_.write(detail::Queue::compute, *place.buffer, all, cells.data())->wait();
    }
  }

 private:
  detail::Backend& backend_;
  Fault fault_;
};

bool passes_with(const Fault& fault) {
  detail::DeviceState& state = detail::state_of(device());
  const auto guard = state.lock();
  const detail::FourierEnd end{.shape = {2, {8, 8, 1, 1}}, .strides = {2, 16}};
  HostPlan plan(state.backend(), fault);
  return detail::transforms::passes_trial(plan, {.from = end, .to = end}, state);
}

TEST(TrialOfAPlan, PassesOnlyWhatIsRight) {
  EXPECT_TRUE(passes_with([](Waves&, Waves&) {}));
  EXPECT_FALSE(passes_with([](Waves&, Waves& out) { out[37] *= 1.001; }));
  EXPECT_FALSE(passes_with([](Waves&, Waves& out) { out[63] = NAN; }));
  EXPECT_FALSE(passes_with([](Waves& in, Waves&) { in[5] = 0; }));
  const auto with_the_other_sign = [](Waves& in, Waves& out) {
    out = direct_inverse_fft(in, square);
    for (Wave& each : out) each *= 64;
  };
  EXPECT_FALSE(passes_with(with_the_other_sign));
  const auto transposed = [](Waves&, Waves& out) {
    const Waves right = out;
    for (int at = 0; at < 64; ++at) out[at] = right[at % 8 * 8 + at / 8];
  };
  EXPECT_FALSE(passes_with(transposed));
}

}  // namespace
}  // namespace heddle::test
