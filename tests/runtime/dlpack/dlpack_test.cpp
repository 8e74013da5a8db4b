#include <gmock/gmock.h>

#if __has_include(<dlpack/dlpack.h>)
#include <sys/mman.h>

#include <heddle/dlpack.hpp>
#include <heddle/heddle.hpp>

#include "runtime/backends/cuda/context.hpp"
#include "support/cuda.hpp"
#include "support/errors.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using dlpack::Access;
using ::testing::ElementsAre;
using Ints = std::vector<int>;
using Sizes = std::vector<std::int64_t>;

#ifdef DLPACK_MAJOR_VERSION
using Versioned = DLManagedTensorVersioned;
#else
/// Stands in for what an old header lacks.
struct Versioned {
  struct {
    std::uint32_t major, minor;
  } version;
  void* manager_ctx;
  void (*deleter)(Versioned*);
  std::uint64_t flags;
  DLTensor dl_tensor;
};
#endif

/// Another library's array of ints on the host.
struct Foreign {
  explicit Foreign(Sizes extents, Sizes steps = {}, int count = 64)
      : values(counting(count)), shape(std::move(extents)), strides(std::move(steps)) {
    const auto rank = static_cast<int>(shape.size());
    std::int64_t* given = strides.empty() ? nullptr : strides.data();
    managed.version = {1, 0};
    managed.dl_tensor = {values.data(), {kDLCPU, 0}, rank, {kDLInt, 32, 1}, shape.data(), given, 0};
    managed.manager_ctx = this;
    managed.deleter = [](Versioned* done) { ++static_cast<Foreign*>(done->manager_ctx)->returns; };
  }

  Ints values;
  Sizes shape, strides;
  Versioned managed{};
  int returns = 0;
};

template <class Managed>
auto held(Managed* tensor) {
  return std::shared_ptr<DLTensor>(&tensor->dl_tensor, [=](DLTensor*) { tensor->deleter(tensor); });
}

/// Its ints in C order, read as another library would.
Ints numbers_in(const DLTensor& tensor) {
  Sizes places{0};
  for (int axis = 0; axis < tensor.ndim; ++axis) {
    for (const std::int64_t place : std::exchange(places, {})) {
      for (int i = 0; i < tensor.shape[axis]; ++i)
        places.push_back(place + i * tensor.strides[axis]);
    }
  }
  const int* start = static_cast<const int*>(tensor.data);
  Ints memory(places.back() + 1);
  if (tensor.device.device_type == kDLCUDA) {
    namespace cu = detail::cu;
    const cu::Context own(tensor.device.device_id);
    const cu::Scope scope = own.enter();
    cu::driver().download(memory.data(), std::bit_cast<cu::Address>(start), 4 * memory.size(),
                          own.compute);
    EXPECT_EQ(cu::driver().finish(own.compute), cu::success);
    start = memory.data();
  }
  return tabulate(std::ssize(places), [&](int i) { return start[places[i]]; });
}

TEST(Adopt, WorksBetweenGapsAndReturnsTheTensorAfterItsLastUser) {
  Foreign array({2, 3}, {5, 1}, 10);
  array.managed.dl_tensor.byte_offset = 4;
  {
    std::optional<Program> step;
    {
      auto u =
          dlpack::adopt<int, 2>(device(), &array.managed, Access::read_write, Boundary::periodic());
      EXPECT_THAT(u.shape(), ElementsAre(3, 2));
      step.emplace([&] { u = u(1, 0) + 100; });
    }
    array.values[1] = 50;
    step->run(1);
    EXPECT_THAT(array.values, ElementsAre(0, 102, 103, 150, 4, 5, 107, 108, 106, 9));
    EXPECT_EQ(array.returns, 0);
  }
  EXPECT_EQ(array.returns, 1);
}

