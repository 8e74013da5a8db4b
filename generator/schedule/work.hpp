// Counts what a kernel moves and computes.
#pragma once

#include "elements/statement.hpp"
#include "generator/plan.hpp"
#include "generator/schedule/stage.hpp"

namespace heddle::detail {

KernelWork work_of(const Stage& stage);
/// As if every branch were taken, and every loop made one turn.
KernelWork work_of(const ItemKernel& kernel);

}  // namespace heddle::detail
