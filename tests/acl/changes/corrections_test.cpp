// Where ASL's own library gives a wrong value, or fails.
#include <acl/DataTypes/aclLocalArray.h>
#include <acl/DataTypes/aclPrivateArray.h>
#include <acl/DataTypes/aclSubvector.h>
#include <acl/DataTypes/aclVariable.h>
#include <acl/Kernels/aclKernelMerger.h>
#include <acl/Operators/aclOperatorGeneric.h>
#include <acl/aclMath/aclComplexNumOfElements.h>
#include <acl/aclMath/aclQuaternionOfElements.h>
#include <acl/aclMath/aclReductionAlgGenerator.h>

#include <limits>
#include <locale>
#include <numeric>
#include <thread>

#include "acl/evaluate.hpp"

namespace acl_test {
namespace {

using namespace acl;
using namespace acl::elementOperators;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();

template <class T>
std::vector<T> counting(std::size_t size, T first = 0) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

KernelConfiguration at_width(unsigned int width, bool unaligned = false, bool local = false) {
  KernelConfiguration configuration(false, unaligned, local);
  configuration.vectorWidth = width;
  return configuration;
}

Element index() { return generateVEIndex()[0]; }

struct DecimalComma : std::numpunct<char> {
  char do_decimal_point() const override { return ','; }
};

TEST(Corrections, NumbersKeepTheirTypeAndBits) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const std::locale before = std::locale::global(std::locale(std::locale(), new DecimalComma));
  const Element x = array_of<double>({3}), k = array_of<int>({3});
  Table table;
  ROW(number(12) / (number(2) * number(3)), 2);
  ROW(-(-number(2.0)), 2);
  ROW(number(10000.0) / number(30000.0), 1.0 / 3);
  ROW(array_of<cl_uint>({3}) - number<cl_long>(5), -2);
  ROW(number(0.1F) * array_of<float>({3}), 0.1F * 3);
  ROW(number(2) * number(1.5), 3);
  ROW(number(-infinity), -infinity);
  ROW(number(0) * number(not_a_number), not_a_number);
  ROW(isnan(nan(TYPE_FLOAT)) + isnan(nan(TYPE_DOUBLE)), 2);
  ROW(sqrt(k * k) + select(k, x / number(2), x), 4.5);
  ROW(parse({{x, "a"}, {k, "ab"}}, "a + ab / 2") * x, 12);
  ROW(parse({{k, "k"}}, "k + k + 1") / number(2), 3);
  ROW(parse({{k, "k"}}, "(float)k / 0x2 + 1.5e1f - 010 + (k << 1 | 1) + convert_int(2.9) + !k"),
      17.5);
  ROW(parse({{x, "x"}}, "clamp(x, 0., 2.) + mix(0., 8., .25) + step(1., x) + native_sqrt(x * x)"),
      8);
  table.check(0);
  EXPECT_EQ((number(1.5F) * number(-2.0))->str(), "(1.5f * (-2.0))");
  std::locale::global(before);
}

TEST(Corrections, VectorsAndMatrices) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const VectorOfElements a = hidden({1, 2}), b = hidden({1, 3});
  const VectorOfElementsData data = generateVEData<double>(1, 2);
  initData(data, b);
  const MatrixOfElements m = generateME(hidden({2, 1, 0}), hidden({-1, 3, 1}), hidden({4, 0, 5}));
  MatrixOfElements small = generateME(hidden({1, 2}), hidden({3, 4}));
  VectorOfElements part;
  acl::copy(cat(a, b), part, 1, 2);
  ComplexNumOfElements y, z;
  acl::copy(a, y.getInternalVector());
  acl::copy(y, z);
  QuaternionOfElements p, q;
  p.setWElement(number(5));
  acl::copy(p, q);
  Table table;
  ROW(cat(a == b, a != b, data == data), {0, 1, 1});
  ROW(cat(data + a, data * data), {2, 5, 10});
  ROW(cat(maxElement(b), sumOfElements(subVE(b, 1)), part), {3, 3, 2, 1});
  ROW(cat(z.getInternalVector(), q.getW()), {1, 2, 5});
  ROW(getOffDiagonalUp(m), {1, 0, 1});
  ROW(transpose(small), {1, 3, 2, 4});
  ROW(det(generateMEDiagonal(cat(a, b))), {6});
  ROW(hidden({12}) / (hidden({2}) * hidden({3})), {2});
  table.first(gcMatrixInversion(small, small));
  ROW(small, {-2, 1, 1.5, -0.5});
  const VectorOfElements solution = generateVEPrivateVariable<double>(2);
  table.first(gcSolveSystemCG(generateMEUnit(2), b, solution));
  ROW(solution, {1, 3});
  table.check();
  EXPECT_TRUE(isConstant(number(1)) && !isConstant(a[0]) &&
              isSingleValue(std::make_shared<Variable<int>>(1)));
  const CommandQueue queue = hardware.defaultQueue;
  EXPECT_EQ(
      extensionAvailable(queue, CL_KHR_GL_SHARING),
      getDevice(queue).getInfo<CL_DEVICE_EXTENSIONS>().find("gl_sharing") != std::string::npos);
  EXPECT_TRUE(data.checkSizesCompatibility(1));
  EXPECT_FALSE(compatibleSizes(1U << 16, 1U << 17));
}

