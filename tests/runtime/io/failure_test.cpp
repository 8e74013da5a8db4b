// Nothing that comes after a failure is written, and all that comes before it is.
#include <sys/stat.h>

#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;

class Failure : public Scratch {
 protected:
  /// The Writer's thread waits until `contents` has read the pipe.
  void hold_up(Writer& writer) const {
    ASSERT_EQ(mkfifo(path("pipe").c_str(), 0600), 0);
    writer.save_npy(path("pipe"), u);
  }
  float saved(const char* name) const { return load_npy<float, 1>(device(), path(name)).read()[0]; }

  Array<float> u{device(), std::vector{4.0F}};
  /// Gives 1, and then NaN.
  Program step{[&] { u = sqrt(u) * 2 - 3; }, {.check_nan = true}};
};

TEST_F(Failure, AWriterKeepsTheLastGoodFiles) {
  step.run();
  Writer writer(8);
  hold_up(writer);
  writer.save_npy(path("u.npy"), u);
  step.run(2);
  writer.append_pvd(path("u.pvd"), 1, {{"u", u}});
  writer.save_npy(path("u.npy"), u);
  contents("pipe");
  EXPECT_TRUE(throws_with([&] { writer.wait(); }, "u.pvd", "NaN", "failure_test.cpp"));
  EXPECT_THAT(files(), ElementsAre("pipe", "u.npy"));
  EXPECT_EQ(saved("u.npy"), 1);

  u.write({9});  // it was thrown once, and the run goes on
  step.run();
  writer.save_npy(path("u.npy"), u);
  writer.wait();
  EXPECT_EQ(saved("u.npy"), 3);
}

TEST_F(Failure, ItDoesNotMatterWhoHearsOfItFirst) {
  Writer first, second;
  hold_up(first);
  first.save_npy(path("good.npy"), u);
  step.run(3);
  first.save_npy(path("a.npy"), u);
  second.save_npy(path("b.npy"), u);
  EXPECT_TRUE(throws_with([&] { device().wait(); }, "NaN"));
  contents("pipe");
  EXPECT_TRUE(throws_with([&] { first.wait(); }, "a.npy", "NaN"));
  EXPECT_TRUE(throws_with([&] { second.wait(); }, "b.npy", "NaN"));
  EXPECT_THAT(files(), ElementsAre("good.npy", "pipe"));
}

TEST_F(Failure, ThePlainFunctionsWriteNothing) {
  const std::vector<std::function<void()>> savers{
#ifdef HEDDLE_HAS_HDF5
      [&] {
        save_checkpoint(path("u.h5"), 1, {{"u", u}});
      },
#endif
      [&] { save_npy(path("u.npy"), u); },
      [&] {
        save_vti(path("u.pvti"), {{"u", u}});
      },
      [&] {
        append_pvd(path("u.pvd"), 0, {{"u", u}});
      }};
  for (const auto& save : savers) {
    u.write({-1});
    step.run();
    EXPECT_TRUE(throws_with(save, "NaN"));
    EXPECT_NO_THROW(device().wait());
  }
  EXPECT_THAT(files(), ::testing::IsEmpty());
}

TEST_F(Failure, AFileThatFailsDropsThoseBehindIt) {
  Writer writer;
  hold_up(writer);
  writer.save_npy(path("no/a.npy"), u);
  writer.save_npy(path("b.npy"), u);
  contents("pipe");
  EXPECT_TRUE(throws_with([&] { writer.wait(); }, "no/a.npy", "failure_test.cpp"));
  EXPECT_THAT(files(), ElementsAre("pipe"));
}

}  // namespace
}  // namespace heddle::test
