// Files from a distributed device, beside those from one device.
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "job.hpp"
#include "support/errors.hpp"
#include "support/full.hpp"

namespace heddle {
namespace {

struct State {
  explicit State(const Device& device)
      : u(device, {13, 6, 7}), v(device, {13, 6, 7}), few(device, 2), time(device, 0) {}

  void fill() {
    u.write(test::pattern(u.size()));
    v = vec(cast<float>(u), cast<float>(u.index(2)));
    few = true;
    time = 2.5;
  }
  FieldList all() const { return {{"u", u}, {"v", v}, {"few", few}, {"time", time}}; }

  Field<int, 3> u;
  Field<Vec<float, 2>, 3> v;
  Array<bool> few;
  Scalar<float> time;
};

/// One of this process's figures, such as "wchar:" in "io".
std::int64_t own_figure(const std::string& file, const std::string& name) {
  std::ifstream text("/proc/self/" + file);
  std::int64_t figure = -1;
  for (std::string word; text >> word;) {
    if (word == name) text >> figure;
  }
  return figure;
}

class Files : public testing::Test {
 protected:
  Files() {
    int process = getpid();
    MPI_Bcast(&process, 1, MPI_INT, 0, MPI_COMM_WORLD);
    folder = std::filesystem::temp_directory_path() / ("heddle-mpi-" + std::to_string(process));
    if (test::rank() == 0) std::filesystem::create_directories(folder);
    alone = folder / ("alone" + std::to_string(test::rank()));
    split.fill();
    whole.fill();
  }
  ~Files() override {
    MPI_Barrier(MPI_COMM_WORLD);
    if (test::rank() == 0) std::filesystem::remove_all(folder);
  }

  static std::string bytes_of(const std::filesystem::path& path) {
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
  }

  std::filesystem::path folder, alone;
  State split{test::distributed()}, whole{test::device()};
};

TEST_F(Files, OfOnePieceAreTheSameAsFromOneDevice) {
  save_npy(folder / "v.npy", split.v);
  save_npy(alone, whole.v);
  EXPECT_TRUE(bytes_of(folder / "v.npy") == bytes_of(alone));
  save_vti(folder / "u.vti", {{"u", split.u}, {"v", split.v}});
  save_vti(alone, {{"u", whole.u}, {"v", whole.v}});
  EXPECT_TRUE(bytes_of(folder / "u.vti") == bytes_of(alone));
  split.v *= 0;
  load_npy(folder / "v.npy", split.v);
  EXPECT_TRUE(split.v.read() == whole.v.read());
}

TEST_F(Files, GoIntoAPipeFromTheFirstRank) {
  save_npy(alone, whole.v);
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  save_npy("/proc/self/fd/" + std::to_string(ends[1]), split.v);
  close(ends[1]);
  EXPECT_TRUE(bytes_of("/proc/self/fd/" + std::to_string(ends[0])) ==
              (test::rank() == 0 ? bytes_of(alone) : ""));
  close(ends[0]);
}

TEST_F(Files, OfAStretchedGridAreTheSameAsFromOneDevice) {
  const Domain box(Axis(3, 0, 1), Axis::stretched({0, 1, 2, 4, 8, 16, 32, 64, 128}));
  const auto save = [&](const Device& device, const std::filesystem::path& path) {
    Field<int, 2> u(device, box.nodes());
    u.write(test::pattern(u.size()));
    save_vtr(path, {{"u", u}});
  };
  save(test::distributed(), folder / "u.vtr");
  save(test::device(), alone);
  EXPECT_TRUE(bytes_of(folder / "u.vtr") == bytes_of(alone));
}

TEST_F(Files, ThatOneRankCannotSeeThrowOnAll) {
  SKIP_ON_FEWER_RANKS_THAN(2);
  const auto seen = [&](const char* name) { return folder / (test::rank() == 1 ? "none" : name); };
  save_npy(folder / "u.npy", split.u);
  EXPECT_TRUE(test::throws_with([&] { load_npy(seen("u.npy"), split.u); }, "on rank 1", "none"));
#ifdef HEDDLE_HAS_PNG
  save_png(folder / "u.png", split.u.slice(2, 0), {.zoom = 1});
  EXPECT_TRUE(test::throws_with([&] { load_png_mask(split.u.device(), seen("u.png")); },
                                "on rank 1", "none"));
#endif
}

#ifdef HEDDLE_HAS_HDF5
TEST_F(Files, OfDifferentCheckpointsMakeNoPatchwork) {
  SKIP_ON_FEWER_RANKS_THAN(2);
  for (const char* name : {"a.h5", "b.h5"}) save_checkpoint(folder / name, 1, split.all());
  const auto own = folder / (test::rank() == 1 ? "b.h5" : "a.h5");
  EXPECT_TRUE(test::throws_with([&] { load_checkpoint(own, split.all()); }, "different checkpoints",
                                "files.cpp:"));
}

TEST_F(Files, OfCheckpointsAreTheSameAsFromOneDeviceHoweverTheFieldsAreCut) {
  const auto save = [](const State& state, const std::filesystem::path& path) {
    FieldList all = state.all();
    all.emplace_back("part", state.u.view({1, 2, 0}, {12, 3, 6}));
    all.emplace_back("none", state.u.view({1, 2, 0}, {1, 3, 6}));
    save_checkpoint(path, 3, all);
  };
  save(whole, alone);
  for (const std::array<int, 3> along : {std::array{0, 1, 1}, {1, 0, 1}, {0, 0, 0}}) {
    State cut(test::distributed({.ranks_along = along}));
    cut.fill();
    save(cut, folder / "state.h5");
    EXPECT_TRUE(bytes_of(folder / "state.h5") == bytes_of(alone)) << along[0] << along[1];
    EXPECT_EQ(load_checkpoint(folder / "state.h5", cut.all()), 3);
  }
}

TEST_F(Files, OfCheckpointsPassThroughNoRankButTheirCells) {
  SKIP_ON_FEWER_RANKS_THAN(2);
  const std::int64_t layers = test::is_full_run() ? 256 : 4, share = 512 * 128 * layers * 4;
  Field<int, 3> u(test::in_slabs(), {512, 128, layers * test::ranks()});
  u = cast<int>(u.index(0) + u.index(2));
  const auto save = [&] { save_checkpoint(folder / "large.h5", 1, {{"u", u}}); };
  const auto load = [&] { load_checkpoint(folder / "large.h5", {{"u", u}}); };
  const auto growth = [](const char* file, const char* name, const auto& work) {
    std::ofstream("/proc/self/clear_refs") << 5;  // the peak of memory
    const std::int64_t before = own_figure(file, name);
    work();
    return static_cast<double>(own_figure(file, name) - before);
  };
  save();  // so that the kernels are built
  load();
  EXPECT_NEAR(growth("io", "wchar:", save), share, 1 << 16);
  EXPECT_NEAR(growth("io", "rchar:", load), share, 1 << 17);
  // A slab has 16 MiB, and is held up to three times.
  EXPECT_LT(growth("status", "VmHWM:", save), 50 << 10);
}

TEST_F(Files, OfCheckpointsStayWholeIfOneRankCannotWrite) {
  save_checkpoint(folder / "state.h5", 1, split.all());
  save_npy(folder / "u.npy", split.u);
  const std::string old = bytes_of(folder / "state.h5");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{1000, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  if (test::rank() == test::ranks() - 1) setrlimit(RLIMIT_FSIZE, &small);
  const auto checkpoint = test::throws_with(
      [&] { save_checkpoint(folder / "state.h5", 2, split.all()); }, "too large", "files.cpp:");
  const auto array = test::throws_with([&] { save_npy(folder / "u.npy", split.u); }, "too large");
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(checkpoint);
  EXPECT_TRUE(array);
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(bytes_of(folder / "state.h5") == old);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder), {}), 2);
}

