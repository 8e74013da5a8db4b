// A multigrid V-cycle, from the finest grid down to one that is solved exactly.
#pragma once

#include <optional>

#include "runtime/poisson/dense_transforms.hpp"

namespace heddle::detail::algorithms::poisson {

class Cycle {
 public:
  /// Makes the grids, and submits the statements that give them their coefficients.
  Cycle(const Operator& finest, Where where);

  const ViewRef& residual() const { return levels_.front().residual; }
  const ViewRef& correction() const { return levels_.front().correction; }
  /// Sets the correction so that the operator on it comes close to minus the residual.
  void run() const { run_from(0); }
  const Operator& finest() const { return levels_.front().op; }
  Operator on_one_cell() const { return levels_.back().op.on_one_cell(); }

 private:
  struct Level {
    Operator op;
    ViewRef residual, correction;
  };

  void add_level(const Operator& op);
  void run_from(std::size_t depth) const;

  std::vector<Level> levels_;
  std::optional<DenseTransforms> coarsest_;  // unless that has one cell
  Where where_;
};

}  // namespace heddle::detail::algorithms::poisson
