// The bridge to Heddle's own interface, and errors.
#include <acl/DataTypes/aclLocalArray.h>
#include <acl/DataTypes/aclSubvector.h>
#include <acl/DataTypes/aclVariable.h>
#include <acl/Kernels/aclKernelMerger.h>
#include <acl/Operators/aclOperatorGeneric.h>
#include <acl/aclHeddle.h>
#include <acl/aclMath/aclReductionAlgGenerator.h>

#include <cstdlib>
#include <heddle/heddle.hpp>
#include <numeric>

#include "acl/evaluate.hpp"
#include "runtime/device/introspection.hpp"
#include "support/device.hpp"
#include "support/errors.hpp"

namespace acl_test {
namespace {

using namespace acl;
using namespace acl::elementOperators;
using heddle::test::throws_with;

const Kernel made_before_main;

TEST(Bridge, BothSidesShareOneBuffer) {
  const heddle::Device device = toHeddle(hardware.defaultQueue);
  EXPECT_EQ(device, heddle::test::opencl_device());
  EXPECT_EQ(fromHeddle(device), hardware.defaultQueue);
  heddle::Array<float> u(device, Floats{1, 2, 3}), v(device, 3);
  const Element a = fromHeddle(u), b = array_of<float>({10, 20, 30});
  Kernel kernel;
  kernel.addExpression(a += b);
  kernel.setup();
  kernel.compute();
  EXPECT_EQ(u.read(), (Floats{11, 22, 33}));

  heddle::Array<float> w = toHeddle<float>(b);
  w = w + u;
  swap(u, v);
  kernel.compute();
  EXPECT_EQ(u.read(), (Floats{21, 42, 63}));
  EXPECT_TRUE(throws_with([&] { toHeddle<double>(b); }, "float", "double"));
  const auto tail = fromHeddle(u.view({1}, {3}));
  EXPECT_EQ(read<float>(tail), (Floats{42, 63}));
  EXPECT_TRUE(throws_with([&] { tail->getBuffer(); }, "view"));
}

TEST(Bridge, TwoHandlesToOneArraySeeEachOther) {
  heddle::Array<int> u(heddle::test::opencl_device(), Ints{1, 2});
  const Element a = fromHeddle(u), same = fromHeddle(u), out = array_of<int>({0, 0});
  run({a += number(10), operatorAssignment(out, same)});
  EXPECT_EQ(read<int>(out), (Ints{11, 12}));
}

TEST(Bridge, TwoHandlesToOneArrayReadItAsItWas) {
  constexpr int size = 1 << 12;
  Ints values(size);
  std::iota(values.begin(), values.end(), 0);
  const Element a = array_of(values), same = fromHeddle(toHeddle<int>(a));
  run({operatorAssignment(a, excerpt(same, number(size - 1) - generateVEIndex(size)[0]))});
  std::ranges::reverse(values);
  EXPECT_TRUE(read<int>(a) == values);
}

TEST(Bridge, AMappedArrayLosesNeitherSidesWrites) {
  const ElementArrayInt a = array_of<int>({1, 2, 3});
  std::shared_ptr<int> mapped = acl::map<int>(a);
  mapped.get()[0] = 5;
  heddle::Array<int> u = toHeddle<int>(a);
  EXPECT_EQ(u.read(), (Ints{5, 2, 3}));
  u.write({6, 7, 8});
  mapped.get()[2] = -1;
  mapped.reset();
  EXPECT_EQ(u.read(), (Ints{6, 7, -1}));
}

TEST(Bridge, ChangesBuildNothing) {
  const ElementArrayFloat a = array_of<float>({1}), b = array_of<float>({0});
  const auto step = std::make_shared<Variable<float>>(0);
  Kernel kernel;
  kernel.addExpression(operatorAssignment(b, Element(a) + step));
  kernel.setup();
  const auto before = heddle::detail::statistics(toHeddle(a->getQueue()));
  for (const float value : {1.F, 2.F, 3.F}) {
    step->setValue(value);
    kernel.compute();
    swapBuffers(a, b);
  }
  const auto after = heddle::detail::statistics(toHeddle(a->getQueue()));
  EXPECT_EQ(read<float>(a), Floats{7});
  EXPECT_EQ(after.builds + after.disk_hits, before.builds + before.disk_hits);
  EXPECT_EQ(after.launches, before.launches + 3);
}

TEST(Bridge, AnOfflineDevicePrintsKernels) {
  const Element a = std::make_shared<Array<float>>(1 << 20, fromHeddle(heddle::Device::offline()));
  Kernel kernel(made_before_main.getConfiguration());
  kernel.addExpression(a *= a);
  kernel.setup();
  EXPECT_NE(kernel.getKernelSource().find("float4"), std::string::npos);
  EXPECT_TRUE(throws_with([&] { a + array_of(Floats(1 << 20)); }, "different devices"));
}

TEST(Bridge, AnArrayOfMoreThan4GiB) {
  constexpr unsigned int size = (1U << 30) + 32;
  if (heddle::test::opencl_device().info().max_allocation_bytes < 4 * std::int64_t{size})
    GTEST_SKIP() << "the device cannot hold it";
  const Element tail =
      std::make_shared<Subvector<float>>(std::make_shared<Array<float>>(size), 2, size - 2);
  acl::copy(Floats{1, 2}, tail);
  run({tail += tail});
  EXPECT_EQ(read<float>(tail), (Floats{2, 4}));
}

TEST(Errors, SizesAndTypes) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const ElementArrayFloat ten = array_of(Floats(10, 1)), twenty = array_of(Floats(20));
  const Element a = ten, b = twenty, empty = array_of(Floats());
  Kernel kernel;
  kernel.addExpression(a += a);
  EXPECT_TRUE(throws_with([&] { a + b; }, "+", "10", "20"));
  EXPECT_TRUE(throws_with([&] { a + empty; }, "10 and 0"));
  EXPECT_TRUE(throws_with([&] { kernel.addExpression(b += b); }, "10", "20"));
  EXPECT_TRUE(throws_with([&] { acl::copy(Doubles(10), a); }, "float", "double"));
  EXPECT_TRUE(throws_with([&] { acl::copy(Floats(9), a); }, "10", "9"));
  EXPECT_TRUE(throws_with([&] { read<int>(a); }, "float", "int"));
  EXPECT_TRUE(throws_with([&] { read<float>(a + a); }, "Array"));
  EXPECT_TRUE(throws_with([&] { acl::map<double>(ten); }, "float", "double"));
  EXPECT_TRUE(throws_with([&] { swapBuffers(ten, twenty); }, "10", "20"));
  EXPECT_TRUE(throws_with([&] { swapBuffers(*ten, *array_of(Ints(10))); }, "float", "int"));
  EXPECT_TRUE(throws_with([&] { Subvector<float>(ten, 2, 4294967295U); }, "4294967295", "10"));
  EXPECT_TRUE(throws_with([&] { a + Element(); }, "null"));
  EXPECT_TRUE(throws_with([&] { (a + a) += a; }, "array or a variable"));
  EXPECT_TRUE(throws_with([&] { run({a += a % a}); }, "%", "float"));
  EXPECT_TRUE(throws_with([&] { run({a += excerpt(b, a)}); }, "integer"));
  EXPECT_TRUE(throws_with([&] { run({a += number(1) / number(0)}); }, "constant 0"));
  EXPECT_TRUE(throws_with([&] { run({a += barrier()}); }, "no value"));
  EXPECT_TRUE(throws_with([&] { run({generateShiftedElement(a, 1) += a}); }, "1 to 10", "has 10"));
  EXPECT_TRUE(throws_with([&] { run({ifElse(a, {b += b}, {})}); }, "size 20", "size 10"));
  EXPECT_TRUE(throws_with([&] { hidden({1, 2}) + hidden({1}); }, "+", "2 and 1"));
  EXPECT_TRUE(throws_with([&] { subVE(hidden({1, 2}), 1, 2); }, "2 components"));
  EXPECT_TRUE(throws_with([&] { generateMEUnit(2) * generateMEUnit(3); }, "2 x 2", "3 x 3"));
  EXPECT_TRUE(throws_with([&] { generateMEUnit(2).getElement(0, 2); }, "(0, 2)"));
  EXPECT_TRUE(throws_with([&] { det(generateMEUnit(7)); }, "6 x 6", "7 x 7"));
  EXPECT_EQ(read<float>(a), Floats(10, 1));
}

TEST(Errors, Kernels) {
  const Element a = array_of<float>({1}), huge = std::make_shared<LocalArray<float>>(1 << 26);
  const KernelConfiguration local(false, false, true);
  EXPECT_TRUE(throws_with([&] { Kernel().compute(); }, "no size", "heddle_test.cpp:"));
  EXPECT_TRUE(throws_with([&] { KernelMerger().compute(); }, "addKernel()"));
  EXPECT_TRUE(throws_with([&] { generateSumAlg<float>(generateVEPrivateVariable<float>(1)); },
                          "belongs to a kernel"));
  EXPECT_TRUE(throws_with([&] { Kernel().setup(); }, "no size"));
  EXPECT_TRUE(throws_with([&] { run({a += a}, local); }, "setGroupsNumber"));
  EXPECT_TRUE(throws_with([&] { run({a += generateVEGroupID()[0]}); }, "local"));
  EXPECT_TRUE(
      throws_with([&] { run({excerpt(huge, number(0)) += a}, local, 1); }, "268435456 bytes"));
  EXPECT_TRUE(throws_with([&] { hardware.setDefaultQueue("none", "such"); }, "such", "Platform: "));
  KernelConfiguration odd;
  odd.extensions.emplace_back("a : enable\n#error");
  EXPECT_TRUE(throws_with([&] { run({a += a}, odd); }, "not the name of an extension"));
}

TEST(Errors, Text) {
  const Element a = array_of<float>({1});
  const auto parsed = [&](const std::string& text) {
    return [=] { run({a += parse({{a, "a"}}, text)}); };
  };
  EXPECT_TRUE(throws_with(parsed("a + "), "an operand", "character 5"));
  EXPECT_TRUE(throws_with(parsed("a + b"), "no element is called b"));
  EXPECT_TRUE(throws_with(parsed("frob(a)"), "frob"));
  EXPECT_TRUE(throws_with(parsed("99999999999999999999"), "number"));
  EXPECT_TRUE(throws_with(parsed("(float2)(a, 4.f)"), "float2", "one number"));
  EXPECT_TRUE(throws_with(parsed("((float4)(a, a)).x"), "float4", "2 numbers"));
  EXPECT_TRUE(throws_with(parsed("((float2)(a)).z"), "float2 has no .z"));
  EXPECT_TRUE(throws_with(parsed("dot((float2)(a), (float3)(a))"), "float2", "float3"));
  EXPECT_TRUE(throws_with(parsed("dot((float2)(a), (int2)(1))"), "float2", "int2"));
  EXPECT_TRUE(throws_with(parsed("length((float2)(a++))"), "cannot assign"));
  EXPECT_TRUE(throws_with(parsed("convert_int2(a).x"), "2 lanes, not 1"));
  EXPECT_TRUE(throws_with(parsed("convert_int_rte_sat(a)"), "convert_int_rte_sat"));
  EXPECT_TRUE(throws_with(parsed("as_long(a)"), "64 bits", "float"));
  EXPECT_TRUE(throws_with(parsed("fract(a, a)"), "\"&\" is expected"));
  EXPECT_TRUE(throws_with(parsed("a /* b"), "comment"));
  EXPECT_TRUE(throws_with(parsed(std::string(100000, '(')), "256 deep"));
  EXPECT_TRUE(throws_with(
      [&] {
        run({a += a, std::make_shared<OperatorGeneric>("unheard_of = 1")});
      },
      "unheard_of", "__kernel"));
}

TEST(NoDriver, NothingOpensBeforeItIsUsed) {
  if (std::getenv("OCLGRIND_DATA_RACES") != nullptr) GTEST_SKIP() << "Oclgrind is always there";
  // The child starts this program afresh, with a loader that finds no driver.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto without_driver = [] {
    setenv("OCL_ICD_VENDORS", testing::TempDir().append("no-such-folder/").c_str(), 1);
    unsetenv("OCL_ICD_FILENAMES");
    const bool prints = LocalArray<float>(4).getAddressSpaceQualifier() == "__local";
    const bool says_why = throws_with([] { Array<float>(4); }, "install");
    std::exit(prints && says_why && hardware.queues.empty() ? 0 : 1);
  };
  EXPECT_EXIT(without_driver(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace acl_test
