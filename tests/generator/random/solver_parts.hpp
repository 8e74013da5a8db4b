// The parts of a random solver's step. Each makes the fields of its own at once, and its statements
// when it is called.
#pragma once

#include <functional>

#include "world.hpp"

namespace heddle::oracle {

using SolverPart = std::function<void()>;

// Whole-field statements.

/// Of one field from its neighbours, perhaps with a coefficient, a temporary or a swap.
SolverPart random_update(Dice& dice, World& world);
/// One or two updates that need costly values at several cells.
SolverPart random_fluxes(Dice& dice, World& world);
/// A slab, a slice or a coarse grid, which takes values from a field and may give some back.
SolverPart random_companion(Dice& dice, World& world);
/// With `feeds_back`, a field then needs its result.
SolverPart random_reduction(Dice& dice, World& world, bool feeds_back);
SolverPart random_scalar_update(Dice& dice, World& world);
/// Meddles with a field or Scalar that belongs to another part.
SolverPart random_bystander(Dice& dice, World& world);
/// Does `between`, and then uses a value from before it.
SolverPart random_snapshot(Dice& dice, World& world, SolverPart between);

// Small kernels for one work-item.

SolverPart random_source(Dice& dice, World& world);
SolverPart random_probe(Dice& dice, World& world);
/// Injects into a floating field or probes one, if there is any.
SolverPart random_points(Dice& dice, World& world);
/// Keeps the values that a Scalar has in the latest steps.
SolverPart random_history(Dice& dice, World& world, const ViewRef& scalar);
/// No tile takes it.
SolverPart random_loop(Dice& dice, World& world);

}  // namespace heddle::oracle
