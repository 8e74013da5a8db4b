#include <heddle/cuda.hpp>
#include <heddle/heddle.hpp>
#include <thread>

#include "runtime/backends/cuda/context.hpp"
#include "support/cuda.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

namespace cu = detail::cu;
using Ints = std::vector<int>;

/// A simulator's own stream and memory.
class CudaEmbedding : public ::testing::Test {
 protected:
  void SetUp() override {
    SKIP_UNLESS_ON_CUDA();
    context.emplace(0);
    scope_.emplace(context->handle);
    stream = context->compute;
    ASSERT_EQ(cu::driver().allocate(&address, 1024), cu::success);
    ASSERT_EQ(cu::driver().create_event(&event, 0), cu::success);
  }
  void TearDown() override {
    if (!context) return;
    cu::driver().free(address);
    cu::driver().destroy_event(event);
  }

  int* pointer() const { return std::bit_cast<int*>(address); }
  void put(const Ints& values) const {
    EXPECT_EQ(cu::driver().upload(address, values.data(), 4 * values.size(), stream), cu::success);
  }
  Ints contents(const int* from, std::size_t count) const {
    Ints values(count);
    EXPECT_EQ(
        cu::driver().download(values.data(), std::bit_cast<cu::Address>(from), 4 * count, stream),
        cu::success);
    EXPECT_EQ(cu::driver().finish(stream), cu::success);
    return values;
  }

  std::optional<cu::Context> context;
  cu::Stream stream = nullptr;
  cu::Address address = 0;
  cu::Event event = nullptr;

 private:
  std::optional<cu::Scope> scope_;
};

TEST_F(CudaEmbedding, KeepsMemoryCurrentAndItsGapsUntouched) {
  const Device guest = cuda::adopt_stream(stream);
  EXPECT_EQ(cuda::stream_of(guest), stream);
  put({-1, 1, 2, 3, -2, 4, 5, 6, -3});
  auto u = cuda::adopt_pointer<int, 2>(guest, pointer() + 1, {3, 2}, Boundary::periodic(),
                                       Layout::strided({4}));
  u = 10 * u(1, 0);
  EXPECT_EQ(contents(pointer(), 9), (Ints{-1, 20, 30, 10, -2, 50, 60, 40, -3}));
  EXPECT_EQ(cuda::pointer_of(u), pointer() + 1);
}

TEST_F(CudaEmbedding, WorksInTheDefaultStream) {
  // The last two are cudaStreamLegacy and cudaStreamPerThread.
  for (const std::uintptr_t handle : {0, 1, 2}) {
    stream = std::bit_cast<cu::Stream>(handle);
    put({1, 2, 3});
    auto a = cuda::adopt_pointer<int, 1>(cuda::adopt_stream(stream), pointer(), 3);
    std::thread([&] { Program([&] { a += 1; }).run(500); }).join();
    Program([&] { a += 1; }).run(500);
    EXPECT_EQ(contents(pointer(), 3), (Ints{1001, 1002, 1003}));
  }
}

TEST_F(CudaEmbedding, ExchangesEventsAndHandsOutItsOwnMemory) {
  Array<int> a(device(), 4, Boundary::periodic());
  auto given = cuda::adopt_pointer<int, 1>(device(), pointer(), 4);
  const int* cells = cuda::pointer_of(a);
  put({1, 2, 3, 4});
  cu::driver().record(event, stream);
  cuda::wait_for(device(), event);
  a = given;
  a = 2 * a(1);
  cuda::record(device(), event);
  cu::driver().await(stream, event, 0);
  EXPECT_EQ(contents(cells, 4), (Ints{4, 6, 8, 2}));
}

TEST_F(CudaEmbedding, RefusesWhatItCannotUse) {
  const auto adopt = [](int* from, std::int64_t size) {
    return cuda::adopt_pointer<int, 1>(device(), from, size);
  };
  Ints on_host(4);
  EXPECT_TRUE(throws_with([&] { adopt(nullptr, 4); }, "null"));
  EXPECT_TRUE(throws_with([&] { adopt(on_host.data(), 4); }, "not to device memory"));
  EXPECT_TRUE(throws_with([&] { adopt(pointer(), 1 << 22); }, "16777216"));
  const auto first = adopt(pointer(), 8);
  EXPECT_TRUE(throws_with([&] { adopt(pointer() + 7, 8); }, "share 4 bytes"));
  EXPECT_TRUE(throws_with([] { cuda::stream_of(Device::offline()); }, "not a CUDA device"));
}

}  // namespace
}  // namespace heddle::test
