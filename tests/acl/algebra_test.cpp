// Vectors and matrices of elements, and their generators.
#include <acl/aclMath/aclBarycentric.h>
#include <acl/aclMath/aclComplexNumOfElements.h>
#include <acl/aclMath/aclMathAlg.h>
#include <acl/aclMath/aclQuaternionOfElements.h>
#include <utilities/aslUValue.h>

#include "acl/evaluate.hpp"

namespace acl_test {
namespace {

using namespace acl;

TEST(Algebra, VectorArithmetic) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const VectorOfElements a = hidden({1, -2, 3}), b = hidden({4, 5, -6}), s = hidden({2}),
                         n = hidden<int>({7, -9});
  Table table;
  ROW(-a + b - a, {2, 9, -12});
  ROW(a * b, {-24});
  ROW(s * a + b * s, {10, 6, -6});
  ROW(a / s, {0.5, -1, 1.5});
  ROW(n % 4, {3, -1});
  ROW(1. + 2. * s - 3. / s + (s - 1) * 4 + s / 4. + (9 - s) + (s + 1), {18});
  ROW(a * asl::makeAVec(1., 10., 100.), {281});
  ROW(asl::makeAVec(1., 1., 1.) - a, {0, 3, -2});
  ROW(l2(a), {14});
  ROW(productOfElements(a, b), {4, -10, -18});
  ROW(divisionOfElements(b, a), {4, -2.5, -2});
  ROW(crossProduct(a, b), {-3, 18, 13});
  ROW(crossProduct(subVE(a, 0, 1), subVE(b, 0, 1)), {13});
  ROW(cat(sumOfElements(a), productOfElements(a), minElement(b)), {2, -6, -6});
  ROW(cat(maxElement(a), minAbsElement(b)), {3, 4});
  ROW(catN(subVE(a, std::vector<unsigned int>{2, 0}), 2), {3, 1, 3, 1});
  const VectorOfElements parts[] = {s, subVE(a, 1)};
  ROW(cat(parts, 2), {2, -2});
  table.check();
}

TEST(Algebra, VectorFunctionsAndConditions) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const VectorOfElements a = hidden({1, -2, 3}), b = hidden({4, 5, -6}), s = hidden({2.5}),
                         n = hidden<int>({7, 0}), m = hidden<int>({-3, 1}),
                         four = hidden<float>({4});
  Table table;
  ROW(cat(a > b, a < fabs(b), cat(a >= a, a <= b)), {0, 1, 1, 0});
  ROW(cat(a == a, a != b), {1, 1});
  ROW((s > 2) + (2 < s) + (s >= 3) + (s <= 2.5) + (s == 2.5) + (3 != s), {5});
  ROW(cat(n && m, n || m, !n), {1, 0, 1, 1, 0, 1});
  ROW(cat(andOfElements(n), orOfElements(n)), {0, 1});
  ROW(select(m, n, n > m), {-3, 1});
  ROW(select(m, n, n), {7, 1});
  ROW(select(a, b, s > 0, TYPE_DOUBLE), {4, 5, -6});
  ROW(select(m, n, TYPE_FLOAT), {-3, 0});
  ROW(acl::min(a, b) + acl::max(a, b), {5, 3, -3});
  ROW(cat(acl::min(s, four, TYPE_INT), acl::max(s, four, TYPE_DOUBLE)), {2, 4});
  ROW(minAbs(a, b), {1, -2, 3});
  ROW(copysign(a, b) + sign(a), {2, 1, -2});
  ROW(copysign(n, m, TYPE_DOUBLE), {-7, 0});
  ROW(cat(mad(s, s, s), mad(s, four, s, TYPE_DOUBLE)), {8.75, 12.5});
  ROW(cat(exp(s), sqrt(s), log10(s)), {std::exp(2.5), std::sqrt(2.5), std::log10(2.5)});
  ROW(floor(cat(log(four), rsqrt(four)) * 101.), {140, 50});
  ROW(cat(powI(s, 2), convert(TYPE_INT, s)), {6.25, 2});
  ROW(cat(acl::abs(m), abs_diff(n, m)), {3, 1, 10, 1});
  ROW(cat(differentSign(a), differentSign(fabs(a))), {1, 0});
  table.check();
}

TEST(Algebra, VectorStatements) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const VectorOfElements v = generateVEPrivateVariable<double>(2),
                         length = generateVEPrivateVariable(1, TYPE_DOUBLE), a = hidden({3, 4});
  Table table;
  table.first(cat(v = a, v += a, cat(v *= hidden({5}), v -= a, v /= hidden({3}))));
  ROW(v, {9, 12});
  table.first(gcLength2(v, length));
  ROW(length, {225});
  table.first(gcLength(v, length));
  table.first(cat(length += 5, length -= 2., cat(length *= 2, length /= 4.)));
  ROW(length, {9});
  table.first(gcNormalize(v));
  ROW(v, {0.6, 0.8});

  const VectorOfElements nearest = generateVEPrivateVariable<double>(1);
  const std::vector<asl::AVec<>> directions{asl::makeAVec(1., 0.), asl::makeAVec(0., 2.),
                                            asl::makeAVec(-1., 0.)};
  ExpressionContainer search, with_product;
  findNearestDirectionCode(directions, hidden({-5, 1}), nearest, search);
  table.first(search.expression);
  ROW(nearest, {2});
  findNearestDirectionCode(directions, a, nearest, length, with_product);
  table.first(with_product.expression);
  ROW(cat(nearest, length), {1, 4});
  table.check();
}

