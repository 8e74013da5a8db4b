// Single elements: operators, statements, and how they describe themselves.
#include <acl/DataTypes/aclGroupID.h>
#include <acl/DataTypes/aclIndex.h>
#include <acl/DataTypes/aclIndexExt.h>
#include <acl/DataTypes/aclLocalArray.h>
#include <acl/DataTypes/aclPrivateArray.h>
#include <acl/DataTypes/aclPrivateVariable.h>
#include <acl/DataTypes/aclVariable.h>
#include <acl/Operators/aclElementAssignmentSafe.h>
#include <acl/Operators/aclElementConvert.h>
#include <acl/Operators/aclElementCos.h>
#include <acl/Operators/aclElementDivision.h>
#include <acl/Operators/aclElementExcerpt.h>
#include <acl/Operators/aclElementFor.h>
#include <acl/Operators/aclElementGenericBinary.h>
#include <acl/Operators/aclElementGenericUnary.h>
#include <acl/Operators/aclElementIfElse.h>
#include <acl/Operators/aclElementMad.h>
#include <acl/Operators/aclElementParser.h>
#include <acl/Operators/aclElementProduct.h>
#include <acl/Operators/aclElementSelect.h>
#include <acl/Operators/aclElementSin.h>
#include <acl/Operators/aclElementSqrt.h>
#include <acl/Operators/aclElementSubtraction.h>
#include <acl/Operators/aclElementSum.h>
#include <acl/Operators/aclElementSyncCopy.h>
#include <acl/Operators/aclGenericAtomicFunction.h>
#include <acl/Operators/aclOperatorGeneric.h>

#include "acl/evaluate.hpp"

namespace acl_test {
namespace {

using namespace acl;
using namespace acl::elementOperators;

static_assert(std::is_base_of_v<OperatorUnary, ElementSin> &&
              std::is_base_of_v<OperatorBinary, ElementSum> &&
              std::is_base_of_v<OperatorTernary, ElementMad>);

template <class Class, class... Arguments>
Element make(Arguments... arguments) {
  return std::make_shared<Class>(arguments...);
}

TEST(Elements, OperatorsFollowC) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const Element x = array_of<double>({2.5}), y = array_of<double>({-4}), i = array_of<int>({7}),
                j = array_of<int>({-2}), u = array_of<cl_uint>({3}),
                big = array_of<cl_long>({1L << 40});
  Table table;
  ROW(-x + y * x - x / y, -11.875);
  ROW(i / j, -3);
  ROW(i % j, 1);
  ROW(i / x, 2.8);
  ROW(u + j * i, 4294967285.0);
  ROW(j < u, 0);
  ROW(big + j, 1099511627774.0);
  ROW((x > y) + (x >= x) + (x < y) + (y <= x), 3);
  ROW(isEqual(i, j) - isNotEqual(i, j), -1);
  ROW((i && j) + (i && !j) + (!i || j), 2);
  ROW(convert(TYPE_INT, x), 2);
  ROW(convert(TYPE_DOUBLE, i, false) / j, -3.5);
  ROW(select(i, j, i > j), -2);
  ROW(select(i, j, i < j), 7);
  ROW(elementOperators::any(x > y) + all(x > y), 2);
  ROW(elementOperators::min(x, y) - elementOperators::max(i, j), -11);
  ROW(elementOperators::abs(j) - number(3), 4294967295.0);
  ROW(abs_diff(j, i), 9);
  ROW(parse({{x, "P"}, {i, "Q"}}, "(2 * P + Q / 2)"), 8);
  table.check();
}

TEST(Elements, AnUnsignedConstantIsSigned) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const Element a = array_of<int>({-4}), u = array_of<cl_uint>({3}), n = number(2U),
                large = number(3000000000U), variable = make<Variable<cl_uint>>(2U),
                t = make<PrivateVariable<int>>();
  const VectorOfElements as = vector_of({a});
  Table table;
  ROW(a * n, -8);
  ROW(a / n, -2);
  ROW(a % number(3U), -1);
  ROW(a + n, -2);
  ROW(number(1U) - n, -1);
  ROW(-n, -2);
  ROW((a < n) + (a <= n) + (n > a) + (n >= a), 4);
  ROW(elementOperators::min(a, n) - elementOperators::max(a, n), -6);
  ROW(select(n, a, n), -4);
  ROW(abs_diff(a, n), 6);
  ROW(cat(as * 2U, as / 2U, as < 2U), {-8, -2, 1});
  ROW(as * generateVEConstant(asl::makeAVec(2U, 3U)), {-8, -12});
  ROW(parse({{a, "A"}, {n, "N"}}, "A / N"), -2);
  table.first({operatorAssignment(t, a), t /= n});
  ROW(t, -2);
  ROW(a * large, -12e9);
  ROW(u * large, 9e9);
  ROW(a < large, 1);
  // Every other kind of operand keeps its type.
  ROW(n - u, 4294967295.0);
  ROW(a * variable, 4294967288.0);
  ROW(a / u, 1431655764);
  ROW(a < make<Index>(), 0);
  ROW(a * convert(TYPE_UINT, n), 4294967288.0);
  ROW(parse({{a, "A"}}, "A * 2u"), 4294967288.0);
  table.check();
}

