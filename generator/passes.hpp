// The generator's entry: from a step graph to kernel text and the steps that run it. It needs no
// device, only a description of one.
#pragma once

#include <functional>

#include "generator/context.hpp"
#include "generator/graph/step_graph.hpp"
#include "generator/plan.hpp"
#include "generator/transform/in_place.hpp"
#include "generator/transform/tile_nodes.hpp"

namespace heddle::detail {

struct Kernel;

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
  /// the first kernel may have `LaunchStep::inner_groups`.
  Coordinates rim{};
  /// One rank's share of a Program, whose fields must be arranged as the other ranks' are.
  bool is_share = false;
  InPlacePhase in_place_phase = InPlacePhase::off;
  /// Of the graph as a `Tiler` has it. The rest are sweeps.
  std::vector<TiledSpan> tiles = {};
  /// Each kernel takes so many `Control::stop`s, with a round for each. It does nothing unless each
  /// is 0 or that round, so the round that sets a stop runs to its end, whoever sees the store.
  int gates = 0;
  /// A kernel that takes all those steps may leave out the other cells.
  WantedCells wanted = {};
};

Context context_of(const PlanRequest& request, const Target& target);

/// Throws if a statement, an option or a tile is invalid, or beyond the target.
Plan make_plan(const PlanRequest& request, const Target& target);
/// Of kernels that have no graph, and run one after another.
Plan plan_of_kernels(std::vector<Kernel> kernels, const std::string& name,
                     const Inspection& inspection, const Target& target);

}  // namespace heddle::detail
