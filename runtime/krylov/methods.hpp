// The recurrences. Each starts from a correction of 0, and knows nothing of scales or failure.
#pragma once

#include "runtime/krylov/vectors.hpp"

namespace heddle::detail::algorithms::krylov {

/// `multiply(correction) = residual`, in which the operator and the preconditioner have been scaled
/// so that each keeps the size of the residual, which is about 1.
struct ScaledSystem {
  const LinearSystem& original;
  Callback<Vector(const WorkVector&)> multiply;
  Callback<Vector(const WorkVector&)> precondition;
  WorkVector correction, residual, preconditioned_residual;
  Register seed;
};

/// Sums of squares after a round. The second may be too large.
struct RoundSums {
  Value residual, correction;
};
/// Repeats a round for as long as that is of use.
using Repeat = Callback<void(Callback<RoundSums()> round)>;

void conjugate_gradients(const ScaledSystem& system, Repeat repeat);

/// Sleijpen and Fokkema's BiCGstab(2). Each round takes two steps of bi-conjugate gradients and
/// then the best quadratic, which unlike BiCGstab's linear one also serves imaginary eigenvalues.
void stabilised_biconjugate_gradients(const ScaledSystem& system, Repeat repeat);

/// Orthomin(1). Its residual never rises, and falls if the operator's symmetric part is definite.
/// It is slow, but bears the ill-conditioned systems on which BiCGstab(2) runs out of digits.
void conjugate_residuals(const ScaledSystem& system, Repeat repeat);

}  // namespace heddle::detail::algorithms::krylov