TEST(Elements, Functions) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const Element x = array_of<double>({2.5}), y = array_of<double>({-4}),
                four = array_of<float>({4});
  Table table;
  ROW(sin(x), std::sin(2.5));
  ROW(cos(x), std::cos(2.5));
  ROW(sqrt(x), std::sqrt(2.5));
  ROW(exp(x), std::exp(2.5));
  ROW(log10(x), std::log10(2.5));
  ROW(floor(log(four) * number(1000.0)), 1386);
  ROW(floor(rsqrt(four) * number(101.0)), 50);
  ROW(powI(y, 3), -64);
  ROW(fabs(y) + floor(-x), 1);
  ROW(copysign(x, y) * sign(y), 2.5);
  ROW(mad(x, y, x), -7.5);
  ROW(isnan(x) + isnan(sqrt(y)), 1);
  ROW(make<ElementSum>(make<ElementSin>(x), make<ElementCos>(x)), std::sin(2.5) + std::cos(2.5));
  ROW(make<ElementSubtraction>(make<ElementSqrt>(four), make<ElementProduct>(x, y)), 12);
  ROW(make<ElementDivision>(make<ElementMad>(x, x, y), y), -0.5625);
  ROW(make<ElementSelect>(x, y, make<ElementConvert>(x > y, TYPE_LONG)), -4);
  ROW(make<ElementGenericUnary>(x, "tanh"), std::tanh(2.5));
  ROW(make<ElementGenericUnarySIMD>(x > y, "any"), 1);
  ROW(make<ElementGenericBinary>(number(3), number(4), "<<"), 48);
  ROW(make<ElementGenericBinaryFunction>(y, x, "atan2"), std::atan2(-4, 2.5));
  table.check();
}

TEST(Elements, AreReadAnewByEachStatement) {
  const Element a = array_of<int>({1, 2, 3}), b = array_of<int>({0, 0, 0}),
                t = make<PrivateVariable<int>>();
  const Element twice = a + a;
  run({operatorAssignment(t, twice), a += number(10), operatorAssignmentSafe(b, twice), b -= t,
       b *= a, b /= number(2), make<ElementAssignmentSafe>(a, t)});
  EXPECT_EQ(read<int>(a), (Ints{2, 4, 6}));
  EXPECT_EQ(read<int>(b), (Ints{110, 120, 130}));
}

