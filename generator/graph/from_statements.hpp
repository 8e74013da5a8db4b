// The one place where the generator takes statements apart.
#pragma once

#include "generator/context.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

struct CalledBody {
  StepGraphRef graph;
  bool may_be_inlined = false;  // as in a `GraphNode`
};
/// Of the Program that the statement at that place calls.
using BodyOfCall = Callback<CalledBody(int statement)>;

/// Whether shared values get scratch grids. A graph that is cut for ranks can have none.
enum class Sharing : std::uint8_t { off, on };

/// The statements must outlive the graph. Throws if one reads where it may not, or is too large.
StepGraphRef graph_of_program(std::span<const Statement> statements, Inventory inventory,
                              const Options& options, const Target& target, Sharing sharing,
                              BodyOfCall body_of);
/// The same for statements that run now, all of which read the values from before the first.
StepGraphRef graph_of_immediate(std::span<const Statement> statements, Inventory inventory,
                                const Options& options, const Target& target, Sharing sharing);

}  // namespace heddle::detail
