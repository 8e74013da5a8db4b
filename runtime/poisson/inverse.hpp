#pragma once

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/poisson/operator.hpp"

namespace heddle::detail::algorithms::poisson {

/// That of a separable operator: a transform to its waves along each axis, a division, and the way
/// back.
class Inverse {
 public:
  Inverse(const Operator& op, Where where)
      : op_(op), where_(where), work_(workspace(op.device, op.type, op.cells().shape.used())) {}
  virtual ~Inverse() = default;
  Inverse(const Inverse&) = delete;
  Inverse& operator=(const Inverse&) = delete;

  /// It may be the source and the target.
  const ViewRef& work() const { return work_; }
  /// Sets `target` so that the operator on it gives `source`, unless `is_wanted`, a Scalar or null,
  /// is false. A wave that the operator does not see gets 0.
  virtual void run(const ViewRef& target, const ViewRef& source,
                   const ViewRef& is_wanted) const = 0;
  /// Whether it always leaves a residual of a few roundings, short of an overflow.
  virtual bool needs_no_check() const { return false; }

 protected:
  const Operator& op_;
  Where where_;
  ViewRef work_;
};

}  // namespace heddle::detail::algorithms::poisson
