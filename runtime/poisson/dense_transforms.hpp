// The inverse of a separable operator, by a product with the matrix of each axis's modes. That
// takes any length, rule and stretch, and few kernels, but its work for a cell grows with the
// lengths.
#pragma once

#include "runtime/poisson/inverse.hpp"

namespace heddle::detail::algorithms::poisson {

class DenseTransforms final : public Inverse {
 public:
  /// On one device, where the axes are so short that multigrid would take longer.
  static bool suits(const Operator& op);
  DenseTransforms(const Operator& op, Where where);

  void run(const ViewRef& target, const ViewRef& source, const ViewRef& is_wanted) const override;

 private:
  struct Tables {
    ViewRef eigenvalues, analysis, synthesis;
  };
  using Store = Callback<void(const Values& cell, const Value& sum)>;

  void multiply(const Memory& matrix, const Memory& source, int axis, Store store) const;
  Value eigenvalue(const Values& wave) const;

  std::vector<Tables> axes_;
};

}  // namespace heddle::detail::algorithms::poisson
