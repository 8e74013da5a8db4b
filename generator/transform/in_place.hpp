// Streams fields in place, where each is read at one shift and another at the opposite one.
//
// In a `scatter` step a cell writes each field's new value where it has just read the opposite
// field. The fields are then displaced, and every value lies at the cell that needs it next. So a
// `gather` step touches only the cell's own places, and leaves the fields as usual. `restore_order`
// does that with no step.
//
//   u.2[x] = f(u.0[x-1], v.1[x+1])    scatter:    v.3[x+1] = f(u.0[x-1], v.1[x+1])
//   v.3[x] = g(u.0[x-1], v.1[x+1])       ->       u.2[x-1] = g(u.0[x-1], v.1[x+1])
//
// On a GPU a group takes a whole row if it can, and reads all of it before it writes. Then only y
// and z are displaced, and every store is an aligned vector.
#pragma once

#include "generator/context.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

enum class InPlacePhase : std::uint8_t { off, scatter, gather, restore_order };

/// Rewrites the stages that can stream in place, and lists their grids.
void stream_in_place(StepSchedule& schedule, InPlacePhase phase, const Context& context);

}  // namespace heddle::detail