TEST(Corrections, ControlFlow) {
  const Element a = array_of<int>({0, 1, 2}), out = array_of<int>({0, 0, 0}),
                own = std::make_shared<PrivateArray<int>>(Ints{5, 6, 7});
  const Element k = generateVEPrivateVariable<int>(1)[0], calls = array_of<int>({0, 0, 0}),
                far = array_of<int>({1 << 30, 0, 1});
  const auto word = [](const char* text) { return std::make_shared<OperatorGeneric>(text); };
  const Element bound = std::make_shared<Variable<int>>(4);
  run({ifElse(a, {out += number(1)}, {out += number(2)}), ifElse(a, {}, {out += number(10)}),
       a && (calls += number(1)), a || (calls += number(10)),
       out += (far < number(3) && excerpt(a, far)) * number(100), own += a, bound += a,
       forLoop(operatorAssignment(k, number(0)), number(1), parse({{k, "k"}}, "k++"),
               {ifElse(k < number(2), {word("continue")}, {}),
                ifElse(k >= bound, {word("break;")}, {}), calls += own * number(100)})});
  EXPECT_EQ(read<int>(out), (Ints{12, 1, 101}));
  EXPECT_EQ(read<int>(calls), (Ints{1010, 2101, 3601}));
}

TEST(Corrections, WidthNeverChangesTheResult) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  constexpr int size = 37;
  for (const auto& configuration : {at_width(16), at_width(4, true)}) {
    for (const bool has_branch : {false, true}) {
      const Element a = array_of(counting<float>(size + 1)), out = array_of(Doubles(size, 0));
      const Element here = generateSubElement(a, size, 0), next = generateShiftedElement(here, 1);
      const Element sum = out +=
          (here > number(2) && out < number(1.0)) + index() * number(10) + next * number(0.5F);
      const std::string source =
          run({has_branch ? ifElse(here >= number(0), {sum}, {}) : sum}, configuration);
      Doubles right(size);
      for (int i = 0; i < size; ++i) right[i] = (i > 2 ? 1 : 0) + 10 * i + 0.5 * (i + 1);
      EXPECT_EQ(read<double>(out), right);
      EXPECT_NE(source.find(configuration.unaligned ? "vstore4" : "double16"), std::string::npos)
          << source;
    }
  }
}

TEST(Corrections, ASubvectorEndsWhereItSays) {
  const auto a = std::make_shared<Array<float>>(40, Floats(40, 2).data());
  const Element part = std::make_shared<Subvector<float>>(a, 17, 1);
  EXPECT_EQ(part->getTypeID(), TYPE_FLOAT);
  initData(part, number(1), at_width(16));
  Floats right(40, 2);
  std::fill_n(right.begin() + 1, 17, 1);
  EXPECT_EQ(read<float>(a), right);
}

