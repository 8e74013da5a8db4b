// The cells just beyond the ends of a line, in terms of the line's own cells.
#pragma once

#include <functional>
#include <map>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms::tridiagonal {

/// A weighted sum of the line's cells, plus what does not depend on them.
struct Ghost {
  bool exists = false;
  std::map<std::int64_t, double> weights;  // by the place in the line
  /// For the line through `cell`. It is not set where it would give 0.
  std::function<Value(const Values& cell)> known;
  /// There is no ghost: the line's end cell lies on a wall, and holds what is known.
  bool is_wall = false;
};

/// What a shifted read of `x` gives there. Throws if a solve cannot use the rule.
Ghost ghost_of(const ViewRef& x, int axis, Side side, Where where);

}  // namespace heddle::detail::algorithms::tridiagonal
