#include "runtime/poisson/axes.hpp"

#include <algorithm>
#include <cmath>

#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/types.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

double rounded_to(Type type, double value) {
  return floating_value(type, floating_literal(type, value));
}

/// The weight of the last cell in the ghost cell beyond it.
double ghost_weight(const BoundaryRule& rule, const std::string& face, Where where) {
  switch (rule.kind) {
    case BoundaryKind::none:
      fail(where,
           "solve_poisson needs a boundary rule on {}: give the field a Boundary, or solve for a "
           "view of its interior",
           face);
    case BoundaryKind::periodic:  // of a view, which does not reach the far side
    case BoundaryKind::fixed: return 0;
    case BoundaryKind::nearest:
    case BoundaryKind::mirror:
    case BoundaryKind::neumann: return 1;
    case BoundaryKind::dirichlet: return -1;
    case BoundaryKind::robin:
      if (const auto [a, b] = rule.robin_factors; (a < 0 && b > 0) || (a > 0 && b < 0)) {
        fail(where,
             "solve_poisson is ill-posed with the Robin rule on {}: its factors {} and {} need one "
             "sign",
             face, a, b);
      }
      return robin_weights(rule, 0).of_mirrored;
    case BoundaryKind::extrapolate:
      if (rule.order == 0) return 1;
      fail(where, "solve_poisson is ill-posed with extrapolate({}) on {}, which sets no condition",
           rule.order, face);
  }
  fail(where, "solve_poisson cannot use the kind of boundary rule on {}", face);
}

/// The cells around a view are given values.
void find_walls(Axis& axis, const View& x, int along, Where where) {
  const Grid& grid = *x.grid;
  const AxisMap& map = x.placement.axes[along];
  const bool is_periodic = grid.rule(along, Side::low).kind == BoundaryKind::periodic;
  if (is_periodic != (grid.rule(along, Side::high).kind == BoundaryKind::periodic)) {
    fail(where, "solve_poisson cannot use axis {} of {}, which is periodic on one face only", along,
         describe(grid));
  }
  axis.wraps = is_periodic && axis.cells == grid.shape[along];
  if (axis.wraps) return;
  for (const Side side : {Side::low, Side::high}) {
    const std::string face = fmt::format("the {} face of axis {} of {}",
                                         side == Side::low ? "low" : "high", along, describe(grid));
    const std::int64_t ghost = map.origin + map.step * (side == Side::low ? -1 : axis.cells);
    const bool is_inside = ghost >= 0 && ghost < grid.shape[along];
    if (!is_inside && map.step != 1)
      fail(where, "solve_poisson cannot use a view with steps that reaches {}", face);
    if (grid.has_wall_cells(along) && !is_inside) {
      fail(where,
           "solve_poisson cannot solve for cells that lie on a wall, as those on {} do: "
           "solve for a view without them, or use solve_linear",
           face);
    }
    const double weight =
        is_inside ? 0
                  : rounded_to(x.placement.type, ghost_weight(grid.rule(along, side), face, where));
    if (weight < 1)
      axis.walls[static_cast<std::size_t>(side)] = axis.spacing * (1 / (1 - weight) - 0.5);
  }
}

void take_from_domain(Axis& axis, const View& x, int along, bool has_spacing, Where where) {
  const AxisCells& cells = axis_of(x.grid->staggering, along);
  const double spacing = cells.spacing() * static_cast<double>(x.placement.axes[along].step);
  if (has_spacing &&
      (cells.is_stretched() || !(std::abs(axis.spacing - spacing) <= 1e-6 * axis.spacing))) {
    fail(where,
         "solve_poisson has the spacing {}, but axis {} of the Domain of {} {}: leave it out, or "
         "write {{}}",
         axis.spacing, along, describe(x),
         cells.is_stretched() ? "is stretched" : fmt::format("has {}", spacing));
  }
  if (!has_spacing) axis.spacing = spacing;
  if (!cells.is_stretched() || x.grid->shape[along] == 1) return;
  if (x.grid->staggering.is_on_faces(along) || axis.cells != x.grid->shape[along]) {
    fail(where,
         "solve_poisson needs all the cell centres along a stretched axis, but {} has other cells: "
         "use "
         "solve_linear",
         describe(x));
  }
  axis.stretch = std::make_shared<const Stretch>(
      cells, Device(Inside{}, storage_of(*x.grid).device), x.placement.type, where);
}

void check_weights(const Axis& axis, Type type, Where where) {
  if (!std::isfinite(axis.spacing) || axis.spacing <= 0)
    fail(where, "a spacing is positive, not {}", axis.spacing);
  const double narrowest =
      axis.spacing * (axis.stretch ? std::ranges::min(axis.stretch->widths) : 1);
  const auto cells = static_cast<double>(axis.cells);
  for (const double weight : {16 / (narrowest * narrowest), axis.weight() / (cells * cells)}) {
    if (!std::isnormal(rounded_to(type, weight)) || !std::isnormal(rounded_to(type, 1 / weight))) {
      fail(where, "the spacing {} gives solve_poisson weights that {} does not hold", narrowest,
           name_of(type));
    }
  }
}

}  // namespace

double Axis::drop(Side side) const {
  return spacing / (spacing / 2 + walls[static_cast<std::size_t>(side)]);
}

Boundary Axis::rule(Side side) const {
  const double wall = walls[static_cast<std::size_t>(side)];
  if (wraps) return Boundary::periodic();
  if (wall == no_wall) return Boundary::nearest();
  return wall == 0 ? Boundary::dirichlet(0) : Boundary::robin(1, wall / spacing, 0);
}

Axis Axis::halved() const {
  Axis coarse = *this;
  coarse.stretch = nullptr;
  coarse.cells = ceil_div(cells, 2);
  coarse.spacing *= static_cast<double>(cells) / static_cast<double>(coarse.cells);
  return coarse;
}

Axes checked_axes(const View& x, const Spacing& spacing, Where where) {
  if (const std::string obstacle = obstacle_to_solve(*x.grid); !obstacle.empty())
    fail(where, "{}", obstacle);
  const std::vector<double>& steps = spacing.steps;
  if (steps.size() > 1 && std::ssize(steps) != x.shape.rank) {
    fail(where, "there are {} spacings, but {} has {} axes", steps.size(), describe(x),
         x.shape.rank);
  }
  Axes axes;
  for (int own = 0; own < x.shape.rank; ++own) {
    Axis& axis =
        axes.emplace_back(Axis{x.shape[own], steps.empty() ? 1 : steps[own % steps.size()]});
    const auto& maps = x.placement.axes;
    const auto along =
        static_cast<int>(std::ranges::find(maps, own, &AxisMap::source) - maps.begin());
    if (along < max_rank && x.grid->staggering)
      take_from_domain(axis, x, along, !steps.empty(), where);
    check_weights(axis, x.placement.type, where);
    if (along < max_rank) find_walls(axis, x, along, where);
  }
  return axes;
}

Shape cells_along(const Axes& axes) {
  Shape shape;
  for (const Axis& axis : axes) shape.extents[shape.rank++] = axis.cells;
  return shape;
}

Shape faces_along(const Axes& axes) {
  Shape shape;
  for (const Axis& axis : axes) shape.extents[shape.rank++] = axis.cells + (axis.wraps ? 0 : 1);
  return shape;
}

}  // namespace heddle::detail::algorithms::poisson
