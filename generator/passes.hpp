// The generator's entry: from a step graph to kernel text and the steps that run it. It needs no
// device, only a description of one.
#pragma once

#include <functional>

#include "generator/context.hpp"
#include "generator/graph/step_graph.hpp"
#include "generator/plan.hpp"
#include "generator/schedule/tile_shape.hpp"
#include "generator/transform/in_place.hpp"

namespace heddle::detail {

/// What is done with the form that each pass leaves.
struct Inspection {
  bool verifies = false;
  std::function<void(std::string_view pass, const std::string& form)> dump = {};
};

struct PlanRequest {
  StepGraphRef graph;
  std::string name;
  Options options;
  Inspection inspection = {};
  bool wants_analysis = false;
  /// The cells at each end of an axis that may need a halo from another rank. If there are any,
  /// the first kernel can be launched in two parts.
  Coordinates rim{};
  /// One rank's share of a Program, whose fields must be arranged as the other ranks' are.
  bool is_share = false;
  InPlacePhase in_place_phase = InPlacePhase::off;
};

Context context_of(const PlanRequest& request, const Target& target);

// These throw if a statement, an option or the tile is invalid, or beyond the target.

/// One step, as sweeps over the fields.
Plan make_plan(const PlanRequest& request, const Target& target);
/// Several steps, as one kernel. The graph must have no obstacle to that; see `Stencils`.
Plan make_tile_plan(const PlanRequest& request, const Target& target, const TileShape& shape);

}  // namespace heddle::detail