TEST(Algebra, Matrices) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  const VectorOfElements x = hidden({1, 2, 3});
  const MatrixOfElements a = generateME(hidden({2, 1, 0}), hidden({-1, 3, 1}), hidden({4, 0, 5}));
  const MatrixOfElements b =
      generateMEConstant(asl::makeAMatr(asl::makeAVec(4., 1.), asl::makeAVec(1., 3.)));
  VectorOfElements second = hidden({3, 4});
  const MatrixOfElements c = generateME(std::vector<VectorOfElements>{hidden({1, 2}), second});
  Table table;
  ROW(b + c - generateMEUnit(2), {4, 3, 4, 6});
  ROW(b * c, {7, 12, 10, 14});
  ROW(generateME(hidden({2})) * c / hidden({4}), {0.5, 1, 1.5, 2});
  ROW(cat(a * x, x * a), {4, 8, 19, 12, 7, 17});
  ROW(elementProduct(subVE(x, 0, 1), x), {1, 2, 3, 2, 4, 6});
  ROW(cat(trace(a), trace(b, c), getDiagonal(a)), {10, 21, 2, 3, 5});
  ROW(cat(det(a), det(c)), {39, -2});
  ROW(solveSystem(a, hidden({4, 8, 19})), {1, 2, 3});
  ROW(generateMatrixCofactors(c), {4, -3, -2, 1});
  ROW(replaceColumn(replaceRow(c, hidden({5, 6}), 0), hidden({7, 8}), 1), {5, 7, 3, 8});
  ROW(generateMEDiagonal(second), {3, 0, 0, 4});
  ROW(generateME(std::vector<VectorOfElements>{x, x}).getVE(1, 2), {3});

  const VectorOfElements solution = generateVEPrivateVariable<double>(2);
  table.first(gcSolveSystem(c, hidden({5, 11}), solution));
  ROW(solution, {1, 2});
  table.first(gcSolveSystemCG(b, hidden({7, -1}), solution));
  ROW(solution, {2, -1});
  MatrixOfElements held = generateMEPrivateVariable(2, 2, TYPE_DOUBLE), edited;
  table.first(gcMatrixInversion(b, held));
  ROW(held, {3. / 11, -1. / 11, -1. / 11, 4. / 11});
  ExpressionContainer assignments;
  assignments << (held = c);
  table.first(assignments.expression);
  edited.resize(2, 2);
  acl::copy(held, edited);
  edited.setRow(0, hidden({8, 9}));
  edited.setColumn(0, hidden({6, 7}));
  edited.setElement(0, 0, held.getElement(0, 1));
  ROW(edited, {2, 9, 7, 4});
  EXPECT_EQ(elementProduct(second, x).getNRows(), 2U);
  EXPECT_EQ(elementProduct(second, x).getNColumns(), 3U);
  table.check();
}

QuaternionOfElements quaternion(const VectorOfElements& parts) {
  QuaternionOfElements q;
  q.setWElement(parts[0]);
  for (unsigned int i = 0; i < 3; ++i) q.setUElement(i, parts[i + 1]);
  return q;
}

VectorOfElements parts_of(const QuaternionOfElements& q) { return cat(q.getW(), q.getU()); }

TEST(Algebra, ComplexNumbersQuaternionsAndSimplices) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  ComplexNumOfElements y, z;
  acl::copy(hidden({1, 2}), y.getInternalVector());
  z.setRe(array_of<double>({3}));
  z.setIm(array_of<double>({-1}));
  QuaternionOfElements p = quaternion(hidden({1, 2, 2, 4})), q = quaternion(hidden({0, 1, -1, 2}));
  Table table;
  ROW((y * z).getInternalVector(), {5, 5});
  ROW((y + z).getRe(), 4);
  ROW((y - z).getIm(), 3);
  ROW(parts_of(p * q), {-8, 9, -1, -2});
  ROW((p + q).getWElement(), 1);
  ROW((p - q).getUElement(1), 3);
  ROW(l2(p), {25});
  ROW(parts_of(normalize(p)), {0.2, 0.4, 0.4, 0.8});

  std::vector<VectorOfElements> corners{hidden({1, 1}), hidden({3, 2}), hidden({1, 5})};
  Barycentric triangle(corners);
  table.first(triangle.initTInv);
  const VectorOfElements values = hidden({5, 12, 17});  // of 2 x + 3 y
  ROW(triangle.getCordinates(hidden({2, 2.5})), {0.5, 0.25});
  ROW(triangle.interpolate(hidden({2, 2.5}), values), {11.5});
  ROW(triangle.gradient(values), {2, 3});
  ROW(cat(triangle.in(hidden({2, 2.5})), triangle.in(hidden({3, 5})), triangle.in(hidden({0, 1}))),
      {1, 0, 0});
  ROW(triangle.t, {2, 1, 0, 4});
  ROW(triangle.tInv, {0.5, 0, -0.125, 0.25});
  table.check();
}

