#pragma once

#include "generator/graph/step_graph.hpp"
#include "runtime/device/device_state.hpp"

namespace heddle::detail {

/// Records the statements in the open Program; or, if there is none, runs them as one.
void submit(std::span<Statement> statements);

/// Runs the plan that the device keeps under `key`, and asks for the graph only if it has none.
/// `origin` is as for an `Executable`.
void run_at_once(DeviceState& device, const std::string& key, const Inventory& inventory,
                 Callback<StepGraphRef()> graph, std::optional<Where> origin);

}  // namespace heddle::detail
