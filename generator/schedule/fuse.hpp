// Gathers consecutive assignments over one shape into one sweep.
#pragma once

#include "generator/context.hpp"
#include "generator/graph/history.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

struct Fused {
  std::vector<Stage> stages;
  int last_statement = 0;
  int terms = 0;  // that they took, whether or not any are left
};

/// Fuses as many assignments as it can, starting with statement `first`. The result is one stage,
/// unless a single statement needs temporaries; it is none if they leave nothing to be seen.
Fused fuse(std::span<const Statement> statements, int first, const Context& context,
           History& history);

}  // namespace heddle::detail
