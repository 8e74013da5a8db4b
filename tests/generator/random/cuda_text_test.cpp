// The CUDA text of random programs must compile, which needs no GPU.
#include <gmock/gmock.h>

#include "solver_trial.hpp"
#include "support/cuda.hpp"
#include "trial.hpp"

namespace heddle::oracle {
namespace {

TEST(CudaText, OfRandomProgramsCompiles) {
  SKIP_WITHOUT_NVRTC();
  SKIP_ON_OCLGRIND();
  const std::vector<Machine> machines =
      machines_for(Device::offline(DeviceKind::gpu, Dialect::cuda));
  const std::uint64_t first = setting("HEDDLE_RANDOM_FIRST", 0);
  for (std::uint64_t seed = first; seed < first + setting("HEDDLE_RANDOM_CUDA_COUNT", 24); ++seed) {
    const Family family = std::array{Family::fields, Family::items, Family::groups}[seed % 3];
    const std::string source = source_of_trial(seed, family, machines);
    ASSERT_THAT(source, testing::Not(testing::StartsWith("no source"))) << "seed " << seed;
    if (source.empty()) continue;  // it only swaps
    EXPECT_THAT(test::compiled_by_nvrtc(source), testing::HasSubstr("program_1"))
        << "seed " << seed;
  }
}

TEST(CudaText, OfRandomSolversCompiles) {
  SKIP_WITHOUT_NVRTC();
  SKIP_ON_OCLGRIND();
  const std::vector<Machine> machines =
      machines_for(Device::offline(DeviceKind::gpu, Dialect::cuda), Aim::time_tiles);
  const std::uint64_t first = setting("HEDDLE_RANDOM_FIRST", 0);
  for (std::uint64_t seed = first; seed < first + setting("HEDDLE_RANDOM_CUDA_COUNT", 6); ++seed) {
    const SolverOutcome outcome =
        run_solver_trial(seed, Aim::time_tiles, std::span(machines).first(1), false);
    ASSERT_EQ(outcome.failure, "") << "seed " << seed;
    EXPECT_THAT(test::compiled_by_nvrtc(outcome.source), testing::HasSubstr("program_1"))
        << "seed " << seed;
  }
}

}  // namespace
}  // namespace heddle::oracle
