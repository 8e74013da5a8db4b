// Many threads on one device. doc/safety.md says how to run these under ThreadSanitizer.
#include <heddle/heddle.hpp>
#include <latch>
#include <thread>

#include "support/device.hpp"
#include "support/surroundings.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

class Threads : public testing::Test {
  void SetUp() override {
    if (on_oclgrind()) GTEST_SKIP() << "Oclgrind aborts if two threads wait at once";
  }
};

void on_threads(int threads, const std::function<void(int)>& work) {
  std::latch start(threads);
  std::vector<std::jthread> running;
  for (int id = 0; id < threads; ++id) {
    running.emplace_back([&, id] {
      start.arrive_and_wait();
      EXPECT_NO_THROW(work(id));
    });
  }
}

TEST_F(Threads, ShareAnExpressionAndEachGetTheirOwnResult) {
  const Device shared = fresh_device();
  const Array<int> a(shared, counting(100));
  const auto expression = 2 * a;
  on_threads(4, [&](int id) {
    Array<int> out(shared, 100, Boundary::periodic());
    for (int round = 0; round < (on_oclgrind() ? 2 : 100); ++round) {
      out = expression + (1000 * id + round);
      out = out(1);
      ASSERT_EQ(sum(out).get(), 9900 + 100 * (1000 * id + round));
    }
  });
}

TEST_F(Threads, RecordTheirOwnProgramsAndShareOne) {
  Array<int> common(device(), 3);
  const Program increment([&] { common += 1; });
  on_threads(4, [&](int id) {
    Array<int> own(device(), Ints(3, id));
    Program([&] {
      std::this_thread::yield();
      own += 1;
    }).run(10);
    for (int round = 0; round < 50; ++round) increment.run();
    EXPECT_EQ(own.read(), Ints(3, id + 10));
  });
  EXPECT_EQ(common.read(), Ints(3, 200));
}

TEST_F(Threads, RunAStatementNowWhileAnotherRecords) {
  Array<int> a(device(), 3);
  const Program unused([&] { std::jthread([&] { a += 1; }).join(); });
  EXPECT_EQ(a.read(), Ints(3, 1));
}

TEST_F(Threads, ReadOneFieldInEveryWayAtOnce) {
  const Device shared = fresh_device();
  const Array<int> a(shared, counting(100));
  const Pending<int> pending = a.read_async();
  on_threads(4, [&](int) {
    HostArray<int> host(shared, 100);
    for (int round = 0; round < 20; ++round) {
      EXPECT_EQ(a.read(), counting(100));
      EXPECT_EQ(a.read_async().get(), counting(100));
      EXPECT_EQ(pending.get(), counting(100));
      a.read_async(host);
      EXPECT_EQ(host[99], 99);
      HostView(a).read([&](std::span<const int> cells) { EXPECT_EQ(cells[99], 99); });
    }
  });
}

TEST_F(Threads, MakeRunAndDestroyTheirOwnBesideEachOther) {
  const TemporaryFolder folder;
  const ScopedVariable cache("HEDDLE_CACHE", folder.path());
  const Device shared = fresh_device();
  const Scalar<int> increment(shared, 3);
  on_threads(8, [&](int id) {
    for (int round = 0; round < (on_oclgrind() ? 2 : 20); ++round) {
      Array<int> own(shared, 64, Boundary::periodic());
      HostArray<int> host(shared, 64);
      on_host([id](std::span<int> cells) { std::ranges::fill(cells, id); }, host);
      own.write_async(host);
      Program([&] { own = own(1) + 9 / increment; }, {.checked = true}).run(round);
      HostView(own).edit([](std::span<int> cells) { cells[1] = -1; });
      if (round % 4 == 0) shared.wait();
      ASSERT_EQ(own.view({0}, {2}).read(), (Ints{id + 3 * round, -1}));
    }
  });
  EXPECT_LT(shared.allocated_bytes(), 1 << 16);
}

// PoCL may abort if one thread takes a kernel's binary for the cache while another runs it.
TEST_F(Threads, BuildAKernelOnceWhenAllNeedItAtOnce) {
  const TemporaryFolder folder;
  const ScopedVariable cache("HEDDLE_CACHE", folder.path());
  const std::array devices{fresh_device(), fresh_device()};
  on_threads(6, [&](int id) {
    Array<int> own(devices[id % 2], Ints(1000, id));
    for (int round = 0; round < 100; ++round) own += 3;
    EXPECT_EQ(own.read(), Ints(1000, id + 300));
  });
  EXPECT_EQ(detail::statistics(devices[0]).builds + detail::statistics(devices[1]).builds, 1);
}

TEST_F(Threads, AskOneProgramForItsTextWhileOthersRunIt) {
  Array<int> a(fresh_device(), 3);
  const Program increment([&] { a += 1; });
  const std::string source = increment.source();
  on_threads(4, [&](int id) {
    for (int round = 0; round < 20; ++round) {
      if (id % 2 == 0) increment.run(round);
      EXPECT_EQ(increment.source(round + 1), source);
      EXPECT_LE(increment.steps_run(), 380);
    }
  });
  EXPECT_EQ(a.read(), Ints(3, 380));
}

}  // namespace
}  // namespace heddle::test
