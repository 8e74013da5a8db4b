// Streams fields in place, where each is read at one shift and another at the opposite one.
//
// In a `scatter` step a cell writes each field's new value where it has just read the opposite
// field. The fields are then displaced, and every value lies at the cell that needs it next. So a
// `gather` step touches only the cell's own places, and leaves the fields as usual. `restore_order`
// does that with no step.
//
// On a GPU a group takes a whole row if it can, and reads all of it before it writes. Then only y
// and z are displaced, and every store is an aligned vector.
#pragma once

#include "generator/graph/history.hpp"
#include "generator/planner.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// Rewrites the stage, and returns the grids that stream in place. With none it is unchanged.
std::vector<const Grid*> stream_in_place(Stage& stage, InPlacePhase phase, const Context& context,
                                         History& history);

}  // namespace heddle::detail
