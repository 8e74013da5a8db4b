// One run of a method, from a true residual to a correction.
#pragma once

#include "runtime/krylov/vectors.hpp"

namespace heddle::detail::algorithms::krylov {

/// `map(v)`. Throws if that has another shape. `what` is such as "apply".
Vector mapped_by(LinearMap map, const Vector& v, const char* what, Where where);

/// Its sizes are root mean squares.
struct Pass {
  WorkVector residual;  // which it uses up
  Value size;           // of that
  Value target;
  Register seed;
  Value is_cautious;    // whether the slower method for any operator is to run
  Register iterations;  // in all passes
};

/// The sizes are those of the residual that the method has carried along.
struct PassResult {
  Vector correction;
  Value least_size, last_size;
};

/// It ends at the target, at the last of the iterations, or when it diverges or stalls.
PassResult run_pass(const LinearSystem& system, const Pass& pass);

/// For all passes together.
std::int64_t most_iterations(const SolveOptions& options);

}  // namespace heddle::detail::algorithms::krylov
