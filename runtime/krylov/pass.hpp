// One run of a method, from a true residual to a correction.
#pragma once

#include "elements/substitute.hpp"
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
  /// A residual is in doubt unless it exceeds this multiple of the correction.
  Value doubt;
  Equation& equation;  // which gets the preconditioner
};

/// The sizes are those of the residual that the method has carried along.
struct PassResult {
  Vector correction;
  Value least_size, last_size;
  /// The least, over the iterations, of the residual or the doubt of it.
  Value proven_size;
};

/// It ends at the target, at the last of the iterations, or when it diverges or stalls.
PassResult run_pass(const LinearSystem& system, const Pass& pass);

/// For all passes together.
std::int64_t most_iterations(const SolveOptions& options);

}  // namespace heddle::detail::algorithms::krylov
