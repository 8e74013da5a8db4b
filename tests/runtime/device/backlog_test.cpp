// A host that queues faster than the device works keeps only so much of its memory waiting.
#include <atomic>
#include <heddle/heddle.hpp>

#include "runtime/device/device_state.hpp"
#include "support/device.hpp"

namespace heddle::test {
namespace {

using namespace detail;

constexpr std::int64_t block_bytes = std::int64_t{40} << 20;

/// A device that does nothing until it is waited for.
class Stalled final : public Backend {
 public:
  const DeviceInfo& info() const override { return idle_->info(); }
  const Target& target() const override { return idle_->target(); }
  std::unique_ptr<Backend> reopen() const override { return nullptr; }
  BufferRef allocate(std::int64_t bytes) override { return idle_->allocate(bytes); }
  std::shared_ptr<void> allocate_host(std::int64_t bytes) override { return allocate_pages(bytes); }
  void set(Buffer&, std::span<const std::byte>) override {}
  void copy(const Buffer&, const Rows&, Buffer&, std::int64_t) override {}
  MarkerRef write(Queue, Buffer&, const Rows&, const void*) override {
    return copies.emplace_back(mark());
  }
  MarkerRef read(Queue, const Buffer&, const Rows&, void*) override {
    return copies.emplace_back(mark());
  }
  void read_and_wait(const Buffer&, const Rows&, void*) override {}
  std::shared_ptr<void> map(Buffer&, const Rows&, bool) override { return nullptr; }
  void finish() override {}
  std::shared_ptr<Module> build(const std::string&) override { return nullptr; }
  std::shared_ptr<Module> load(const std::string&) override { return nullptr; }
  std::string binary_of(const Module&) override { return ""; }
  std::string binary_identity() const override { return ""; }
  std::unique_ptr<Function> function(const Module&, const std::string&) override { return nullptr; }
  void launch(Function&, const LaunchSize&) override {}
  MarkerRef mark() override { return std::make_shared<End>(this); }
  void await(Queue, const Marker&) override {}

  std::vector<MarkerRef> copies;

 private:
  struct End final : Marker {
    using Marker::Marker;
    void wait() override { has_ended = true; }
    bool is_reached() override { return has_ended; }
    std::atomic<bool> has_ended = false;
  };

  std::unique_ptr<Backend> idle_ = make_offline_backend(DeviceKind::gpu, Dialect::opencl);
};

class Backlog : public ::testing::Test {
 protected:
  void SetUp() override { stalled.set_synchronous(false); }

  std::ptrdiff_t running_after(const std::function<void()>& queue_one) const {
    for (int round = 0; round < 6; ++round) queue_one();
    const auto& copies = static_cast<Stalled&>(state_of(stalled).backend()).copies;
    return std::ranges::count_if(copies, [](const MarkerRef& end) { return !end->is_reached(); });
  }

  Device stalled{Inside{}, std::make_shared<DeviceState>(std::make_unique<Stalled>(), Target{})};
  Array<std::uint8_t> large{stalled, block_bytes};
};

TEST_F(Backlog, OfLargeVectorsIsShort) {
  EXPECT_EQ(running_after([&] { large.write_async(std::vector<std::uint8_t>(block_bytes)); }), 2);
}

TEST_F(Backlog, OfReadsThatNobodyKeepsIsShort) {
  EXPECT_EQ(running_after([&] { large.read_async(); }), 2);
}

TEST_F(Backlog, OfSmallVectorsOrOfArraysThatTheUserKeepsMakesNoWait) {
  const HostArray<std::uint8_t> kept(stalled, block_bytes);
  EXPECT_EQ(running_after([&] { large.write_async(kept); }), 6);
  EXPECT_EQ(running_after([&] { large.view({0}, {2}).write_async({1, 2}); }), 12);
}

TEST_F(Backlog, OfHostTasksOnArraysThatNobodyKeepsIsShort) {
  std::atomic<int> queued = 0;
  int done = 0, most_behind = 0;
  for (int round = 0; round < 6; ++round, ++queued) {
    HostArray<std::uint8_t> cells(stalled, block_bytes);
    const auto slow_task = [&](std::span<std::uint8_t> all) {
      for (std::size_t i = 0; i < all.size(); i += 4) all[i] = 1;
      most_behind = std::max(most_behind, queued - done++);
    };
    on_host(slow_task, cells);
  }
  stalled.wait();
  EXPECT_EQ(done, 6);
  EXPECT_LE(most_behind, 3);  // the one that runs, and two that wait
}

}  // namespace
}  // namespace heddle::test
