// Puts the nodes of a called Program in place of the call, so that they fuse and tile with the
// rest.
//
//   u.2 = 2 steps of { u.1 = u.0[x+1 wrap] }    ->    u.2 = u.1[x+1 wrap]
//                                                     u.3 = u.2[x+1 wrap]
#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

struct InlinedProgram {
  std::vector<int> calls;  // the statements that lead to it, from the outermost
  std::int64_t rate = 0;   // its steps in one of the graph's
};

struct Inlined {
  StepGraphRef graph;
  /// Each has its place here, plus 1, as its number in a `StepCount`. No call that is left reaches
  /// it.
  std::vector<InlinedProgram> programs = {};
};

/// A call of many steps stays, since its own tiles serve it better.
Inlined with_calls_inlined(const StepGraphRef& graph);

}  // namespace heddle::detail
