// Short runs that follow each other are held back and launched as tiles, which nothing may notice.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>
#include <heddle/opencl.hpp>
#include <thread>

#include "runtime/device/introspection.hpp"
#include "support/errors.hpp"
#include "support/surroundings.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

constexpr int ring_cells = 64;

/// What a ring holds after so many steps.
std::vector<int> ring_after(int steps) {
  return tabulate(ring_cells,
                  [=](int i) { return (i + steps) % ring_cells + steps * (steps - 1) / 2; });
}

/// Its cells go round, and gain the number of each step.
struct Ring {
  explicit Ring(const Device& on)
      : u(on, ring_after(0), Boundary::periodic()),
        step([&] { u = u(1) + cast<int>(step_index()); }, {.tile_depth = 4}) {}

  void run_singly(int steps) const {
    for (int k = 0; k < steps; ++k) step.run();
  }

  Array<int> u;
  Program step;
};

std::int64_t launches_during(const Device& on, const std::function<void()>& work) {
  const std::int64_t before = detail::statistics(on).launches;
  work();
  return detail::statistics(on).launches - before;
}

TEST(GatheredSteps, ShareThePassesOfALongRun) {
  Ring ring(device());
  // The first step goes at once, and one is left over.
  EXPECT_EQ(launches_during(device(), [&] { ring.run_singly(42); }), 1 + 10 + 1);
  EXPECT_EQ(ring.u.read(), ring_after(42));
}

TEST(GatheredSteps, AreCountedAtOnce) {
  Ring ring(device());
  const auto run_and_count = [&] {
    for (int steps = 1; steps <= 9; ++steps) {
      ring.step.run();
      EXPECT_EQ(ring.step.steps_run(), steps);
    }
  };
  EXPECT_EQ(launches_during(device(), run_and_count), 1 + 2);
  EXPECT_EQ(ring.u.read(), ring_after(9));
}

TEST(GatheredSteps, KeepTheirIndicesWhenTheCountIsSet) {
  Ring ring(device());
  ring.run_singly(6);
  ring.step.set_steps_run(0);
  ring.step.run();
  EXPECT_EQ(ring.u.read()[0], 7 + 15);
}

TEST(GatheredSteps, ComeBeforeWhateverFollows) {
  Ring ring(device());
  Array<int> other(device(), ring_cells);
  const auto after_six_steps = [&](const std::function<std::vector<int>()>& look) {
    ring.u.write(ring_after(0));
    ring.step.set_steps_run(0);
    ring.run_singly(6);
    return look();
  };
  EXPECT_EQ(after_six_steps([&] { return ring.u.read_async().get(); }), ring_after(6));
  EXPECT_EQ(after_six_steps([&] { return ring.u.clone().read(); }), ring_after(6));
  EXPECT_EQ(after_six_steps([&] { return swap(ring.u, other), other.read(); }), ring_after(6));
  EXPECT_EQ(after_six_steps([&] { return ring.u.write_async(ring_after(1)), ring.u.read(); }),
            ring_after(1));
  EXPECT_EQ(after_six_steps([&] { return ring.u.set_boundary(Boundary::fixed(0)), ring.u.read(); }),
            ring_after(6));
}

TEST(GatheredSteps, OutliveTheirProgram) {
  std::optional<Ring> ring(device());
  ring->run_singly(6);
  const Array<int> u = std::move(ring->u);
  ring.reset();
  EXPECT_EQ(u.read(), ring_after(6));
}

TEST(GatheredSteps, FollowAMoveOfTheirSolver) {
  Ring ring(device()), other(device());
  other.run_singly(2);
  ring.run_singly(6);
  other = std::move(ring);
  other.run_singly(7);
  EXPECT_EQ(other.u.read(), ring_after(13));
}

TEST(GatheredSteps, OfSeveralThreadsAllHappen) {
  Ring shared(device());
  const auto work = [&] {
    Ring own(device());
    for (int round = 1; round <= 20; ++round) {
      shared.run_singly(6);
      own.run_singly(6);
      EXPECT_EQ(own.u.read(), ring_after(6 * round));
    }
  };
  { const std::jthread first(work), second(work); }
  EXPECT_EQ(shared.step.steps_run(), 240);
  EXPECT_EQ(shared.u.read(), ring_after(240));
}

TEST(GatheredSteps, FillAProbeAndKeepItFromOverflowing) {
  Ring ring(device());
  Array<int> series(device(), 10);
  const Program watched(
      [&] {
        ring.step.run();
        probe(series, ring.u, 0);
      },
      {.tile_depth = 4});
  const auto run_ten = [&] {
    for (int k = 0; k < 10; ++k) watched.run();
    EXPECT_EQ(ring.step.steps_run(), 10);
    EXPECT_TRUE(throws_with([&] { watched.run(); }, "would overwrite a sample"));
  };
  EXPECT_EQ(launches_during(device(), run_ten), 2 + 2 + 2);
  EXPECT_EQ(series.read(), tabulate(10, [](int k) { return ring_after(k + 1)[0]; }));
  EXPECT_EQ(watched.steps_run(), 10);
}

#ifdef HEDDLE_HAS_HDF5
TEST(GatheredSteps, AreInACheckpointAndNotAfterItsLoad) {
  const TemporaryFolder folder;
  const std::string path = folder.path() + "/ring.h5";
  Ring ring(device());
  const FieldList state{{"u", ring.u}, {"step", ring.step}};
  ring.run_singly(6);
  save_checkpoint(path, 6, state);
  ring.run_singly(6);
  load_checkpoint(path, state);
  ring.run_singly(6);
  EXPECT_EQ(ring.u.read(), ring_after(12));
}
#endif

TEST(GatheredSteps, AreNotHeldOnASynchronousDevice) {
  Ring ring(device());
  device().set_synchronous(true);
  const std::int64_t launches = launches_during(device(), [&] { ring.run_singly(9); });
  device().set_synchronous(false);
  EXPECT_EQ(launches, 9);
}

/// As the user's own code would read it.
std::vector<int> cells_in_buffer(cl_command_queue queue, cl_mem buffer) {
  std::vector<int> cells(ring_cells);
  EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, ring_cells * sizeof(int), cells.data(),
                                0, nullptr, nullptr),
            CL_SUCCESS);
  return cells;
}

TEST(GatheredSteps, EndOnceABufferOrTheQueueIsShared) {
  const Device own = detail::reopen(opencl_device(), [](detail::Target&) {});
  Ring ring(own), other(own);
  ring.run_singly(6);
  cl_mem buffer = opencl::buffer_of(ring.u);
  EXPECT_EQ(launches_during(own, [&] { ring.run_singly(9); }), 9);
  other.run_singly(6);
  cl_command_queue queue = opencl::queue_of(own);
  EXPECT_EQ(launches_during(own, [&] { other.run_singly(9); }), 9);
  ring.run_singly(3);
  EXPECT_EQ(cells_in_buffer(queue, buffer), ring_after(18));
  EXPECT_EQ(other.u.read(), ring_after(15));
}

}  // namespace
}  // namespace heddle::test
