// What Poisson's equation needs to know of a field's axes and boundary rules.
#pragma once

#include <heddle/algebra/stencils.hpp>
#include <limits>

#include "elements/grid.hpp"
#include "runtime/poisson/stretch.hpp"

namespace heddle::detail::algorithms::poisson {

inline constexpr double no_wall = std::numeric_limits<double>::infinity();

struct Axis {
  std::int64_t cells = 1;
  double spacing = 1;  // the mean, if it is stretched
  bool wraps = false;
  /// How far beyond each face a correction falls to 0. Unlike a ghost cell's weight, this is the
  /// same on every grid.
  std::array<double, 2> walls{no_wall, no_wall};
  std::shared_ptr<const Stretch> stretch = {};

  double weight() const { return 1 / (spacing * spacing); }
  bool is_closed() const { return walls[0] == no_wall && walls[1] == no_wall; }
  /// By what share of the last cell a correction falls from there to the ghost cell.
  double drop(Side side) const;
  /// The rule that corrections meet.
  Boundary rule(Side side) const;
  /// The same length in half as many equal cells, rounded up.
  Axis halved() const;
};
using Axes = std::vector<Axis>;

/// Throws if the spacing or a rule does not make a well-posed problem.
Axes checked_axes(const View& x, const Spacing& spacing, Where where);

Shape cells_along(const Axes& axes);
/// Room for the faces across any axis.
Shape faces_along(const Axes& axes);

}  // namespace heddle::detail::algorithms::poisson
