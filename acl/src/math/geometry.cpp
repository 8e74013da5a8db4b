// Complex numbers, quaternions, simplices and directions.
#include <acl/acl.h>
#include <acl/aclGenerators.h>
#include <acl/aclMath/aclBarycentric.h>
#include <acl/aclMath/aclComplexNumOfElements.h>
#include <acl/aclMath/aclMathAlg.h>
#include <acl/aclMath/aclQuaternionOfElements.h>

#include <cmath>
#include <numeric>

#include "fail.hpp"

namespace acl {
namespace {

using detail::fail;

// A vector's `=` builds statements, so these set the elements that a number consists of.
void set(ComplexNumOfElements& number, const VectorOfElements& parts) {
  copy(parts, number.getInternalVector());
}

void set(QuaternionOfElements& number, const VectorOfElements& w, const VectorOfElements& u) {
  copy(w, number.getW());
  copy(u, number.getU());
}

ComplexNumOfElements complex_of(const VectorOfElements& parts) {
  ComplexNumOfElements result;
  set(result, parts);
  return result;
}

QuaternionOfElements quaternion_of(const VectorOfElements& w, const VectorOfElements& u) {
  QuaternionOfElements result;
  set(result, w, u);
  return result;
}

/// The vector to a point from the first corner.
VectorOfElements edge_to(const Barycentric& simplex, const VectorOfElements& point) {
  if (simplex.corners.empty()) fail("a Barycentric needs init() first");
  return point - simplex.corners.front();
}

/// How much each corner's value exceeds the first's.
VectorOfElements rises(const Barycentric& simplex, const VectorOfElements& values) {
  if (values.size() != simplex.corners.size() || values.empty()) {
    fail("a simplex of {} corners was given {} values", simplex.corners.size(), values.size());
  }
  VectorOfElements result;
  for (std::size_t corner = 1; corner < values.size(); ++corner)
    result.push_back(elementOperators::operator-(values[corner], values.front()));
  return result;
}

VectorOfElements unit_vector(std::vector<double> v) {
  const double length = std::sqrt(std::inner_product(v.begin(), v.end(), v.begin(), 0.0));
  for (double& component : v) component /= length;
  return generateVEConstant(v);
}

}  // namespace

void copy(const ComplexNumOfElements& source, ComplexNumOfElements& destination) {
  set(destination, source.getInternalVector());
}

ComplexNumOfElements operator+(const ComplexNumOfElements& a, const ComplexNumOfElements& b) {
  return complex_of(a.getInternalVector() + b.getInternalVector());
}

ComplexNumOfElements operator-(const ComplexNumOfElements& a, const ComplexNumOfElements& b) {
  return complex_of(a.getInternalVector() - b.getInternalVector());
}

ComplexNumOfElements operator*(const ComplexNumOfElements& a, const ComplexNumOfElements& b) {
  const VectorOfElements re = subVE(a.getInternalVector(), 0), im = subVE(a.getInternalVector(), 1);
  return complex_of(generateME(cat(re, -im), cat(im, re)) * b.getInternalVector());
}

void copy(const QuaternionOfElements& source, QuaternionOfElements& destination) {
  set(destination, source.getW(), source.getU());
}

QuaternionOfElements operator+(const QuaternionOfElements& a, const QuaternionOfElements& b) {
  return quaternion_of(a.getW() + b.getW(), a.getU() + b.getU());
}
QuaternionOfElements operator-(const QuaternionOfElements& a, const QuaternionOfElements& b) {
  return quaternion_of(a.getW() - b.getW(), a.getU() - b.getU());
}

QuaternionOfElements operator*(const QuaternionOfElements& a, const QuaternionOfElements& b) {
  const VectorOfElements &s = a.getW(), &u = a.getU(), &t = b.getW(), &v = b.getU();
  return quaternion_of(s * t - u * v, s * v + t * u + crossProduct(u, v));
}

VectorOfElements l2(const QuaternionOfElements& a) { return l2(cat(a.getW(), a.getU())); }

QuaternionOfElements normalize(const QuaternionOfElements& a) {
  // Kept in a variable, so that the result can be assigned to `a` itself.
  const VectorOfElements length = generateVEPrivateVariable(1, getElementType(a.getW()));
  return quaternion_of(a.getW() / (length = sqrt(l2(a))), a.getU() / length);
}

void Barycentric::init(const std::vector<VectorOfElements>& points) {
  if (points.size() < 2 || points[0].size() + 1 != points.size()) {
    fail("a simplex needs one more corner than dimensions, not {} in {}", points.size(),
         points.empty() ? 0 : points[0].size());
  }
  std::vector<VectorOfElements> edges;
  for (std::size_t i = 1; i < points.size(); ++i) edges.push_back(points[i] - points[0]);
  corners = std::vector<VectorOfElements>(points);
  const auto dimensions = static_cast<unsigned int>(edges.size());
  t.resize(dimensions, dimensions);
  copy(generateME(edges), t);
  if (tInv.getNRows() != dimensions) {
    tInv.resize(dimensions, dimensions);
    copy(generateMEPrivateVariable(dimensions, dimensions, getElementType(points[0])), tInv);
  }
  copy(gcMatrixInversion(transpose(t), tInv), initTInv);
}

VectorOfElements Barycentric::getCordinates(const VectorOfElements& point) const {
  return tInv * edge_to(*this, point);
}

VectorOfElements Barycentric::in(const VectorOfElements& point) const {
  const VectorOfElements weights = getCordinates(point);
  return weights >= VectorOfElements(static_cast<unsigned int>(weights.size())) &&
         sumOfElements(weights) <= 1;
}

VectorOfElements Barycentric::interpolate(const VectorOfElements& point,
                                          const VectorOfElements& values) const {
  return subVE(values, 0) + rises(*this, values) * getCordinates(point);
}

VectorOfElements Barycentric::gradient(const VectorOfElements& values) const {
  return rises(*this, values) * tInv;
}

void detail::find_nearest_direction(const std::vector<std::vector<double>>& directions,
                                    const VectorOfElements& v, const VectorOfElements& nearest,
                                    const VectorOfElements* product,
                                    ExpressionContainer& statements) {
  if (directions.empty()) fail("findNearestDirectionCode needs at least one direction");
  const TypeID type = getElementType(v);
  const VectorOfElements best = product != nullptr ? *product : generateVEPrivateVariable(1, type);
  const VectorOfElements along = generateVEPrivateVariable(1, type);
  statements << (nearest = generateVEConstant(0)) << (best = v * unit_vector(directions[0]));
  for (unsigned int i = 1; i < directions.size(); ++i) {
    statements << (along = v * unit_vector(directions[i]))
               << (nearest = select(nearest, generateVEConstant(i), along > best))
               << (best = select(best, along, along > best));
  }
}

VectorOfElements differentSign(VectorOfElements v) {
  const VectorOfElements zeros(static_cast<unsigned int>(v.size()));
  return !(v > zeros || v < zeros);
}

VectorOfElements generateVEOutOfBoundarySafe(const VectorOfElements& a) {
  const unsigned int size = getElementsSize(a);
  if (size == 0) return a;
  return excerpt(a, (generateVEIndex(size) + size) % size);
}

VectorOfElements generateVEOutOfBoundarySafe(const VectorOfElements& a,
                                             const VectorOfElements& outside) {
  const unsigned int size = getElementsSize(a);
  if (size == 0) return a;
  // The index is unsigned, or an excerpt has made it signed.
  const VectorOfElements index = convert(TYPE_UINT, generateVEIndex(size));
  return select(generateVEOutOfBoundarySafe(a), outside, index >= size, getElementType(a));
}

}  // namespace acl
