// A kernel over arrays that are each rank's own, as those of particles are. Every rank runs it.
#pragma once

#include <memory>

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

class DeviceState;
class Task;

/// How many cells beyond its own a particle's weights reach.
inline constexpr std::int64_t particle_margin = 2;
/// An empty box stays so.
Box with_margin(Box box, int rank);

/// A view of the field over these cells and their margin, so its subscripts count from the margin's
/// corner. A rank loads from it only around its own box of those cells. It gets the whole of any
/// other field that the kernel reads.
ViewRef view_around(const View& field, const Shape& cells);

bool is_over_own_arrays(const ItemKernel& kernel);
std::unique_ptr<Task> make_particle_task(StepGraphRef segment, DeviceState& device);

}  // namespace heddle::detail
