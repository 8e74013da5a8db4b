// A host that runs out of disk or of memory maps, or whose libraries are broken.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <link.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <heddle/heddle.hpp>

#include "runtime/backends/cuda/driver.hpp"
#include "runtime/backends/opencl/pocl.hpp"
#include "runtime/device/environment.hpp"
#include "support/cuda.hpp"
#include "support/errors.hpp"
#include "support/surroundings.hpp"
#include "support/warnings.hpp"

namespace heddle::test {
namespace {

constexpr const char* this_file = "host_limits_test.cpp";

bool on_pocl() { return device().info().platform == detail::pocl::platform; }

class ScopedLimit {
 public:
  using Resource = decltype(RLIMIT_AS);
  ScopedLimit(Resource resource, rlim_t value) : resource_(resource) {
    getrlimit(resource, &old_);
    const rlimit lower{value, old_.rlim_max};
    setrlimit(resource, &lower);
  }
  ~ScopedLimit() { setrlimit(resource_, &old_); }
  ScopedLimit(const ScopedLimit&) = delete;
  ScopedLimit& operator=(const ScopedLimit&) = delete;

 private:
  Resource resource_;
  rlimit old_{};
};

/// A new process runs its test from the start, and must not load a driver on the way.
bool is_new_process() { return std::getenv("HEDDLE_TEST_CHILD") != nullptr; }

void expect_in_new_process(const char* variable, const std::string& value,
                           const std::function<bool()>& holds) {
  const ScopedVariable child("HEDDLE_TEST_CHILD", "1"), changed(variable, value);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(std::exit(holds() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

/// The first library of that name loads, and has none of its functions.
void expect_with_impostor(const char* library, const std::function<bool()>& holds) {
  if (is_new_process()) return expect_in_new_process("LD_LIBRARY_PATH", "", holds);
  link_map* maths = nullptr;
  ASSERT_EQ(dlinfo(dlopen("libm.so.6", RTLD_NOW), RTLD_DI_LINKMAP, &maths), 0);
  const TemporaryFolder folder;
  std::filesystem::copy_file(maths->l_name, folder.path() + "/" + library);
  expect_in_new_process("LD_LIBRARY_PATH",
                        folder.path() + ":" + detail::environment("LD_LIBRARY_PATH"), holds);
}

TEST(BrokenNvrtc, DoesNotHideOneThatWorks) {
  SKIP_WITHOUT_NVRTC();
  expect_with_impostor("libnvrtc.so", [] {
    const std::string none_fits = detail::cu::compiler_problem(10);
    return compiled_by_nvrtc("__global__ void marker() {}").find("marker") != std::string::npos &&
           none_fits.find("libnvrtc.so: it lacks") != std::string::npos &&
           none_fits.find("sm_10") != std::string::npos;
  });
}

TEST(BrokenCuda, IsToldOnceToWhoeverAsksForTheBestDevice) {
  if (!is_new_process() && !detail::cu::driver().is_absent) GTEST_SKIP() << "there is a driver";
  expect_with_impostor("libcuda.so.1", [] {
    const ScopedVariable unset("HEDDLE_DEVICE", std::nullopt);
    const Warnings warnings;
    for (int round = 0; round < 2; ++round) static_cast<void>(throws_with(Device::best));
    const auto is_of_cuda = [](const std::string& text) {
      return text.starts_with("CUDA is left");
    };
    return std::ranges::count_if(warnings.all, is_of_cuda) == 1 &&
           throws_with([] { Device::find("cuda"); }, "the CUDA driver lacks");
  });
}

TEST(PoclsCache, ThatCannotBeMadeIsNamed) {
  if (!is_new_process() && !on_pocl()) GTEST_SKIP() << "this needs PoCL";
  expect_in_new_process("POCL_CACHE_DIR", "/dev/null/cache", [] {
    return throws_with([] { Device::find("portable"); }, "disk", "/dev/null/cache");
  });
}

TEST(PoclsCache, ThatFillsUpIsNamedAndLosesNothing) {
  if (!on_pocl()) GTEST_SKIP() << "this needs PoCL";
  Array<int> a(fresh_device(), 2);
  const Program built([&] { a += 20; });
  built.run(0);
  const auto old_handler = std::signal(SIGXFSZ, SIG_IGN);
  const auto on_a_full_disk = [](const auto& action) {
    const ScopedLimit full(RLIMIT_FSIZE, 1000);
    return throws_with(action, "disk", "POCL_CACHE_DIR");
  };
  const ::testing::AssertionResult building = on_a_full_disk([&] { a += 1; });
  const ::testing::AssertionResult launching = on_a_full_disk([&] { built.run(); });
  std::signal(SIGXFSZ, old_handler);
  EXPECT_TRUE(building);
  EXPECT_THAT(building.message(), ::testing::HasSubstr(this_file));
  EXPECT_TRUE(launching);
  a += 1;
  built.run();
  EXPECT_EQ(a.read(), (std::vector{21, 21}));
}

TEST(MemoryMaps, ThatRunOutAreAnErrorBeforePoclAborts) {
  std::size_t limit = 0;
  std::ifstream("/proc/sys/vm/max_map_count") >> limit;
  if (!on_pocl() || limit > 100'000) GTEST_SKIP() << "this needs PoCL, and the usual limit";
  Array<int> a(fresh_device(), 2);
  const auto page = static_cast<std::size_t>(getpagesize());
  const std::size_t pages = limit - limit / 20;
  auto* start = static_cast<char*>(
      mmap(nullptr, pages * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_NE(start, MAP_FAILED);
  for (std::size_t k = 0; k < pages; k += 2) mprotect(start + k * page, page, PROT_READ);
  EXPECT_TRUE(throws_with([&] { a += 1; }, "vm.max_map_count", "Scalar", this_file));
  munmap(start, pages * page);
  a += 1;
  EXPECT_EQ(a.read(), (std::vector{1, 1}));
}

}  // namespace
}  // namespace heddle::test
