#include <gtest/gtest.h>

#include <heddle/heddle.hpp>
#include <heddle/opencl.hpp>

#include "support/device.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;

/// A simulator's own OpenCL objects.
class Embedding : public ::testing::Test {
 protected:
  ~Embedding() override {
    for (cl_mem buffer : buffers_) clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
  }

  cl_mem buffer_with(Ints values, cl_mem_flags access = CL_MEM_READ_WRITE) {
    return buffers_.emplace_back(clCreateBuffer(context, access | CL_MEM_COPY_HOST_PTR,
                                                values.size() * sizeof(int), values.data(),
                                                nullptr));
  }

  Ints contents(cl_mem buffer, std::size_t count) const {
    Ints values(count);
    EXPECT_EQ(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, count * sizeof(int), values.data(), 0,
                                  nullptr, nullptr),
              CL_SUCCESS);
    return values;
  }

  cl_device_id id = opencl::device_id_of(opencl_device());
  cl_context context = clCreateContext(nullptr, 1, &id, nullptr, nullptr, nullptr);
  cl_command_queue queue = clCreateCommandQueue(context, id, 0, nullptr);
  Device guest = opencl::adopt_queue(queue);

 private:
  std::vector<cl_mem> buffers_;
};

TEST_F(Embedding, KeepsABufferCurrentAndItsGapsUntouched) {
  cl_mem buffer = buffer_with({-1, -2, -3, 1, 2, 3, -4, 4, 5, 6});
  auto u = opencl::adopt_buffer<int, 2>(guest, buffer, {3, 2}, Boundary::periodic(),
                                        Layout::strided({4}, 3));
  const Program rotate([&] { u = u(1, 0); });
  rotate.run();
  EXPECT_EQ(contents(buffer, 10), (Ints{-1, -2, -3, 2, 3, 1, -4, 5, 6, 4}));
  rotate.run(2);
  EXPECT_EQ(contents(buffer, 10), (Ints{-1, -2, -3, 1, 2, 3, -4, 4, 5, 6}));
  u.write(Ints(6, 7));
  EXPECT_EQ(contents(buffer, 10), (Ints{-1, -2, -3, 7, 7, 7, -4, 7, 7, 7}));
  EXPECT_EQ(opencl::buffer_of(u), buffer);
  EXPECT_EQ(opencl::context_of(guest), context);
}

TEST_F(Embedding, UndoesSwapsOfBuffers) {
  cl_mem first = buffer_with(Ints(16, 1)), second = buffer_with(Ints(16, 2));
  auto a = opencl::adopt_buffer<int, 1>(guest, first, 16, Boundary::periodic());
  auto b = opencl::adopt_buffer<int, 1>(guest, second, 16);
  Array<int> own(guest, Ints(16, 3));
  const Program inner([&] { a = a(1) + 10; });
  Program([&] {
    swap(a, b);
    swap(b, own);
    inner.run();
  }).run();
  EXPECT_EQ(contents(first, 16), Ints(16, 12));
  EXPECT_EQ(contents(second, 16), Ints(16, 3));
  EXPECT_EQ(own.read(), Ints(16, 1));
  swap(a, b);
  EXPECT_EQ(contents(first, 16), Ints(16, 3));
  EXPECT_EQ(contents(second, 16), Ints(16, 12));
}

TEST_F(Embedding, HandsOutABufferThatStaysTheFields) {
  Array<int> a(guest, counting(4), Boundary::periodic());
  cl_mem buffer = opencl::buffer_of(a);
  a = a(1);
  EXPECT_EQ(contents(buffer, 4), (Ints{1, 2, 3, 0}));
  const HostView view(a);
  view.read([](std::span<const int> cells) { EXPECT_EQ(cells[0], 1); });
  const int nine = 9;
  clEnqueueFillBuffer(queue, buffer, &nine, sizeof nine, 0, sizeof nine, 0, nullptr, nullptr);
  view.read([](std::span<const int> cells) { EXPECT_EQ(cells[0], 9); });
}

TEST_F(Embedding, ExchangesEventsWithAnotherQueue) {
  const Device beside = opencl::adopt_context(context, id);
  cl_mem buffer = buffer_with(Ints(4));
  auto a = opencl::adopt_buffer<int, 1>(beside, buffer, 4);
  const int five = 5;
  cl_event filled = nullptr;
  clEnqueueFillBuffer(queue, buffer, &five, sizeof five, 0, 4 * sizeof five, 0, nullptr, &filled);
  clFlush(queue);
  opencl::wait_for(beside, filled);
  a *= 2;
  cl_event doubled = opencl::make_event(beside);
  clEnqueueBarrierWithWaitList(queue, 1, &doubled, nullptr);
  EXPECT_EQ(contents(buffer, 4), Ints(4, 10));
  EXPECT_EQ(clReleaseEvent(filled), CL_SUCCESS);
  EXPECT_EQ(clReleaseEvent(doubled), CL_SUCCESS);
}

TEST_F(Embedding, WorksInHostMemoryOfAnyAlignment) {
  Ints memory = counting(70);
  auto a =
      opencl::adopt_host<int, 1>(guest, std::span(memory).subspan(1), 67, Boundary::periodic());
  a = a(1);
  memory[1] = 100;
  Program([&] { for_each(67, [&](Index i) { a[i] += 1; }); }, {.vector_width = 8}).run();
  EXPECT_EQ(memory, tabulate(70, [](int i) {
              return i == 0 || i > 67 ? i : i == 1 ? 101 : i == 67 ? 2 : i + 2;
            }));
}

TEST_F(Embedding, RefusesWhatCouldGoWrong) {
  cl_mem buffer = buffer_with(counting(8));
  const auto adopt = [&](int size, int offset, const Device& on) {
    return opencl::adopt_buffer<int, 1>(on, buffer, size, {}, Layout::strided({}, offset));
  };
  EXPECT_TRUE(throws_with([&] { adopt(8, 1, guest); }, "36 bytes", "32"));
  EXPECT_TRUE(throws_with([&] { adopt(8, 0, opencl_device()); }, "another context"));
  auto low = adopt(4, 0, guest), high = adopt(4, 4, guest);
  EXPECT_TRUE(throws_with([&] { adopt(2, 3, guest); }, "share 4 bytes"));
  const Array<int> elsewhere(device(), 4);
  EXPECT_TRUE(throws_with([&] { low = elsewhere; }, "two devices"));
  auto constant = opencl::adopt_buffer<int, 1>(guest, buffer_with(Ints(4), CL_MEM_READ_ONLY), 4);
  EXPECT_TRUE(throws_with([&] { constant = low; }, "CL_MEM_READ_ONLY"));
  EXPECT_TRUE(throws_with([] { opencl::queue_of(Device::offline()); }, "not an OpenCL device"));
  low += high;
  EXPECT_EQ(contents(buffer, 8), (Ints{4, 6, 8, 10, 4, 5, 6, 7}));
}

}  // namespace
}  // namespace heddle::test
