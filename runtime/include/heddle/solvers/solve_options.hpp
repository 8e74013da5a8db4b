// What every iterative solve can be told.
#pragma once

#include <cstdint>

namespace heddle {

struct SolveOptions {
  /// The residual's norm over that of the right side, with the boundary's values moved there.
  /// 0 stands for 1e-10 or what rounding allows, whichever is larger.
  double tolerance = 0;
  /// 0 lets the solve choose.
  std::int64_t max_iterations = 0;
  /// For `solve_linear`, if the operator and any preconditioner are symmetric and definite.
  bool conjugate_gradients = false;
};

}  // namespace heddle
