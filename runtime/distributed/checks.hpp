// A rank's kernels know only its part of each field, and a failed check must name the whole.
#pragma once

#include "elements/statement.hpp"
#include "runtime/device/check_results.hpp"
#include "runtime/distributed/boxes.hpp"

namespace heddle::detail {

/// An assignment, and the one that this rank runs for its `part` of the cells.
struct Share {
  const Statement* whole = nullptr;
  Statement local;
  Box part;
};

/// It keeps no field alive.
Restatement restatement_for(std::span<const Share> shares, int rank);

}  // namespace heddle::detail