TEST(Corrections, LocalArraysTakeTheMemoryThatTheyNeed) {
  const Element tile = std::make_shared<LocalArray<float>>(10), out = array_of(Floats(20, 0));
  EXPECT_EQ(tile->getLocalDeclaration(at_width(4)), "__local float4 " + tile->getName() + "[3]");
  const Element item = generateVEIndex(10)[0], place = generateVEGroupID()[0] * number(10) + item;
  const Statements turn{operatorAssignment(tile, place), barrier(),
                        operatorAssignment(excerpt(out, place), excerpt(tile, number(9) - item))};
  for (const bool unaligned : {false, true}) {
    const std::string source = run(turn, at_width(4, unaligned, true), 2);
    EXPECT_EQ(read<float>(out),
              (Floats{9, 8, 7, 6, 5, 4, 3, 2, 1, 0, 19, 18, 17, 16, 15, 14, 13, 12, 11, 10}));
    EXPECT_NE(source.find(unaligned ? "[12]" : "[3]"), std::string::npos) << source;
  }
}

TEST(Corrections, AnArrayThatIsAssignedIsReadAsItWas) {
  constexpr int size = 1 << 20;
  int step = -1;
  const Element a = array_of(counting<int>(size));
  const Element inner = generateSubElement(a, size - 2, 1);
  Ints right = counting<int>(size);
  const auto expect = [&](const Element& statement, int first, int count, auto source) {
    run({statement}, KERNEL_SIMD);
    const Ints old = right;
    for (int i = first; i < first + count; ++i) right[i] = source(i) < 0 ? 0 : old[source(i)];
    EXPECT_TRUE(read<int>(a) == right) << statement->str();
  };
  const auto left = [](int i) { return i - 1; };
  expect(operatorAssignment(inner, generateShiftedElement(inner, -1)), 1, size - 2, left);
  expect(operatorAssignment(a, generateShiftedElement(a, -1)), 0, size, left);
  expect(operatorAssignment(inner, generateShiftedElement(inner, &step)), 1, size - 2, left);
  expect(operatorAssignment(a, excerpt(a, (index() + number(size / 2)) % number(size))), 0, size,
         [](int i) { return (i + size / 2) % size; });
}

TEST(Corrections, ASubscriptWrapsAsAUintDoes) {
  const Element a = array_of<int>({1, 2, 3}), out = array_of<int>({0, 0, 0});
  const Element far = index() * number(std::numeric_limits<int>::min());
  run({operatorAssignment(
      out, excerpt(a, far + far + index()) +
               excerpt(a, parse({}, "0xffffffffu") * index() + number(2)) * number(10))});
  EXPECT_EQ(read<int>(out), (Ints{31, 22, 13}));
}

TEST(Corrections, AnItemStillSeesItsOwnStores) {
  const Element a = array_of<int>({1, 2, 3}), picks = array_of<int>({0, 2, 2}),
                out = array_of<int>({0, 0, 0});
  run({a += number(10), operatorAssignment(out, excerpt(a, picks))});
  EXPECT_EQ(read<int>(out), (Ints{11, 3, 13}));
}

TEST(Corrections, SharedAndDeepFormulas) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const Element a = array_of(Doubles(64, 1e-9)), out = array_of(Doubles(8, 0));
  const Element here = generateSubElement(a, 8, 0);
  Element shared = here, stencil = here, chain = here;
  double right = 1e-9;
  for (int i = 0; i < 30; ++i) {
    shared = shared * shared + shared;
    right = right * right + right;
    stencil = stencil + generateShiftedElement(stencil, 1);
  }
  for (int i = 0; i < 300; ++i) chain = chain + number(1);
  EXPECT_LT(run({operatorAssignment(out, shared + stencil + chain)}).size(), 200000U);
  EXPECT_NEAR(read<double>(out)[7], right + 1e-9 * (1 << 30) + 300 + 1e-9, 1e-11);

  const Element one = number(1);
  for (int i = 0; i < 1000000; ++i) chain = chain + one;
  chain.reset();
  EXPECT_EQ(one.use_count(), 1);
}

