// The algorithms take one path on a CPU and another on a GPU. Both run on whatever device is here.
#pragma once

#include <heddle/heddle.hpp>
#include <random>

#include "runtime/device/introspection.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {

using detail::Architecture;

/// The numbers of compute units are such that `large` makes several chunks of several tiles.
inline const Device& device_like(Architecture architecture) {
  static const Device cpu = detail::reopen(device(), [](detail::Target& target) {
    target.architecture = Architecture::cpu;
    target.compute_units = 3;
  });
  static const Device gpu = detail::reopen(device(), [](detail::Target& target) {
    target.architecture = Architecture::gpu;
    target.compute_units = 1;
  });
  return architecture == Architecture::cpu ? cpu : gpu;
}

inline constexpr int large = 100'003;

/// Empty, one, and primes within a tile and beyond one.
inline std::vector<int> sizes() { return {0, 1, 2, 251, on_oclgrind() ? 4001 : large}; }

class OnEachArchitecture : public ::testing::TestWithParam<Architecture> {
 protected:
  void SetUp() override {
    if (GetParam() == Architecture::cpu) {
      SKIP_IF_LOOPS_ARE_CUT();
    }
  }

  const Device& device = device_like(GetParam());
};

inline std::string architecture_name(const ::testing::TestParamInfo<Architecture>& info) {
  return info.param == Architecture::cpu ? "cpu" : "gpu";
}

/// Integers in [low, high].
template <class T = int>
std::vector<T> scattered(std::int64_t count, int low, int high) {
  std::mt19937 engine(7);
  return tabulate<T>(count,
                     [&](int) { return low + static_cast<int>(engine() % (high - low + 1)); });
}

}  // namespace heddle::test

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ON_EACH_ARCHITECTURE(Suite)                                                            \
  using Suite = OnEachArchitecture;                                                            \
  INSTANTIATE_TEST_SUITE_P(As, Suite, ::testing::Values(Architecture::cpu, Architecture::gpu), \
                           architecture_name)
// NOLINTEND(bugprone-macro-parentheses)
