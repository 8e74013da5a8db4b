// The generator's entry: from statements to kernel text and the steps that run it. It needs no
// device, only a description of one.
#pragma once

#include <heddle/elements/options.hpp>

#include "elements/inventory.hpp"
#include "generator/context.hpp"
#include "generator/plan.hpp"

namespace heddle::detail {

/// Fields that stream in place take turns between two arrangements; see transform/in_place.hpp.
enum class InPlacePhase : std::uint8_t { off, scatter, gather, restore_order };

struct PlanRequest {
  std::span<const Statement> statements;
  const Inventory* inventory = nullptr;
  /// Statements that run now, which are simultaneous and take their host numbers as arguments.
  bool is_immediate = false;
  std::string_view name;
  Options options;
  InPlacePhase in_place_phase = InPlacePhase::off;
  bool wants_analysis = false;
  /// The cells at each end of an axis that may need a halo from another rank. If there are any,
  /// the first kernel can be launched in two parts.
  Coordinates rim{};
  /// One rank's share of a Program, whose fields must be arranged as the other ranks' are.
  bool is_share = false;
};

Context context_of(const PlanRequest& request, const Target& target);

/// Throws if a statement or an option is invalid, or beyond the target.
Plan make_plan(const PlanRequest& request, const Target& target);

}  // namespace heddle::detail