TEST_F(Files, RestartOnAnyNumberOfRanks) {
  save_checkpoint(folder / "state.h5", 42, split.all());
  MPI_Comm fewer = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, test::rank() == 0 ? 0 : 1, 0, &fewer);
  for (const Device& device : {test::device(), mpi::distribute(fewer, test::device())}) {
    const State loaded(device);
    EXPECT_EQ(load_checkpoint(folder / "state.h5", loaded.all()), 42);
    EXPECT_EQ(loaded.u.read(), whole.u.read());
    EXPECT_TRUE(loaded.v.read() == whole.v.read());
    EXPECT_EQ(loaded.few.read(), whole.few.read());
    EXPECT_EQ(loaded.time.get(), 2.5);
  }
  MPI_Comm_free(&fewer);
  if (test::rank() == 0) {
    std::string bytes = bytes_of(folder / "state.h5");
    bytes[bytes.size() / 4 * 3] ^= 1;
    std::ofstream(folder / "damaged.h5", std::ios::binary) << bytes;
  }
  MPI_Barrier(MPI_COMM_WORLD);
  EXPECT_TRUE(
      test::throws_with([&] { load_checkpoint(folder / "damaged.h5", split.all()); }, "checksum"));
  EXPECT_TRUE(test::throws_with(
      [&] {
        load_checkpoint(folder / "state.h5", {{"w", split.u}});
      },
      "lacks"));
}

TEST_F(Files, KeepAProgramsCount) {
  Array<int> series(split.u.device(), 3);
  const Program inner([&] { probe(series, split.u, {1, 1, 1}); });
  const Program step([&] { inner.run(); });
  step.run(2);
  save_checkpoint(folder / "state.h5", 7, {{"u", split.u}, {"step", step}});
  EXPECT_TRUE(test::throws_with([&] { step.run(2); }, "overwrite"));
  step.run();
  load_checkpoint(folder / "state.h5", {{"u", split.u}});
  EXPECT_TRUE(test::throws_with([&] { step.run(); }, "set_steps_run"));
  load_checkpoint(folder / "state.h5", {{"u", split.u}, {"step", step}});
  EXPECT_EQ(inner.steps_run(), 2);
  step.run(3);
  EXPECT_EQ(series.read(), std::vector(3, whole.u.read()[1 + 13 * (1 + 6)]));
}
#endif

}  // namespace
}  // namespace heddle
