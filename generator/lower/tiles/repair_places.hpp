// Where a group of a kernel of `Repairs` works.
#pragma once

#include "generator/lower/operands.hpp"
#include "generator/schedule/repairs.hpp"

namespace heddle::detail {

/// The cells that it replaces along one axis of the domain. They go on beyond an end that wraps.
struct RepairedCells {
  Value begin = no_value;
  Value end = no_value;
};
RepairedCells repaired_cells(Builder& b, KernelOperands& operands, const Repairs& repairs,
                             int axis);

}  // namespace heddle::detail