TEST(Adopt, ReadsMemoryThatCannotBeWrittenAndKeepsNoTemporary) {
  Foreign array({4});
  void* page = mmap(nullptr, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  array.managed.dl_tensor.data = page;
  Array<int> u(device(), counting(4));
  u += dlpack::adopt<int, 1>(device(), &array.managed) + 1;
  EXPECT_EQ(array.returns, 1);
  munmap(page, 4096);
  EXPECT_THAT(u.read(), ElementsAre(1, 2, 3, 4));
}

TEST(Adopt, TakesComponentsFromTheLastAxes) {
  Foreign array({2, 2, 3}, {}, 12);
  auto m = dlpack::adopt<Mat<int, 2, 3>, 1>(device(), &array.managed, Access::read_write);
  m.component(1).component(0) = -1;
  EXPECT_THAT(array.values, ElementsAre(0, 1, 2, -1, 4, 5, 6, 7, 8, -1, 10, 11));
}

TEST(Adopt, TakesAnEmptyTensorAndAnyStrideAlongAnAxisOfOne) {
  Foreign empty({0, 3}), row({1, 3, 1}, {-7, 1, 0});
  empty.managed.dl_tensor.data = nullptr;
  EXPECT_THAT((dlpack::adopt<int, 2>(device(), &empty.managed).shape()), ElementsAre(3, 0));
  EXPECT_THAT((dlpack::adopt<int, 3>(device(), &row.managed).read()), ElementsAre(0, 1, 2));
}

TEST(Adopt, RefusesWhatAFieldCannotBeAndReturnsIt) {
  using Change = void (*)(Foreign&);
  const std::pair<Change, const char*> cases[] = {
      {[](Foreign& a) { a.managed.version.major = 2; }, "version 2"},
      {[](Foreign& a) { a.managed.flags = 1; }, "is read-only"},
      {[](Foreign& a) {
         a.managed.dl_tensor.device = {kDLCUDA, 99};
       },
       "CUDA device 99"},
      {[](Foreign& a) {
         a.managed.dl_tensor.device = {kDLVulkan, 0};
       },
       "kind of device 7"},
      {[](Foreign& a) {
         a.managed.dl_tensor.dtype = {kDLBfloat, 16, 1};
       },
       "bfloat16, not int32"},
      {[](Foreign& a) { a.managed.dl_tensor.dtype.lanes = 4; }, "4 lanes"},
      {[](Foreign& a) { a.managed.dl_tensor.ndim = 1; }, "(2,), and the field needs 2 axes"},
      {[](Foreign& a) { a.managed.dl_tensor.byte_offset = 2; }, "aligned to 2"},
      {[](Foreign& a) { a.managed.dl_tensor.data = nullptr; }, "no memory"},
      {[](Foreign& a) { a.shape[0] = -2; }, "negative"},
      {[](Foreign& a) { a.shape[0] = std::int64_t{1} << 62; }, "too large"},
      {[](Foreign& a) { a.strides[0] = 2; }, "strides (2, 1)"},
      {[](Foreign& a) { a.strides[1] = -1; }, "contiguous"}};
  for (const auto& [change, cause] : cases) {
    Foreign array({2, 3}, {3, 1});
    change(array);
    const auto adopt = [&] { dlpack::adopt<int, 2>(device(), &array.managed, Access::read_write); };
    EXPECT_TRUE(throws_with(adopt, cause, "dlpack_test.cpp"));
    EXPECT_EQ(array.returns, 1);
  }
  Foreign array({2, 3});
  EXPECT_TRUE(
      throws_with([&] { dlpack::adopt<Vec<int, 3>, 1>(device(), &array.managed); }, "occupies 4"));
  EXPECT_TRUE(
      throws_with([&] { dlpack::adopt<Vec<int, 2>, 1>(device(), &array.managed); }, "end in (2,)"));
}

TEST(Adopt, IsReadOnlyByDefault) {
  Foreign array({4});
  auto u = dlpack::adopt<int, 1>(device(), &array.managed);
  Array<int> v(device(), 4);
  EXPECT_TRUE(throws_with([&] { u = 1; }, "Access::read_only"));
  EXPECT_TRUE(throws_with([&] { swap(u, v); }, "Access::read_only"));
  EXPECT_TRUE(throws_with([&] { u.write({1, 1, 1, 1}); }, "Access::read_only"));
  EXPECT_TRUE(throws_with([&] { dlpack::lend(u); }, "Versioned"));
  auto* again = dlpack::lend<Versioned>(u);
  EXPECT_EQ(held(again)->data, array.values.data());
  EXPECT_EQ(array.values, counting(64));
}

TEST(Adopt, TakesBackWhatWasLentButNeverWritesBesideIt) {
  Array<int> u(device(), counting(4)), v(device(), 4);
  const auto same = dlpack::adopt<int, 1>(device(), dlpack::lend(u), {}, Boundary::periodic());
  u += 1;
  v = same + u;
  EXPECT_THAT(v.read(), ElementsAre(2, 4, 6, 8));
  EXPECT_TRUE(throws_with([&] { u = same(1); }, "same memory"));
}

TEST(Lend, ShowsTheFieldThroughSwapsAndTilesAndOutlivesIt) {
  // One that is small, and one that a CPU maps in place.
  for (const int n : {9, on_oclgrind() ? 20 : 1100}) {
    std::shared_ptr<DLTensor> tensor;
    Ints expected;
    {
      const auto start = [&] {
        Field<int, 2> u(device(), {n, n}, Boundary::periodic());
        u.write(counting(n * n));
        return u;
      };
      const auto run = [&](Field<int, 2>& u) {
        Field<int, 2> next = u.clone();
        const auto step = [&] {
          next = u(1, 0) ^ u(0, -1);
          swap(u, next);
        };
        Program(step, {.tile_depth = 2}).run(5);
      };
      Field<int, 2> lent = start(), plain = start();
      tensor = held(dlpack::lend(lent));
      run(lent);
      run(plain);
      expected = plain.read();
    }
    EXPECT_EQ(numbers_in(*tensor), expected);
  }
}

TEST(Lend, GivesAViewItsStrides) {
  Field<int, 3> u(device(), {5, 3, 2}, {}, Layout::padded());
  u.write(counting(30));
  const auto check = [](const auto& view) {
    EXPECT_EQ(numbers_in(*held(dlpack::lend(view))), view.read());
  };
  check(u);
  check(u.view({1, 1, 0}, {5, 3, 2}, {2, 1, 1}));
  check(u.slice(0, 4));
  check(u.slice(2, 1).broadcast(std::array<std::int64_t, 3>{3, 2, 5}, {2, 0}));
  EXPECT_EQ(held(dlpack::lend(u.view({0, 0, 0}, {0, 3, 2})))->data, nullptr);
}

TEST(Lend, TakesInterleavedComponentsAndCopiesOthers) {
  using Triple = Vec<int, 3>;
  const std::vector<Triple> values{{0, 1, 2}, {3, 4, 5}};
  const Array<Triple> together(device(), values),
      apart(device(), values, {}, Storage::by_component);
  EXPECT_EQ(numbers_in(*held(dlpack::lend(together))), counting(6));
  EXPECT_THAT(numbers_in(*held(dlpack::lend(together.component(1)))), ElementsAre(1, 4));
  EXPECT_TRUE(throws_with([&] { dlpack::lend(apart); }, "component(k)", "copy_to_host"));
  EXPECT_EQ(numbers_in(*held(dlpack::copy_to_host(apart))), counting(6));

  const Array<int> blocked(device(), counting(40), {}, Layout::blocked(16));
  EXPECT_TRUE(throws_with([&] { dlpack::lend(blocked); }, "blocked"));
  EXPECT_EQ(numbers_in(*held(dlpack::copy_to_host(blocked))), counting(40));
}

TEST(Lend, ThrowsAFailureOfTheWorkBefore) {
  Array<int> u(device(), counting(4));
  for_each(4, [&](const Index& i) { u[u[i] + 4] = 1; });
  EXPECT_TRUE(throws_with([&] { dlpack::lend(u); }, "out of range"));
}

TEST(Lend, ShowsTheGradientOfAnAdoptedInput) {
  Array<float> u(device(), 4), d_rate(device(), 4),
      source(device(), std::vector<float>{1, 2, 3, 4});
  const auto rate = dlpack::adopt<float, 1>(device(), dlpack::lend(source));
  const auto shown = dlpack::adopt<float, 1>(device(), dlpack::lend(d_rate));
  const Program step([&] { u *= rate; });
  u = 1;
  Adjoint(step, [&] { return sum(u); }, {{rate, d_rate}}).run(3);
  EXPECT_THAT(shown.read(), ElementsAre(3, 12, 27, 48));
}

TEST(Lend, OrdersStreamsOnADriverBeforeCuda12Point5) {
  SKIP_UNLESS_ON_CUDA();
  auto& driver = const_cast<detail::cu::Driver&>(detail::cu::driver());
  const auto record = std::exchange(driver.record_context, nullptr);
  const auto await = std::exchange(driver.context_await, nullptr);
  Array<int> u(device(), 1 << 20);
  const auto tensor = held(dlpack::lend(u));
  Program([&] { u += 1; }).run(2000);
  EXPECT_EQ(numbers_in(*tensor), Ints(1 << 20, 2000));
  driver.record_context = record;
  driver.context_await = await;
}

}  // namespace
}  // namespace heddle::test
#else
TEST(DLPack, IsInstalled) { GTEST_SKIP() << "there is no dlpack/dlpack.h"; }
#endif
