#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <heddle/heddle.hpp>
#include <sstream>

#include "runtime/program/program_state.hpp"
#include "runtime/tuning/tuner.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/surroundings.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class Report : public ::testing::TestWithParam<DeviceKind> {
 protected:
  static std::string of(detail::Callback<void()> body) {
    return Program(body, {.tile_depth = 1, .in_place = false}).report();
  }
  Device offline = Device::offline(GetParam());
  Array<float> a{offline, 1 << 20}, b{offline, 1 << 20}, c{offline, 1 << 20};
};

INSTANTIATE_TEST_SUITE_P(On, Report, ::testing::Values(DeviceKind::gpu, DeviceKind::cpu));

auto has_bytes(const std::string& figure) {
  return AllOf(HasSubstr("bytes a cell       " + figure), Not(HasSubstr("Strided")),
               HasSubstr("bank conflicts     none"));
}

TEST_P(Report, CountsTheBytesOfTriadHeatAndLattice) {
  EXPECT_THAT(of([&] { a = b + 0.5 * c; }),
              AllOf(has_bytes("12\n"), HasSubstr("operations a cell  1\n")));
  Field<float, 3> u(offline, {256, 256, 256});
  const auto heat = [&] { u.interior() += 0.1 * laplacian(u.interior()); };
  EXPECT_THAT(of(heat), has_bytes("8\n"));
  EXPECT_THAT(Program(heat, {.tile_depth = 2}).report(), has_bytes("8 a pass, 4 a step"));
  Field<Vec<half, 19>, 3> f(offline, {256, 256, 256}, Boundary::periodic());
  EXPECT_THAT(of([&] {
                for (int q = 0; q < 19; ++q)
                  f.component(q) = f.component(q)(q % 3 - 1, q / 3 % 3 - 1, q / 9 - 1);
              }),
              has_bytes("76\n"));
}

TEST_P(Report, FlagsAStridedAccess) {
  b.set_name("b");
  EXPECT_THAT(of([&] { a.view({0}, {1 << 17}) = b.view({0}, {1 << 20}, {8}); }),
              AllOf(HasSubstr("Strided access to b"), HasSubstr("Not vectorised")));
  EXPECT_THAT(of([&] { for_each(1 << 15, [&](Index i) { a[i] = b[32 * i]; }); }),
              HasSubstr("Strided access to b"));
}

TEST_P(Report, FlagsABankConflict) {
  const auto transposing = [&](int pitch) {
    return of([&] {
      for_each_group({32, 32}, {32, 32}, [&](Index gx, Index gy, Index x, Index y) {
        LocalArray<float> tile(32 * pitch);
        tile[y * pitch + x] = b[(32 * gy + y) * 1024 + 32 * gx + x];
        barrier();
        a[(32 * gx + y) * 1024 + 32 * gy + x] = tile[x * pitch + y];
      });
    });
  };
  EXPECT_THAT(transposing(32),
              AllOf(HasSubstr("32-way bank conflict"), HasSubstr("4096 of 49152 bytes")));
  EXPECT_THAT(transposing(33), has_bytes("8\n"));
}

TEST(TimedReport, LeavesTheDataAlone) {
  SKIP_ON_OCLGRIND();
  Array<int> a(device(), counting(5000), Boundary::periodic());
  const Program step([&] { a = a(1); });
  EXPECT_THAT(step.report(), ContainsRegex("time +[0-9.]+ .s a launch.*% of the bandwidth"));
  EXPECT_EQ(a.read(), counting(5000));
  EXPECT_EQ(step.steps_run(), 0);
}

TEST(TimedReport, RunsNoStepWhoseSubscriptsCouldBeOutOfRange) {
  Field<int, 2> log(device(), {8, 2});
  Program step([&] { for_each(8, [&](Index i) { log.at(i, step_index()) = 1; }); });
  step.run(2);
  const std::int64_t launches = detail::statistics(device()).launches;
  EXPECT_THAT(step.report(), HasSubstr("Not timed"));
  step.tune(1);
  EXPECT_EQ(detail::statistics(device()).launches, launches);
}

[[noreturn]] void run_and_exit() {
  Array<int> a(device(), counting(100));
  a.set_name("a \"b\"");
  Program step([&] { a += 1; }, {.tile_depth = 1});
  step.set_name("count");
  step.run(3);
  std::exit(a.read()[0] == 3 ? 0 : 1);
}

TEST(Profile, IsPrintedAndTracedAtExit) {
  SKIP_ON_OCLGRIND();
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  // The child runs all of this again, and must keep its parent's file.
  const bool is_child = std::getenv("HEDDLE_TRACE") != nullptr;
  const TemporaryFolder folder;
  const std::string path = is_child ? std::getenv("HEDDLE_TRACE") : folder.path() + "/trace.json";
  if (is_child) std::filesystem::remove(folder.path());
  if (!is_child) device();  // which settles that this process is not profiled
  const ScopedVariable profile("HEDDLE_PROFILE", "1"), trace("HEDDLE_TRACE", path);
  EXPECT_EXIT(run_and_exit(), ::testing::ExitedWithCode(0), "count_1.*a launch, over 3");
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  EXPECT_THAT(text.str(), AllOf(HasSubstr(R"("name": "count_1", "cat": "kernels", "ph": "X")"),
                                HasSubstr(R"(a \u0022b\u0022)"), HasSubstr("downloads")));
}

class Tuner : public ::testing::Test {
 protected:
  void SetUp() override { SKIP_ON_OCLGRIND(); }

  Program program() {
    return Program([&] { u = (u(1, 0) + u(0, -1) + cast<int>(step_index())) % 1000; });
  }
  static std::shared_ptr<detail::ProgramPlans> plans_of(const Program& program) {
    return detail::Inside::handle(program)->plans();
  }

  TemporaryFolder folder;
  ScopedVariable cache{"HEDDLE_CACHE", folder.path()};
  Field<int, 2> u{fresh_device(), {100, 60}, Boundary::periodic()};
};

TEST_F(Tuner, LeavesTheDataAloneAndIsRemembered) {
  u.write(counting(6000));
  program().run(5);
  const std::vector<int> expected = u.read();
  u.write(counting(6000));
  Program step = program();
  EXPECT_FALSE(plans_of(step)->tuning());
  step.tune(2);
  EXPECT_EQ(u.read(), counting(6000));
  step.run(5);
  EXPECT_EQ(u.read(), expected);
  ASSERT_TRUE(plans_of(step)->tuning());
  EXPECT_EQ(plans_of(program())->tuning(), plans_of(step)->tuning());
  EXPECT_TRUE(throws_with([&] { step.tune(-1); }, "-1"));
}

TEST_F(Tuner, IgnoresAndRewritesADamagedFile) {
  detail::store_tuning(*plans_of(program()), {.vector_width = 2});
  EXPECT_THAT(program().source(), HasSubstr("vector width 2"));
  ASSERT_EQ(folder.files().size(), 1U);
  const std::filesystem::path file = folder.files().front();
  std::filesystem::resize_file(file, std::filesystem::file_size(file) - 3);
  Program step = program();
  EXPECT_FALSE(plans_of(step)->tuning());
  step.tune(0);
  EXPECT_TRUE(plans_of(program())->tuning());
  detail::store_tuning(*plans_of(program())->variant({}), {.vector_width = 3});
  EXPECT_FALSE(plans_of(program())->tuning());
}

}  // namespace
}  // namespace heddle::test
