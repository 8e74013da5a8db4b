#pragma once

#include "generator/graph/step_graph.hpp"

namespace heddle::detail::autodiff {

/// A bit for each axis of the node along which a read wraps, and all its grids could.
std::uint8_t wrapping_axes(const StepGraph& graph, const GraphNode& node);

/// The access as a choice, by coordinates, among reads that do not fold. It leaves those axes to
/// wrap. `read` makes one from its axes.
TermId without_folds(Formula& formula, const Access& access, const GraphNode& node,
                     std::uint8_t wraps, Callback<TermId(const Placement&)> read);

}  // namespace heddle::detail::autodiff