TEST(Corrections, EmptyArraysDoNothing) {
  const Element empty = std::make_shared<Array<float>>(0);
  EXPECT_EQ(run({operatorAssignment(empty, generateShiftedElement(empty, 1))}), "");
  EXPECT_TRUE(read<float>(empty).empty());
}

TEST(Corrections, AtomicsOfEveryType) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const VectorOfElements totals =
      vector_of({array_of<float>({0}), array_of<double>({0}), array_of<cl_long>({0})});
  Statements adds;
  for (const Element& total : excerpt(totals, generateVEIndex(100) * 0))
    adds.push_back(atomic_add(total, number(2)));
  run(adds);
  EXPECT_EQ(read<float>(totals[0])[0] + read<double>(totals[1])[0] +
                static_cast<double>(read<cl_long>(totals[2])[0]),
            600);
}

TEST(Corrections, Reductions) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const auto reduce = [](const auto& reduction) {
    reduction->generateAlg();
    reduction->compute();
    return reduction->res.v()[0];
  };
  EXPECT_EQ(reduce(generateMinAlg<float>(hidden<float>({5}))), 5);
  EXPECT_TRUE(std::isnan(
      reduce(generateMaxAlg<double>(vector_of({array_of<double>({1, not_a_number, 3})})))));
  const VectorOfElements tenths = vector_of({array_of(Floats(1 << 22, 0.1F))});
  EXPECT_NEAR(reduce(generateSumAlg<float>(2 * tenths)), 0.2 * (1 << 22), 1);
  EXPECT_EQ(reduce(generateSumAlg<float>(vector_of({array_of<double>({1e9 + 1, -1e9})}))), 1);
  EXPECT_EQ(reduce(generateSumAlg<cl_long>(generateVEIndex(100000))), 4999950000);
  EXPECT_EQ(reduce(generateProductAlg<float>(generateVEData<float>(0))), 1);
}

TEST(Corrections, MergersAndReductionsAreBuiltOnFirstUse) {
  const Element a = array_of<float>({1, 2}), b = array_of<float>({0, 0, 0});
  std::vector<SPKernel> kernels;
  createKernels(kernels, 2);
  kernels[0]->addExpression(a += a);
  kernels[1]->addExpression(b += parse({}, "10 * get_global_size(0) + get_global_id(0)"));
  KernelMerger merger;
  for (const SPKernel& kernel : kernels) merger.addKernel(kernel);
  merger.compute();
  EXPECT_EQ(read<float>(b), (Floats{52, 53, 54}));
  const auto sum = generateSumAlg<float>(vector_of({a}));
  sum->compute();
  EXPECT_EQ(sum->res.v()[0], 6);
}

TEST(Corrections, MappedMemoryStaysFresh) {
  const ElementArrayInt a = array_of<int>({1, 2}), b = array_of<int>({7, 8});
  const std::shared_ptr<int> values = acl::map<int>(a);
  values.get()[0] = 5;
  run({Element(a) *= number(2)});
  EXPECT_EQ(values.get()[0], 10);
  values.get()[1] = -1;
  swapBuffers(a, b);
  EXPECT_EQ(read<int>(b), (Ints{10, -1}));
  acl::copy(*a, *b);
  EXPECT_EQ(values.get()[1], 8);
}

TEST(Corrections, ThreadsShareAFormula) {
  const Element formula = array_of(counting<int>(1000)) * number(3);
  const auto work = [&](int added) {
    const Element out = std::make_shared<Array<int>>(1000);
    run({operatorAssignment(out, formula + std::make_shared<Variable<int>>(added))});
    EXPECT_EQ(read<int>(out)[999], 2997 + added);
  };
  const std::jthread other(work, 1);
  work(2);
}

TEST(Corrections, ShiftsOfVectors) {
  const VectorOfElements a = vector_of({array_of<int>({1, 2, 3})}),
                         out = generateVEData(3, TYPE_INT);
  run(out = generateVEShftedElements(a, 1) + 10 * generateVEShftedElements(a, Ints{-1}));
  EXPECT_EQ(read<int>(out[0]), (Ints{2, 13, 20}));
}

}  // namespace
}  // namespace acl_test
