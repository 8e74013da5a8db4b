// A schedule, and an unrolled step, as text for people.
#pragma once

#include "generator/schedule/stage.hpp"
#include "generator/transform/cascade.hpp"

namespace heddle::detail {

std::string to_text(const StepSchedule& schedule);
std::string to_text(const StepGraph& graph, const Cascade& cascade);

}  // namespace heddle::detail
