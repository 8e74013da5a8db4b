// Subscripts and divisions that may fail: those that ASL's programs live with, and real faults.
#include <acl/DataTypes/aclLocalArray.h>
#include <acl/DataTypes/aclPrivateArray.h>
#include <acl/aclHeddle.h>
#include <acl/aclMath/aclReductionAlgGenerator.h>

#include <heddle/heddle.hpp>

#include "acl/evaluate.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"

namespace acl_test {
namespace {

using namespace acl;
using namespace acl::elementOperators;
using heddle::test::throws_with;

TEST(Bounds, AStencilMayReachBeyondTheGhostLayer) {
  for (const KernelConfiguration& configuration : {KERNEL_BASIC, KERNEL_SIMDUA}) {
    const Element a = array_of<int>({1, 2, 4}), out = array_of<int>({0, 0, 0});
    run({operatorAssignment(out, generateShiftedElement(a, -1) + generateShiftedElement(a, 2) +
                                     excerpt(a, number(3)))},
        configuration);
    EXPECT_EQ(read<int>(out), (Ints{4, 1, 2}));
  }
}

TEST(Bounds, AGhostCellMayCopyItsNeighbour) {
  const Element a = array_of<int>({0, 5, 6, 0}), side = array_of<int>({1, 0, 0, -1}),
                b = array_of<int>({0, 7, 8, 0});
  const Element ghosts = array_of<int>({0, 3}), inner = array_of<int>({1, 2});
  run({ifElse(side > number(0), {operatorAssignment(a, generateShiftedElement(a, 1))}, {}),
       ifElse(side < number(0), {operatorAssignment(a, generateShiftedElement(a, -1))}, {})});
  run({operatorAssignment(excerpt(b, ghosts), excerpt(b, inner))});
  EXPECT_EQ(read<int>(a), (Ints{5, 5, 6, 6}));
  EXPECT_EQ(read<int>(b), (Ints{7, 7, 8, 8}));
}

TEST(Bounds, ManyItemsMayRaiseOneFlag) {
  const Element a = array_of<int>({1, 2, 3}), flags = array_of<int>({0, 0});
  run({operatorAssignment(excerpt(flags, number(0)), number(1)),
       ifElse(a > number(1), {operatorAssignment(excerpt(flags, number(1)), number(2))}, {}),
       a += a});
  EXPECT_EQ(read<int>(flags), (Ints{1, 2}));
}

TEST(Bounds, WhatIsThrownAwayIsNoFailure) {
  const Element a = array_of<int>({6, 8}), k = array_of<int>({1, 1 << 30}),
                n = array_of<int>({0, 2}), out = array_of<int>({0, 0});
  run({operatorAssignment(out, select(number(-1), excerpt(a, k), k < number(2)))});
  EXPECT_EQ(read<int>(out), (Ints{8, -1}));
  for (const char* text :
       {"n ? a / n : 0", "(n && a / n > 1) * 4", "4 - 4 * (!n || a % n)", "select(0, a / n, n)"}) {
    run({operatorAssignment(out, parse({{a, "a"}, {n, "n"}}, text))});
    EXPECT_EQ(read<int>(out), (Ints{0, 4})) << text;
  }
}

TEST(Bounds, AStraySubscriptThrows) {
  const Element a = array_of<int>({6, 8}), k = array_of<int>({1, 1 << 30}),
                out = array_of<int>({0, 0});
  int offset = 1;
  Kernel kernel;
  kernel.addExpression(operatorAssignment(excerpt(a, k), number(9)));
  EXPECT_TRUE(throws_with([&] { kernel.compute(); }, "1073741824", "bounds_test.cpp:"));
  EXPECT_EQ(read<int>(a), (Ints{6, 9}));
  EXPECT_TRUE(throws_with([&] { initData(out, generateShiftedElement(a, &offset)); }, "range",
                          "bounds_test.cpp:"));
  EXPECT_TRUE(throws_with([&] { run({atomic_add(excerpt(a, -k), k)}); }, "range"));
  EXPECT_TRUE(throws_with(
      [&] {
        initData(out, excerpt(std::make_shared<PrivateArray<int>>(Ints{1, 2}), k));
      },
      "range"));
  const Element tile = std::make_shared<LocalArray<int>>(2);
  EXPECT_TRUE(throws_with(
      [&] {
        run({syncCopy(a, tile, number(1), number(0), number(2)), operatorAssignment(out, tile)});
      },
      "range"));
  const auto sum = generateSumAlg<float>(vector_of({excerpt(a, k)}));
  EXPECT_TRUE(throws_with([&] { sum->compute(); }, "range", "bounds_test.cpp:"));
}

TEST(Bounds, ARaceThatTheIndicesProveIsRefused) {
  const Element a = array_of<int>({1, 2, 3, 4}), index = generateVEIndex()[0];
  EXPECT_TRUE(throws_with(
      [&] {
        run({ifElse(index > number(0), {operatorAssignment(a, generateShiftedElement(a, -1))},
                    {})});
      },
      "race"));
  heddle::Array<int> u = toHeddle<int>(a);
  const Element head = fromHeddle(u.view({0}, {3})), tail = fromHeddle(u.view({1}, {4})),
                out = array_of<int>({0, 0, 0});
  EXPECT_TRUE(throws_with([&] { run({tail += tail, operatorAssignment(out, head)}); }, "race"));
  EXPECT_EQ(u.read(), (Ints{1, 2, 3, 4}));
}

TEST(Bounds, AFailureLosesNothingThatIsMapped) {
  const ElementArrayInt a = array_of<int>({6, 8});
  const std::shared_ptr<int> values = acl::map<int>(a);
  EXPECT_TRUE(throws_with([&] { run({Element(a) /= array_of<int>({2, 0})}); }, "zero"));
  EXPECT_EQ(values.get()[0], 3);
}

TEST(Bounds, CopyAndMapThrowWhatHeddlesSideHasFound) {
  const ElementArrayInt a = array_of<int>({5, 0});
  heddle::Array<int> u = toHeddle<int>(a);
  const auto stray = [&] { heddle::for_each(1, [&](const heddle::Index& i) { u[u[i]] = 1; }); };
  stray();
  EXPECT_TRUE(throws_with([&] { read<int>(a); }, "range"));
  stray();
  EXPECT_TRUE(throws_with([&] { acl::map<int>(a); }, "range"));
}

}  // namespace
}  // namespace acl_test
