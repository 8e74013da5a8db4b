// Pointers from `map`, to a small array and to one that a CPU shares with the host.
#include <acl/DataTypes/aclSubvector.h>
#include <acl/aclHeddle.h>

#include <heddle/heddle.hpp>
#include <heddle/opencl.hpp>

#include "acl/evaluate.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"

namespace acl_test {
namespace {

using namespace acl;
using namespace acl::elementOperators;
using heddle::test::throws_with;

class Mapping : public testing::TestWithParam<unsigned int> {
 protected:
  static ElementArrayInt filled(int value) { return array_of(Ints(GetParam(), value)); }
};
INSTANTIATE_TEST_SUITE_P(Sizes, Mapping, testing::Values(8, 1 << 16));

TEST_P(Mapping, ShowsAKernelThatNeedsASecondBuffer) {
  const ElementArrayInt a = filled(1);
  const std::shared_ptr<int> values = acl::map<int>(a);
  const Element inner = generateSubElement(a, GetParam() - 1, 1);
  values.get()[0] = 5;
  for (int step = 0; step < 2; ++step) run({inner += generateShiftedElement(inner, -1)});
  EXPECT_EQ(Ints(values.get(), values.get() + 4), (Ints{5, 11, 8, 4}));
  EXPECT_EQ(acl::map<int>(std::make_shared<Subvector<int>>(a, 2, 3)).get(), values.get() + 3);
}

TEST_P(Mapping, GoesWithItsValuesInASwap) {
  const ElementArrayInt a = filled(1), b = filled(2), c = filled(3);
  std::shared_ptr<int> ones = acl::map<int>(a), twos = acl::map<int>(b);
  swapBuffers(a, b);
  swapBuffers(b, c);
  ones.get()[0] = 10;
  twos.get()[0] = 20;
  EXPECT_EQ(acl::map<int>(c), ones);
  ones.reset();
  twos.reset();
  EXPECT_EQ((Ints{read<int>(a)[0], read<int>(b)[0], read<int>(c)[0], read<int>(c)[1]}),
            (Ints{20, 3, 10, 1}));
}

TEST_P(Mapping, IsOneArrayWithHeddlesSide) {
  const ElementArrayInt a = filled(1);
  heddle::Array<int> u = toHeddle<int>(a), v = u.clone();
  const std::shared_ptr<int> values = acl::map<int>(a);
  values.get()[1] = 5;
  u = u * 2;
  EXPECT_EQ(values.get()[1], 10);
  values.get()[2] = 7;
  swap(u, v);
  EXPECT_EQ(v.read()[2], 7);
  EXPECT_EQ(values.get()[2], 1);
  EXPECT_EQ(acl::map<int>(fromHeddle(u.view({3}, {5}))).get(), values.get() + 3);
}

TEST_P(Mapping, OutlivesItsArrayAndLeaksNothing) {
  const heddle::Device device = toHeddle(hardware.defaultQueue);
  const ElementArrayInt other = filled(1);
  const std::int64_t before = device.allocated_bytes();
  std::shared_ptr<int> values = acl::map<int>(filled(4));
  EXPECT_EQ(values.get()[GetParam() - 1], 4);
  values.reset();
  EXPECT_LE(device.allocated_bytes(), before);
}

TEST_P(Mapping, LeavesABufferThatWasHandedOutInPlace) {
  const ElementArrayInt a = filled(1), b = filled(2);
  std::shared_ptr<int> values = acl::map<int>(a);
  const cl::Buffer buffer = a->getBuffer();
  EXPECT_TRUE(throws_with([&] { swapBuffers(a, b); }, "drop the pointer"));
  values.reset();
  swapBuffers(a, b);
  int first = 0;
  a->getQueue()->enqueueReadBuffer(buffer, CL_TRUE, 0, sizeof first, &first);
  EXPECT_EQ(first, 2);
}

TEST(LargeMapping, IsTheArraysOwnMemoryOnACpu) {
  if (heddle::test::opencl_device().info().kind != heddle::DeviceKind::cpu)
    GTEST_SKIP() << "no CPU";
  const auto a = std::make_shared<Array<float>>(1 << 24),
             b = std::make_shared<Array<float>>(1 << 24);
  void* memory = acl::map<float>(a).get();
  swapBuffers(a, b);  // which must still move no values
  EXPECT_EQ(b->getBuffer().getInfo<CL_MEM_HOST_PTR>(), memory);
  EXPECT_EQ(acl::map<float>(b).get(), memory);
}

TEST(MappingWithGaps, IsRefused) {
  const heddle::Field<int, 2> u(heddle::test::opencl_device(), {4, 4});
  EXPECT_TRUE(throws_with([&] { acl::map<int>(fromHeddle(u.slice(0, 1))); }, "gaps", "copy()"));
}

}  // namespace
}  // namespace acl_test