TEST(Elements, ExcerptsSubstituteTheIndexThroughout) {
  const Element a = array_of<int>({10, 20, 30, 40, 50}), picks = array_of<int>({4, 0}),
                out = array_of<int>({0, 0}), table = make<PrivateArray<int>>(Ints{7, 8, 9, 10, 11});
  int offset = 1;
  run({operatorAssignment(out, make<ElementExcerpt>(a + table + make<Index>(), picks)),
       excerpt(a += make<IndexExt>(), picks + number(0)),
       out += generateSubElement(table, 2, &offset),
       out += generateSubElement(table, 2, 2) + generateSubElement(table, 2, number(3))});
  EXPECT_EQ(read<int>(out), (Ints{65 + 8 + 9 + 10, 17 + 9 + 10 + 11}));
  EXPECT_EQ(read<int>(a), (Ints{10, 20, 30, 40, 54}));
}

TEST(Elements, ShiftsAdd) {
  const Element a = array_of<float>({1, 2, 4, 8, 16}), out = array_of<float>({0, 0, 0});
  const Element inner = generateSubElement(a, 3, 1);
  run({operatorAssignment(
      out, generateShiftedElement(inner, 1) - generateShiftedElement(inner, number(-1)))});
  EXPECT_EQ(read<float>(out), (Floats{3, 6, 12}));
}

TEST(Elements, BranchesAndLoops) {
  const Element n = array_of<int>({0, 3, 4, 9}), sum = array_of<int>({1, 1, 1, 1}),
                k = make<PrivateVariable<int>>();
  const auto parity = std::make_shared<ElementIfElse>(n % number(2));
  parity->addBodyExpressionIf(sum += number(100));
  parity->addBodyExpressionElse(sum += number(200));
  const auto twice =
      std::make_shared<ElementFor>(operatorAssignment(k, number(0)), k < number(2), k += number(1));
  twice->addBodyExpression(sum += number(1000));
  run({ifElse(n > number(5), {returnStatement()}, {}),
       forLoop(operatorAssignment(k, number(0)), k < n, k += number(1), {sum += k}), parity,
       twice});
  EXPECT_EQ(read<int>(sum), (Ints{2201, 2104, 2207, 1}));
}

TEST(Elements, SelectNeverPicksAVariableThatIsNotYetAssigned) {
  const Element a = array_of<int>({1, 2}), unset = make<PrivateVariable<int>>(),
                last = make<PrivateVariable<int>>(), k = make<PrivateVariable<int>>();
  run({operatorAssignment(a, select(a * number(10), unset, a > number(1))),
       forLoop(operatorAssignment(k, number(0)), k < number(2), k += number(1),
               {a += select(number(100), last, k), operatorAssignment(last, number(3))})});
  EXPECT_EQ(read<int>(a), (Ints{113, 123}));
}

TEST(Elements, Atomics) {
  const Element totals = array_of<int>({0, 1000, 0}), items = array_of(Ints(100, 2)),
                old = array_of(Ints(100, 0));
  KernelConfiguration configuration;
  configuration.extensions.emplace_back("cl_khr_global_int32_base_atomics");
  const std::string source = run(
      {atomic_add(excerpt(totals, number(0)), items), atomic_sub(excerpt(totals, number(1)), items),
       make<ElementGenericAtomicFunction>(excerpt(totals, number(2)), items, "atomic_max"),
       operatorAssignment(old, atomic_xchg(items, number(5)))},
      configuration);
  EXPECT_EQ(read<int>(totals), (Ints{200, 800, 2}));
  EXPECT_EQ(read<int>(old), Ints(100, 2));
  EXPECT_EQ(read<int>(items), Ints(100, 5));
  EXPECT_NE(source.find("#pragma OPENCL EXTENSION cl_khr_global_int32_base_atomics : enable"),
            std::string::npos);
}

