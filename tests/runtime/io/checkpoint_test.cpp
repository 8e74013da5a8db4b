// In tests/io_exchange, h5py checks the values.
#include <sys/resource.h>

#include <csignal>

#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using ::testing::ElementsAre;
using Checkpoint = Scratch;

#ifdef HEDDLE_HAS_HDF5

struct Grain {
  std::int8_t kind;
  Vec<float, 3> position;
  bool stuck;
  bool operator==(const Grain&) const = default;
};
HEDDLE_STRUCT(Grain, kind, position, stuck);

/// A write beyond this many bytes of a file raises SIGXFSZ, or fails if that is ignored.
rlim_t limit_file_size(rlim_t bytes) {
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  std::swap(limit.rlim_cur, bytes);
  setrlimit(RLIMIT_FSIZE, &limit);
  return bytes;
}

TEST_F(Checkpoint, RestoresByNameWhateverTheLayout) {
  const std::vector<Grain> grains{{-1, {1, 2, 3}, true}, {2, {4, 5, 6}, false}};
  const auto big = counting<int, 2>({1031, 517});  // several pieces, the last a part
  save_checkpoint(path("c.h5"), 1LL << 40,
                  {{"grains", Array<Grain>(device(), grains)},
                   {"a/b %2F", big},
                   {".", Scalar<float>(device(), 0.25)},
                   {"none", Array<float>(device(), 0)}});

  Array<Grain> apart(device(), 2, {}, Storage::by_component);
  Field<int, 2> copy(device(), big.shape(), {}, Layout::blocked(256, 1, 4));
  Scalar<float> time(device());
  time.set_name(".");
  EXPECT_EQ(load_checkpoint(
                path("c.h5"),
                {time, {"a/b %2F", copy}, {"grains", apart}, {"none", Array<float>(device(), 0)}}),
            1LL << 40);
  EXPECT_TRUE(apart.read() == grains);
  EXPECT_TRUE(copy.read() == big.read());
  EXPECT_EQ(time.get(), 0.25);
}

TEST_F(Checkpoint, AMismatchIsRefusedAndChangesNothing) {
  const auto file = path("c.h5");
  save_checkpoint(file, 1, {{"u", counting<int, 1>(2)}, {"v", counting<float, 2>({3, 2})}});
  const Array<int> u(device(), std::vector{7, 7});
  const auto refuses = [&](const detail::Named& second, const char* cause) {
    return throws_with([&] { load_checkpoint(file, {{"u", u}, second}); }, "c.h5", cause);
  };
  EXPECT_TRUE(refuses({"w", u}, "lacks the field 'w'; it holds: 'u', 'v'"));
  EXPECT_TRUE(refuses({"v", Field<half, 2>(device(), {3, 2})}, "as float32, not as float16"));
  EXPECT_TRUE(refuses({"v", Field<float, 2>(device(), {2, 3})}, "shape (2, 3)"));
  EXPECT_TRUE(refuses(u, "no name"));
  const Field<float, 2> v(device(), {3, 2});
  HostView(v).read([&](auto /*cells*/) {
    EXPECT_TRUE(throws_with([&] { load_checkpoint(file, {{"u", u}, {"v", v}}); }, "HostView"));
  });
  EXPECT_THAT(u.read(), ElementsAre(7, 7));
}

TEST_F(Checkpoint, HoldsHundredsOfEntries) {
  const auto u = counting<int, 1>(3);
  FieldList state;
  for (int k = 0; k < 300; ++k) state.emplace_back(std::string(k + 1, 'u'), u);
  save_checkpoint(path("c.h5"), 1, state);
  const Array<int> last(device(), 3);
  load_checkpoint(path("c.h5"), {{std::string(300, 'u'), last}});
  EXPECT_THAT(last.read(), ElementsAre(0, 1, 2));
}

TEST_F(Checkpoint, SavingTakesOneCopyOfTheState) {
  SKIP_ON_OCLGRIND();
  const auto kilobytes = [](std::string_view name) {
    std::ifstream status("/proc/self/status");
    for (std::string word; status >> word && word != name;) {
    }
    std::int64_t count = 0;
    status >> count;
    return count;
  };
  const Array<float> u(device(), 1 << 24);
  save_checkpoint(path("c.h5"), 1, {{"u", u.view(0, 1)}});
  device().wait();
  if (!(std::ofstream("/proc/self/clear_refs") << 5 << std::flush))
    GTEST_SKIP() << "the peak of memory cannot be reset";
  const std::int64_t before = kilobytes("VmHWM:");
  save_checkpoint(path("c.h5"), 1, {{"u", u}});
  save_npy(path("u.npy"), u);
  save_vti(path("u.vti"), {{"u", u}});
  EXPECT_LT(kilobytes("VmHWM:") - before, 1.5 * 64 * 1024);
}

TEST_F(Checkpoint, DamageIsFound) {
  const auto u = counting<int, 1>(100);
  save_checkpoint(path("c.h5"), 0x12345678, {{"u", u}, {"t", Scalar<int>(device(), 0x23456789)}});
  const std::string whole = contents("c.h5");
  const auto refuses = [&](const std::string& bytes, const char* cause) {
    const FieldList state{{"u", u}, {"t", Scalar<int>(device())}};
    return throws_with([&] { load_checkpoint(file_with("b.h5", bytes), state); }, "b.h5", cause);
  };
  EXPECT_TRUE(refuses(whole.substr(0, whole.size() - 1), "truncated"));
  EXPECT_TRUE(refuses("step = 3", "no HDF5 file"));
  for (const auto& values : {std::vector{50, 51}, {0x12345678}, {0x23456789}}) {
    std::string flipped = whole;
    flipped.at(whole.find(bytes_of(values))) ^= 1;
    EXPECT_TRUE(refuses(flipped, "damaged"));
  }
}

TEST_F(Checkpoint, AFullDiskLeavesTheLastOneWhole) {
  const auto u = counting<int, 1>(10'000);
  save_checkpoint(path("c.h5"), 1, {{"u", u}});
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  const rlim_t usual = limit_file_size(20'000);
  const auto failed = throws_with([&] { save_checkpoint(path("c.h5"), 2, {{"u", u}}); }, "c.h5");
  limit_file_size(usual);
  std::signal(SIGXFSZ, handler);
  EXPECT_TRUE(failed);
  EXPECT_EQ(load_checkpoint(path("c.h5"), {{"u", u}}), 1);
  EXPECT_THAT(files(), ElementsAre("c.h5"));
}

TEST_F(Checkpoint, AKillLeavesTheLastOneWhole) {
  save_checkpoint(path("c.h5"), 1, {});
  const auto killed_while_writing = [&] {
    std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
    limit_file_size(100);
    save_checkpoint(path("c.h5"), 2, {});  // with no fields, since a forked child has no device
  };
  EXPECT_EXIT(killed_while_writing(), ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_EQ(load_checkpoint(path("c.h5"), {}), 1);
}

#else

TEST_F(Checkpoint, SaysThatItIsAbsent) {
  EXPECT_TRUE(throws_with([&] { save_checkpoint(path("c.h5"), 1, {}); }, "without HDF5"));
  GTEST_SKIP() << "built without HDF5";
}

#endif

}  // namespace
}  // namespace heddle::test
