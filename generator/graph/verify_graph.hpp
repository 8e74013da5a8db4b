#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// The first rule of a graph that this one breaks; or empty.
std::string fault_in(const StepGraph& graph);

}  // namespace heddle::detail
