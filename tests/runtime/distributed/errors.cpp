// Each of these throws on every rank, and leaves the device usable.
#include "support/errors.hpp"

#include "job.hpp"

namespace heddle {
namespace {

using test::throws_with;

class Errors : public testing::Test {
 protected:
  void SetUp() override { SKIP_ON_FEWER_RANKS_THAN(2); }
  void TearDown() override { EXPECT_EQ(u.read(), test::pattern(40)); }

  Device device = test::distributed();
  Array<int> u{device, test::pattern(40)};
};

TEST_F(Errors, NameRanksThatDisagreeOnAShape) {
  EXPECT_TRUE(throws_with(
      [&] {
        Field<int, 2>(device, {8, test::rank() == 1 ? 9 : 8});
      },
      "disagree", "8 x 8", "rank 1 makes one of 8 x 9"));
}

TEST_F(Errors, NameAReadBeyondAFaceOnRanksFarFromIt) {
  EXPECT_TRUE(throws_with([&] { u = u(1); }, "no boundary rule"));
}

TEST_F(Errors, NameAWrongCountOnOneRank) {
  const std::vector<int> values(mpi::local_box(u).size() + (test::rank() == 1 ? 1 : 0));
  EXPECT_TRUE(throws_with([&] { mpi::write_local(u, values); }, "on rank 1", "write_local()"));
  const std::vector<int> on_first_rank(test::rank() == 0 ? 40 : 0);
  EXPECT_TRUE(throws_with([&] { u.write(on_first_rank); }, "on rank 1", "given 0 values"));
}

TEST_F(Errors, NameAFieldThatIsTooLarge) {
  EXPECT_TRUE(throws_with([&] { Array<int>(device, std::int64_t{1} << 48); }, "part of", "bytes"));
}

TEST_F(Errors, NameAKernelThatOnlyOneRankBuilds) {
  EXPECT_TRUE(throws_with([&] { for_each(1, [&](Index i) { u[i] = raw<int>("no such thing"); }); },
                          "on rank 0", "no such thing"));
}

TEST_F(Errors, LeaveNoStepHalfDoneHoweverOftenABuildFails) {
  const Program broken([&] { for_each(1, [&](Index i) { u[i] = raw<int>("no such thing"); }); });
  const Program caller([&] {
    u += 1;
    broken.run();
  });
  for (const Program* program : {&broken, &broken, &caller}) {
    EXPECT_TRUE(throws_with([&] { program->run(); }, "no such thing"));
  }
}

TEST_F(Errors, NameRanksThatReadOrWriteDifferentCells) {
  const Array<int> v = u.clone();
  auto own = u.view(test::rank(), test::rank() + 1);
  EXPECT_TRUE(throws_with([&] { own.read(); }, "different", "read_local"));
  EXPECT_TRUE(throws_with([&] { own.write({-1}); }, "different", "write_local"));
  EXPECT_TRUE(throws_with([&] { (test::rank() == 0 ? u : v).read(); }, "different"));
}

TEST_F(Errors, NameImpossibleOptions) {
  const int too_many = test::ranks() + 1;
  EXPECT_TRUE(throws_with([&] { test::distributed({.ranks_along = {too_many}}); }, "cannot lie"));
  EXPECT_TRUE(throws_with([&] { test::distributed({.weight = 1.0 - test::rank()}); }, "weight"));
  EXPECT_TRUE(throws_with([&] { mpi::distribute(MPI_COMM_WORLD, device); }, "already"));
  EXPECT_TRUE(throws_with([&] { mpi::distribute(MPI_COMM_NULL, device); }, "MPI_COMM_NULL"));
}

TEST_F(Errors, NameAnOrdinaryFieldBesideASplitOne) {
  const Array<int> own(test::device(), 40);
  EXPECT_TRUE(throws_with([&] { u = own; }, "two devices"));
}

TEST_F(Errors, NameAFileThatCannotBeWritten) {
  EXPECT_TRUE(throws_with([&] { save_npy("/no/such/folder/u.npy", u); }, "u.npy", "folder"));
  EXPECT_TRUE(throws_with([&] { save_vti("/no/such/folder/u.pvti", {{"u", u}}); }, "folder"));
}

}  // namespace
}  // namespace heddle