TEST(Elements, Text) {
  const Element a = array_of<int>({1, 2, 3}), step = make<Variable<int>>(10);
  const auto parser = std::make_shared<ElementParser>();
  parser->addElementNamePair(a, "A");
  parser->addElementNamePair(step, "S");
  parser->setStatement("A = A > 1 ? A * S : -A");
  testing::internal::CaptureStdout();
  run({parser, make<OperatorGeneric>(a->str() + " += " + step->getName() + " + index"),
       ifElse(isEqual(make<Index>(), number(2)), {printfFunction("\"index %d\\n\", " + a->str())},
              {})});
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "index 42\n");
  EXPECT_EQ(read<int>(a), (Ints{9, 31, 42}));
}

TEST(Elements, GroupsShareLocalArrays) {
  const Element in = array_of<float>({1, 2, 3, 4, 5, 6}), out = array_of(Floats(6, 0));
  const Element tile = make<LocalArray<float>>(3U),
                turned = generateElementLocalArray(TYPE_FLOAT, 3);
  const Element start = make<GroupID>() * number(3), zero = number(0), three = number(3);
  run({syncCopy(in, tile, start, zero, three), barrier(),
       operatorAssignment(turned, excerpt(tile, number(2) - make<Index>(3U))),
       barrier("CLK_LOCAL_MEM_FENCE"), make<ElementSyncCopy>(turned, out, zero, start, three)},
      KernelConfiguration(false, false, true), 2);
  EXPECT_EQ(read<float>(out), (Floats{3, 2, 1, 6, 5, 4}));
}

TEST(Elements, DescribeThemselves) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  KernelConfiguration aligned, unaligned(true, true);
  aligned.vectorWidth = unaligned.vectorWidth = 4;
  const Element tile = make<LocalArray<float>>(10U), a = array_of<double>({1, 2}),
                v = make<Variable<int>>(1), own = make<PrivateVariable<cl_uint>>();
  const std::string name = tile->getName();
  EXPECT_EQ(tile->str(unaligned), "vload4(0, &" + name + "[index])");
  EXPECT_EQ(tile->getLocalDeclaration(unaligned), "__local float " + name + "[12]");
  EXPECT_EQ(tile->str(aligned), name + "[" + INDEX + "]");
  EXPECT_EQ(tile->getLocalDeclaration(aligned).find("__local float4 " + name), 0U);
  EXPECT_EQ(tile->getTypeSignature(), "");
  EXPECT_EQ(tile->getAddressSpaceQualifier(), "__local");
  EXPECT_EQ(operatorAssignmentSafe(tile, tile)->str(unaligned),
            "vstore4(" + tile->str(unaligned) + ", 0, &" + name + "[index])");
  EXPECT_EQ(a->getTypeSignature(aligned), "__global double4 *" + a->getName());
  EXPECT_EQ(a->getAddressSpaceQualifier(), "__global");
  EXPECT_EQ(v->getTypeSignature(), "int " + v->getName());
  EXPECT_EQ(own->getLocalDeclaration(aligned), "uint4 " + own->getName());
  EXPECT_EQ(excerpt(a, v)->str(), a->getName() + "[" + v->getName() + "]");
  const Element table = make<PrivateArray<int>>(Ints{1, 2});
  EXPECT_EQ(table->getLocalDeclaration(), "int " + table->getName() + "[2] = {1, 2}");

  const Element sum = v + a * own;
  EXPECT_EQ(sum->getTypeID(), TYPE_INT);
  EXPECT_EQ(sum->getSize(), 2U);
  EXPECT_EQ(sum->getQueue(), a->getQueue());
  EXPECT_TRUE(a->isWritable && !sum->isWritable);
  EXPECT_TRUE(isMemBlock(a) && !isMemBlock(tile));
  EXPECT_TRUE(isDeclarable(tile) && !isArgument(tile) && isArgument(v) && !isDeclarable(sum));
  Statements arguments, locals;
  addElementToKernelSource(v, arguments, locals);
  (a * own)->addToKernelSource(arguments, locals);
  EXPECT_EQ(arguments, (Statements{v, a}));
  EXPECT_EQ(locals, Statements{own});
}

}  // namespace
}  // namespace acl_test
