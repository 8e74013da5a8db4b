// A check that fails on one rank is thrown once on each, whatever that one does next.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "job.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

using test::throws_with;
using testing::HasSubstr;

std::string message_of(const std::function<void()>& wait) {
  try {
    wait();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

/// Only the last rank divides by zero, in the second step.
std::vector<std::string> division_messages(const Device& device) {
  Field<int, 2> u(device, {9, 23}, Boundary::periodic());
  u.set_name("u");
  std::vector<int> cells(u.size(), 7);
  cells[20 * 9 + 6] = 2;
  u.write(cells);
  Scalar<int> total(device);
  const Program step(
      [&] {
        auto inner = u.view({1, 2}, {8, 22});
        inner += 0 * (inner(0, 1) / (inner - 1)) - 1;
        total = sum(u);
      },
      {.checked = true});
  std::vector<std::string> messages;
  for (const auto& wait : std::vector<std::function<void()>>{
           [&] { device.wait(); }, [&] { total.get(); }, [&] { mpi::read_local(u); },
           [&] { save_npy("/dev/null", u); }}) {
    u.write(cells);
    step.run(3);
    // A file's error may begin with its name.
    const std::string message = message_of(wait);
    messages.push_back(message.substr(message.find("an integer division")));
    EXPECT_EQ(total.get(), 7 * 9 * 23 - 5 - 3 * 7 * 20);
  }
  return messages;
}

TEST(Checks, NameTheCellOfTheWholeFieldAtTheNextWait) {
  const std::vector<std::string> messages = division_messages(test::distributed());
  EXPECT_THAT(messages[0],
              HasSubstr(R"(a view (7 x 20) of field "u" (9 x 23), at (5, 18), in step 1)"));
  EXPECT_EQ(messages, division_messages(test::device()));
}

TEST(Checks, OfWorkItemsReachEveryRank) {
  const Device device = test::distributed();
  Array<int> a(device, 20), b(device, 20);
  Program([&] { for_each(20, [&](Index i) { b[i] = a[i + 1]; }); }).run();
  EXPECT_TRUE(throws_with([&] { device.wait(); }, "out of range, at index (20)"));
  EXPECT_EQ(b.read(), std::vector(20, 0));
}

TEST(Checks, PassOverCellsOfAHalo) {
  SKIP_UNLESS_FULL();
  const auto values = [](const Device& device) {
    Field<int, 2> u(device, {16, 48}, Boundary::periodic()), d(device, {16, 48});
    u = cast<int>(1000 * u.index(1) + u.index(0));
    d = 1 + u % 2;
    Program([&] { u = u(0, 1) / d + 99 / cast<int>(u.index(1) + 1); }, {.tile_depth = 2}).run(4);
    Program([&] { u = u(0, -1) + cast<int>(u.index(1))(0, 2); }, {.tile_depth = 2}).run(3);
    return u.read();
  };
  EXPECT_EQ(values(test::distributed()), values(test::device()));
}

TEST(Checks, KeepTheTimeTilesOfRanks) {
  SKIP_UNLESS_FULL();
  const Device device = test::distributed();
  Field<int, 2> u(device, {16, 96}, Boundary::periodic());
  u = 9;
  Program step([&] { u = max(u(0, 1), u(0, -1)) - 1 + 0 * (9 / u); }, {.tile_depth = 2});
  step.run(4);
  EXPECT_EQ(max(u).get(), 5);
  EXPECT_THAT(step.report(), HasSubstr("2 steps a pass"));
  for (const int y : {0, 2}) u.view({3, y}, {4, y + 1}) = 1;
  step.run(2);
  EXPECT_TRUE(throws_with([&] { u.read(); }, "division by zero", "at (3, 1)"));
}

TEST(Checks, FindASumThatOverflowsOnlyInTheWhole) {
  Array<int> a(test::distributed(), 40);
  a = 60'000'000;
  EXPECT_TRUE(throws_with([&] { sum(a).get(); }, "overflows", "checks.cpp:"));
  a.view(20, 40) = -59'999'999;
  EXPECT_EQ(sum(a).get(), 20);
}

/// The step's first run divides by zero in the last cell, and no later one does.
class OneRankFails : public testing::Test {
 protected:
  void SetUp() override {
    SKIP_ON_FEWER_RANKS_THAN(2);
    u.set_name("u");
    start();
    step.run();  // so that no rank is kept waiting while another builds
    device.wait();
    start();
    std::vector<int> zero_in_last(cells, 1);
    zero_in_last.back() = 0;
    divisor.write(zero_in_last);
  }

  /// The device is as good as new.
  void TearDown() override {
    if (IsSkipped()) return;
    start();
    step.run(5);
    std::vector<int> expected = test::pattern(cells);
    std::ranges::rotate(expected, expected.begin() + 5);
    EXPECT_EQ(u.read(), expected);
  }

  void start() {
    u.write(test::pattern(cells));
    divisor.write(std::vector(cells, 1));
  }

  std::vector<int> errors_in_three_rounds() {
    std::vector<int> errors;
    for (int k = 0; k < 3; ++k) {
      const std::string message = message_of([&] {
        step.run(8);
        device.wait();
        u.read();
      });
      errors.push_back(message.empty() ? 0 : 1);
    }
    return errors;
  }

  static bool is_failing() { return test::rank() == test::ranks() - 1; }
  static constexpr int cells = 40;
  static constexpr const char* failure = R"(division by zero for field "u" (40), at (39))";

  Device device = test::distributed();
  Array<int> u{device, cells, Boundary::periodic()}, divisor{device, cells};
  Program step{[&] {
    u = u(1) / divisor;
    divisor = 1;
  }};
};

TEST_F(OneRankFails, AndAllThrowWhereTheyNextMeet) {
  step.run(3);
  EXPECT_TRUE(throws_with([&] { u.read(); }, failure, "checks.cpp:"));
}

TEST_F(OneRankFails, AndGoesOnWithTheOthers) {
  step.run();
  EXPECT_EQ(message_of([&] { device.wait(); }).empty(), !is_failing());
  const std::string second = message_of([&] { u.read(); });
  if (is_failing()) {
    EXPECT_EQ(second, "");
  } else {
    EXPECT_THAT(second, HasSubstr(failure));
  }
}

TEST_F(OneRankFails, InALoopThatCatches) {
  int errors = 0;
  for (int k = 0; k < 6; ++k) {
    const std::string message = message_of([&] {
      step.run();
      device.wait();
    });
    errors += message.empty() ? 0 : 1;
    MPI_Barrier(MPI_COMM_WORLD);
  }
  EXPECT_EQ(errors, 1);
}

TEST_F(OneRankFails, AndSkipsAReadForTheNextOne) {
  EXPECT_TRUE(throws_with(
      [&] {
        step.run();
        device.wait();
        u.read();
      },
      failure));
  EXPECT_EQ(divisor.read(), std::vector(cells, 1));
}

TEST_F(OneRankFails, AndSkipsAReadForMoreSteps) {
  EXPECT_EQ(errors_in_three_rounds(), (std::vector{1, 0, 0}));
}

TEST_F(OneRankFails, AndSoDoesItsNeighbour) {
  mpi::write_local(divisor, std::vector<int>(mpi::local_box(divisor).size(),
                                             test::rank() >= test::ranks() - 2 ? 0 : 1));
  EXPECT_EQ(errors_in_three_rounds(), (std::vector{1, 0, 0}));
}

TEST_F(OneRankFails, AndSkipsStepsForOthersLikeThem) {
  std::vector<int> errors;
  for (int k = 0; k < 3; ++k) {
    const std::string message = message_of([&] {
      step.run(8);
      device.wait();
      step.run(8);
      u.read();
    });
    errors.push_back(message.empty() ? 0 : 1);
  }
  EXPECT_EQ(errors, (std::vector{1, 0, 0}));
}

TEST_F(OneRankFails, AndSkipsStepsForTheProgramsOwnMpiCall) {
  EXPECT_TRUE(throws_with(
      [&] {
        for (int k = 0; k < 50; ++k) {
          step.run(8);
          device.wait();
        }
      },
      failure));
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_F(OneRankFails, AndComesToACallThatTheOthersHaveGivenUp) {
  step.run();
  message_of([&] { device.wait(); });
  if (is_failing()) MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(throws_with([&] { u.read(); }, failure));
  if (!is_failing()) MPI_Barrier(MPI_COMM_WORLD);
  MPI_Barrier(MPI_COMM_WORLD);
}

TEST_F(OneRankFails, AndNoFileIsWritten) {
  const std::filesystem::path folder = fmt::format("failed_state_{}", test::ranks());
  std::filesystem::create_directory(folder);
  step.run();
  message_of([&] { device.wait(); });
  EXPECT_TRUE(throws_with([&] { save_vti(folder / "u.pvti", {{"u", u}}); }, failure));
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(std::filesystem::is_empty(folder));
  MPI_Barrier(MPI_COMM_WORLD);
  if (test::rank() == 0) std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace heddle
