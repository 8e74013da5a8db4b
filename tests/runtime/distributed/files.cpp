// Files from a distributed device, beside those from one device.
#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "job.hpp"
#include "support/errors.hpp"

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
