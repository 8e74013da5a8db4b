#include <sys/stat.h>

#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using Overlap = Scratch;

TEST_F(Overlap, TheDeviceGoesOnWhileAFileIsHeldUp) {
  ASSERT_EQ(mkfifo(path("pipe.npy").c_str(), 0600), 0);  // opening it waits for a reader
  auto u = counting<int, 1>(3);
  const Program step([&] { u += 10; });
  Writer writer;
  writer.save_npy(path("pipe.npy"), u);
  step.run();
  writer.save_npy(path("later.npy"), u);
  step.run();
  EXPECT_THAT(u.read(), ElementsAre(20, 21, 22));
  EXPECT_THAT(files(), ElementsAre("pipe.npy"));

  EXPECT_THAT(contents("pipe.npy"), ::testing::EndsWith(bytes_of<int>({0, 1, 2})));
  writer.wait();
  EXPECT_THAT(contents("later.npy"), ::testing::EndsWith(bytes_of<int>({10, 11, 12})));
}

TEST_F(Overlap, FilesOutliveTheirFieldsAndKeepTheirOrder) {
  {
    Writer writer(2);
    for (int size = 1; size <= 20; ++size) writer.save_npy(path("u.npy"), counting<int, 1>(size));
  }
  EXPECT_EQ((load_npy<int, 1>(device(), path("u.npy")).read().back()), 19);
}

TEST_F(Overlap, AFailureIsThrownOnce) {
  const auto u = counting<int, 1>(3);
  Writer writer(1);
  writer.save_npy(path("no/a.npy"), u);
  EXPECT_TRUE(throws_with([&] { writer.wait(); }, "no/a.npy"));
  writer.save_npy(path("no/b.npy"), u);
  EXPECT_TRUE(throws_with([&] { writer.save_npy(path("c.npy"), u); }, "no/b.npy"));
  EXPECT_TRUE(throws_with([&] { Writer().save_npy(path("no/d.npy"), u); }, "no/d.npy"));
  EXPECT_TRUE(throws_with(
      [&] {
        Writer unwound;
        unwound.save_npy(path("no/e.npy"), u);
        unwound.save_vti(path("f.vti"), {});
        throw Error("not reached");
      },
      "cannot write"));
}

}  // namespace
}  // namespace heddle::test
