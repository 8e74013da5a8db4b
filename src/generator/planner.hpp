// The generator's entry: from statements to kernel text and the steps that run it. It needs no
// device, only a description of one.
#pragma once

#include <heddle/elements/options.hpp>

#include "elements/inventory.hpp"
#include "generator/plan.hpp"
#include "generator/target.hpp"

namespace heddle::detail {

struct PlanRequest {
  std::span<const Statement> statements;
  const Inventory* inventory = nullptr;
  /// Statements that run now, which are simultaneous and take their host numbers as arguments.
  bool is_immediate = false;
  std::string_view name;
  Options options;
};

/// Throws if a statement or an option is invalid, or beyond the target.
Plan make_plan(const PlanRequest& request, const Target& target);

}  // namespace heddle::detail
