#include <sys/wait.h>
#include <unistd.h>

#include <regex>
#include <thread>

#include "runtime/io/file.hpp"
#include "runtime/io/pvd.hpp"
#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Listed = std::pair<double, int>;

class Series : public Scratch {
 protected:
  void append(double time, int value, const char* name = "u") const {
    append_pvd(path("s.pvd"), time, {{name, Array<int>(device(), std::vector{value})}});
  }

  /// The time of each frame, and the value in its file.
  std::vector<Listed> frames(const std::string& folder = "") const {
    const std::string index = contents(folder + "s.pvd");
    const std::regex entry(R"re(timestep="([^"]*)" file="([^"]*)")re");
    std::vector<Listed> found;
    for (std::sregex_iterator next(index.begin(), index.end(), entry), end; next != end; ++next) {
      const std::string image = contents(folder + next->str(2));
      int value = 0;
      std::memcpy(&value, &image.at(image.find("\n  </AppendedData>") - 4), 4);
      found.emplace_back(std::stod(next->str(1)), value);
    }
    return found;
  }

  /// A series that this process has not written, with the index of version 0.1.
  void leave_old_series(int count) const {
    std::string index = R"(<?xml version="1.0"?>
<!-- Heddle time series 1 -->
<VTKFile type="Collection" version="1.0" byte_order="LittleEndian">
  <Collection>
)";
    for (int k = 0; k < count; ++k) {
      const std::string name = fmt::format("s_{:06}.vti", k);
      save_vti(path(name), {{"u", Array<int>(device(), std::vector{k})}});
      index += fmt::format("    <DataSet timestep=\"{}\" file=\"{}\"/>\n", k, name);
    }
    file_with("s.pvd", index + "  </Collection>\n</VTKFile>\n");
  }
};

TEST_F(Series, ANewRunOnAnOldOneIsRefused) {
  for (int k = 0; k < 100; ++k) append(k, k);
  const std::vector<Listed> before = frames();
  EXPECT_TRUE(throws_with([&] { append(0, -1); }, "s.pvd", "100 frames", "series_test.cpp"));
  EXPECT_EQ(frames(), before);
  std::filesystem::remove(path("s.pvd"));
  append(0, -1);
  EXPECT_THAT(frames(), ElementsAre(Listed{0, -1}));
}

TEST_F(Series, TimesComeInAnyOrder) {
  for (const int time : {3, 2, 1, 5, 4}) append(time, 10 * time);
  EXPECT_THAT(frames(), ElementsAre(Listed{3, 30}, Listed{2, 20}, Listed{1, 10}, Listed{5, 50},
                                    Listed{4, 40}));
}

TEST_F(Series, FieldsOfOneTimeAreParts) {
  for (const int time : {0, 1}) {
    append(time, 10 + time, "u");
    append(time, 20 + time, "v\t& w");
  }
  EXPECT_THAT(frames(), ElementsAre(Listed{0, 10}, Listed{0, 20}, Listed{1, 11}, Listed{1, 21}));
  EXPECT_THAT(contents("s.pvd"), HasSubstr(R"(file="s_000003.vti" part="1")"));
  append(1, 22, "v\t& w");
  EXPECT_THAT(frames(), ElementsAre(Listed{0, 10}, Listed{0, 20}, Listed{1, 11}, Listed{1, 22}));
}

TEST_F(Series, ARestartGoesOnAndSetsLaterFramesAside) {
  leave_old_series(4);
  append(1.5, 15);
  append(2, 20);
  EXPECT_THAT(frames(), ElementsAre(Listed{0, 0}, Listed{1, 1}, Listed{1.5, 15}, Listed{2, 20}));
  EXPECT_THAT(frames("s_replaced_1/"), ElementsAre(Listed{2, 2}, Listed{3, 3}));
  append(1.5, 16);
  EXPECT_THAT(frames(), ElementsAre(Listed{0, 0}, Listed{1, 1}, Listed{1.5, 16}));
  EXPECT_THAT(frames("s_replaced_2/"), ElementsAre(Listed{1.5, 15}, Listed{2, 20}));
}

TEST_F(Series, OneThatRunsBackwardsRestartsToo) {
  for (const int time : {4, 3, 2, 1}) append(time, time);
  append(2, 20);
  EXPECT_THAT(frames(), ElementsAre(Listed{4, 4}, Listed{3, 3}, Listed{2, 20}));
}

#ifdef HEDDLE_HAS_HDF5
TEST_F(Series, ACheckpointLeadsBackToAnyTime) {
  save_checkpoint(path("c.h5"), 0, {});
  for (const int time : {0, 1, 2}) append(time, time);
  load_checkpoint(path("c.h5"), {});
  append(0.5, 5);
  EXPECT_THAT(frames(), ElementsAre(Listed{0, 0}, Listed{0.5, 5}));
  load_checkpoint(path("c.h5"), {});
  append(0, 7);
  EXPECT_THAT(frames(), ElementsAre(Listed{0, 7}));
  EXPECT_THAT(frames("s_replaced_2/"), ElementsAre(Listed{0, 0}, Listed{0.5, 5}));
}
#endif

TEST_F(Series, ThreadsTakeTurns) {
  const auto fill = [&](const char* name) {
    for (int k = 0; k < 20; ++k) append(k, k, name);
  };
  std::thread other(fill, "v");
  fill("u");
  other.join();
  EXPECT_EQ(frames().size(), 40U);
}

TEST_F(Series, ProcessesTakeTurns) {
  constexpr int processes = 3, times = 30;
  // A forked process cannot use the device, so it copies frames that are ready.
  std::vector<std::string> images;
  std::vector<Listed> expected;
  for (int k = 0; k < processes; ++k) {
    save_vti(path("ready.vti"), {{"u", Array<int>(device(), std::vector{k})}});
    images.push_back(contents("ready.vti"));
    for (int time = 0; time < times; ++time) expected.emplace_back(time, k);
  }
  const auto fill = [&](int k) noexcept {
    for (int time = 0; time < times; ++time) {
      detail::FrameRequest request(path("s.pvd"), time, {});
      request.frame.fields = {std::to_string(k)};
      detail::NewFrame frame(path("s.pvd"), request, "vti");
      std::this_thread::yield();
      detail::write_file(frame.path(), images[k]);
      frame.commit();
    }
    _exit(0);
  };
  std::vector<pid_t> children;
  for (int k = 0; k < processes; ++k) {
    children.push_back(fork());
    if (children.back() == 0) fill(k);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_THAT(frames(), ::testing::UnorderedElementsAreArray(expected));
  EXPECT_EQ(files().size(), expected.size() + 2);
}

TEST_F(Series, AnotherProgramsIsLeftAlone) {
  file_with("s.pvd", "<VTKFile/>");
  EXPECT_TRUE(throws_with([&] { append(1, 1); }, "s.pvd"));
  EXPECT_EQ(contents("s.pvd"), "<VTKFile/>");
}

}  // namespace
}  // namespace heddle::test
