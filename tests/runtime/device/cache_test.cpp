// What is built, and what is found again in memory or on disk.
#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <heddle/heddle.hpp>
#include <sstream>

#include "runtime/device/device_state.hpp"
#include "support/device.hpp"
#include "support/surroundings.hpp"
#include "support/text.hpp"

namespace heddle::test {
namespace {

using detail::statistics;
using Ints = std::vector<int>;

/// Builds, or finds, one small kernel and checks what it computes.
detail::Statistics compute_on(const Device& device) {
  Array<int> a(device, Ints{1, 2, 3});
  Program([&] { a = a * a + 41; }).run();
  EXPECT_EQ(a.read(), (Ints{42, 45, 50}));
  return statistics(device);
}

std::int64_t kernels_loaded(const Device& device) {
  return statistics(device).builds + statistics(device).disk_hits;
}

TEST(MemoryCache, ChangingValuesBuildNothingNew) {
  Array<int> a(device(), 3), b(device(), 3);
  Scalar<int> s(device(), 0);
  const Program program([&] { b += s; });
  std::int64_t after_first_round = 0;
  for (int round = 0; round < 4; ++round) {
    a = a * 1 + round;  // equal numbers in one round must not pass for one argument in the next
    s = round;
    program.run();
    swap(a, b);
    for_each(round % 3 + 1, [&](Index i) { a[i] += 10 * round; });
    if (round == 0) after_first_round = kernels_loaded(device());
  }
  EXPECT_EQ(kernels_loaded(device()), after_first_round);
  EXPECT_EQ(a.read(), (Ints{46, 16, 6}));
  EXPECT_EQ(b.read(), (Ints{26, 26, 26}));
}

TEST(MemoryCache, ServesAnEqualProgramOverOtherFields) {
  compute_on(device());
  const std::int64_t before = kernels_loaded(device());
  compute_on(device());
  EXPECT_EQ(kernels_loaded(device()), before);
}

TEST(MemoryCache, TellsApartStatementsThatDifferOnlyInTheirOperands) {
  Array<int> d(device(), Ints{3, 4}, Boundary::periodic()), e(device(), Ints{5, 6});
  Array<int> out(device(), 2);
  out = d * e - e;
  EXPECT_EQ(out.read(), (Ints{10, 18}));
  out = d * e - d;
  EXPECT_EQ(out.read(), (Ints{12, 20}));
  out = d(1);
  d = d(1);
  EXPECT_EQ(d.read(), (Ints{4, 3}));
  for (const int at : {0, 1}) out.view({at}, {at + 1}) = e.view({1 - at}, {2 - at});
  EXPECT_EQ(out.read(), (Ints{6, 5}));
}

TEST(Memory, IsGivenBackOrReused) {
  const Device own = fresh_device();
  const auto churn = [&](int rounds) {
    for (int round = 0; round < rounds; ++round) {
      Array<int> a(own, 1000 + round % 2, Boundary::periodic());
      a = a(1) + 1;
      EXPECT_EQ(sum(a).get(), a.size());
    }
    return statistics(own).allocated_bytes;
  };
  const std::int64_t settled = churn(4);
  EXPECT_LE(churn(20), settled);
}

class DiskCache : public ::testing::Test {
 protected:
  TemporaryFolder folder;
  ScopedVariable variable{"HEDDLE_CACHE", folder.path()};
};

TEST_F(DiskCache, SparesTheNextOpeningItsBuilds) {
  const detail::Statistics first = compute_on(fresh_device());
  EXPECT_GT(first.builds, 0);
  EXPECT_EQ(first.disk_hits, 0);
  const detail::Statistics second = compute_on(fresh_device());
  EXPECT_EQ(second.builds, 0);
  EXPECT_EQ(second.disk_hits, first.builds);
}

TEST_F(DiskCache, CanBeTurnedOff) {
  for (const char* word : {"off", "OFF", "0"}) {
    const ScopedVariable off("HEDDLE_CACHE", word);
    EXPECT_EQ(compute_on(fresh_device()).disk_hits, 0);
    EXPECT_FALSE(std::filesystem::exists(word));
  }
}

TEST_F(DiskCache, ReplacesDamagedEntries) {
  compute_on(fresh_device());
  ASSERT_FALSE(folder.files().empty());
  for (const bool truncate : {true, false}) {
    for (const auto& file : folder.files()) {
      const auto middle = std::filesystem::file_size(file) / 2;
      if (truncate) {
        std::filesystem::resize_file(file, middle);
      } else {
        std::fstream(file).seekp(static_cast<std::streamoff>(middle)) << "damage";
      }
    }
    EXPECT_EQ(compute_on(fresh_device()).disk_hits, 0);
    EXPECT_EQ(compute_on(fresh_device()).builds, 0);
  }
}

TEST_F(DiskCache, ThatCannotBeWrittenDoesNotStopARun) {
  std::ofstream(folder.path() + "/file") << "not a folder";
  const ScopedVariable blocked("HEDDLE_CACHE", folder.path() + "/file/cache");
  EXPECT_GT(compute_on(fresh_device()).builds, 0);
}

/// Starts this binary again, for one test.
pid_t start_test(const std::string& name) {
  std::string self = std::filesystem::read_symlink("/proc/self/exe");
  std::string filter = "--gtest_filter=" + name;
  const std::array<char*, 3> arguments{self.data(), filter.data(), nullptr};
  posix_spawn_file_actions_t quiet;
  posix_spawn_file_actions_init(&quiet);
  posix_spawn_file_actions_addopen(&quiet, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  pid_t child = 0;
  const int failure = posix_spawn(&child, self.c_str(), &quiet, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&quiet);
  if (failure != 0) throw std::system_error(failure, std::generic_category());
  return child;
}

// Khronos's loader cuts this list short in place, and a child would then see one driver.
const std::string drivers_at_start = [] {
  const char* list = std::getenv("OCL_ICD_FILENAMES");
  return list != nullptr ? list : "";
}();

TEST_F(DiskCache, IsFilledByManyProcessesAtOnce) {
  SKIP_ON_OCLGRIND();
  device();
  if (!drivers_at_start.empty()) setenv("OCL_ICD_FILENAMES", drivers_at_start.c_str(), 1);
  // Each process takes hundreds of megabytes of a GPU's memory.
  std::vector<pid_t> children(device().info().kind == DeviceKind::cpu ? 64 : 8);
  for (pid_t& child : children) child = start_test("MemoryCache.ServesAnEqualProgram*");
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  const detail::Statistics after = compute_on(fresh_device());
  EXPECT_EQ(after.builds, 0);
  EXPECT_EQ(std::ssize(folder.files()), after.disk_hits);
}

TEST(Dump, WritesEachKernelInsideItsFolder) {
  const TemporaryFolder folder;
  const ScopedVariable dump("HEDDLE_DUMP", folder.path() + "/new/kernels");
  Array<int> a(fresh_device(), 3);
  Program program([&] { a += 12345; });
  program.set_name("../outside");
  program.run();
  std::ostringstream dumped;
  for (const auto& file : folder.files()) {
    EXPECT_EQ(file.parent_path(), folder.path() + "/new/kernels");
    dumped << std::ifstream(file).rdbuf();
  }
  EXPECT_EQ(occurrences(dumped.str(), program.source()), 1) << dumped.str();
}

TEST(StoredBinaries, ThatPoclLeftWithoutBitcodeAreNotLoaded) {
  detail::Backend& backend = detail::state_of(test::device()).backend();
  if (!test::device().info().driver.starts_with("3.") ||
      !test::device().name().starts_with("pthread"))
    GTEST_SKIP() << "it needs PoCL 3";
  std::string binary =
      backend.binary_of(*backend.build("__kernel void k(__global int* a) { *a = 7; }"));
  ASSERT_TRUE(backend.load(binary));
  const std::size_t files = binary.find("/program.bc") - 4;
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, &binary.at(files - 8), sizeof bytes);
  binary.replace(files - 8, 8 + bytes, 8, '\0');
  EXPECT_FALSE(backend.load(binary));
}

}  // namespace
}  // namespace heddle::test
