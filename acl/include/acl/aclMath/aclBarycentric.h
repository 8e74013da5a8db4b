#pragma once

#include <acl/aclMath/aclMatrixOfElements.h>

namespace acl {

/// Linear interpolation in a simplex. A kernel runs `initTInv` before it uses the rest.
class Barycentric {
 public:
  Barycentric() = default;
  Barycentric(const std::vector<VectorOfElements>& points) { init(points); }
  /// Takes one more point than there are dimensions.
  void init(const std::vector<VectorOfElements>& points);

  /// The weights of all corners but the first.
  VectorOfElements getCordinates(const VectorOfElements& point) const;
  VectorOfElements in(const VectorOfElements& point) const;
  // `values` has a component for each corner.
  VectorOfElements interpolate(const VectorOfElements& point, const VectorOfElements& values) const;
  VectorOfElements gradient(const VectorOfElements& values) const;

  std::vector<VectorOfElements> corners;
  /// Its rows are the edges from the first corner.
  MatrixOfElements t;
  /// The inverse of the transpose of `t`.
  MatrixOfElements tInv;
  VectorOfElements initTInv;
};

}  // namespace acl