TEST(Algebra, Generators) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  double x = 1, y = 2, z = 3;
  asl::AVec<double> vector = asl::makeAVec(4., 5.);
  const asl::UValue<int> shared(6);
  const asl::UValue<asl::AVec<double>> shared_vector(vector);
  const VectorOfElements row = vector_of({array_of<double>({10, 20, 30})});
  const std::vector<asl::AVec<double>> pairs{asl::makeAVec(1.5, 2.5), asl::makeAVec(3.5, 4.5)};
  const VectorOfElements zero = generateVEConstant(0), one = generateVEConstant(1);
  Table table;
  ROW(cat(generateVEConstant(1), generateVEConstant(2.f, 3.f), generateVEConstant(4., 5., 6.)),
      {1, 2, 3, 4, 5, 6});
  ROW(cat(generateVEConstantN(2, 7), generateVEConstant(Ints{8}), generateVEConstant(vector)),
      {7, 7, 8, 4, 5});
  ROW(generateVEConstant(1U, static_cast<const double*>(&y)), {2});
  ROW(cat(generateVEVariableR(x), generateVEVariableR(y, z), generateVEVariableR(x, y, z)),
      {-1, 2, 3, -1, 2, 3});
  ROW(cat(generateVEVariableR(vector), generateVEVariableSP(shared_vector.p)), {4, 5, 4, 5});
  ROW(cat(generateVEVariableSP(shared.p), generateVEVariableSP(shared.p, shared.p),
          generateVEVariableSP(shared.p, shared.p, shared.p)),
      {6, 6, 6, 6, 6, 6});
  ROW(excerpt(cat(generateVEPrivateArray(Ints{1, 2}), generateVEPrivateArray(pairs)), one),
      {2, 3.5, 4.5});
  ROW(excerpt(cat(generateVEPrivateArray(Doubles{1.5}, TYPE_INT),
                  generateVEPrivateArray(pairs, TYPE_INT)),
              zero),
      {1, 1, 2});
  ROW(cat(generateVESubElements(row, 1, 2), generateVESubElements(row, 1, one)), {30, 20});
  ROW(excerpt(generateVEShiftedElements(row, one), one), {30});
  ROW(excerpt(generateVEOutOfBoundarySafe(row), generateVEConstant(-1)), {30});
  ROW(excerpt(generateVEOutOfBoundarySafe(row, one), generateVEConstant(3)), {1});
  ROW(excerpt(generateVEOutOfBoundarySafe(row, one), generateVEConstant(2)), {30});
  ROW(generateVEIndex() + generateVEIndexExt(1), {0});
  ROW(generateVEPolynom(hidden({2}), generateVEConstant(3., 0., 1.)), {13});
  ROW(generateParsedVE(hidden({3, 4}), {"P", "Q"}, "hypot(P, Q)"), {5});
  x = -1;
  table.check();
}

TEST(Algebra, VectorsOfArrays) {
  SKIP_IF_ACL_LACKS_DOUBLE();
  VectorOfElementsData a(2, 5, 0.F), b = generateVEData(5, TYPE_INT, 1, hardware.defaultQueue),
                                     c(1, 5, 0.0, hardware.defaultQueue);
  EXPECT_EQ(getElementType(cat(a, b), 2), TYPE_INT);
  EXPECT_EQ(getElementType(c), TYPE_DOUBLE);
  EXPECT_EQ(getElementsSize(a), 5U);
  EXPECT_TRUE(compatibleSizes(5, VectorOfElements(a)) &&
              !VectorOfElements(a).checkSizesCompatibility(4));
  EXPECT_EQ(subVE(a, 1, 1)[0], a[1]);
  EXPECT_EQ(clone(a, 1).size(), 1U);
  EXPECT_EQ(getElementsSize(generateVEDataSub(0.F, 2, 5, 1, hardware.defaultQueue)), 2U);

  VectorOfElementsData other = clone(a), alias;
  acl::copy(other, alias);
  EXPECT_NE(other[0], a[0]);
  initData(a, generateVEConstant(1.F, 2.F), KERNEL_BASIC);
  run(cat(other = a, assignmentSafe(a, VectorOfElements(a) * 3)));
  swapBuffers(a, other);
  EXPECT_EQ(read<float>(alias[1]), Floats(5, 6));
  EXPECT_EQ(read<float>(a[1]), Floats(5, 2));
  a.resizeElements(7);
  EXPECT_EQ(a[1]->getSize(), 7U);
}

}  // namespace
}  // namespace acl_test
