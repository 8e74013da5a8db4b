// The parts of a solver that work at points between cells.
#include <algorithm>
#include <heddle/algebra/points.hpp>
#include <heddle/elements/control.hpp>

#include "solver_parts.hpp"
#include "solver_values.hpp"

namespace heddle::oracle {
namespace {

/// On cells and between them, and in any order. Some share their cells, or a plane.
PointsRef points_in(Dice& dice, const ViewRef& field, bool may_wrap) {
  const int rank = field->shape.rank;
  std::vector<double> coordinates;
  for (int left = rank * dice.pick({1, 2, 3, 6, 12}); left > 0; --left) {
    const int axis = static_cast<int>(coordinates.size()) % rank;
    const std::int64_t n = field->shape[axis];
    const bool wraps =
        may_wrap && field->grid->rule(axis, Side::low).kind == BoundaryKind::periodic;
    const std::int64_t margin = field->grid->has_wall_cells(axis) ? 0 : 2;
    std::int64_t quarters =
        wraps ? dice.between(-8 * n, 8 * n) : dice.between(-margin, 4 * (n - 1) + margin);
    if (dice.percent(15)) quarters = -margin;
    const bool repeats = std::ssize(coordinates) >= rank && dice.percent(25);
    coordinates.push_back(repeats ? coordinates[coordinates.size() - rank]
                                  : static_cast<double>(quarters) / 4);
  }
  return make_points(device_of(field), rank, coordinates, {});
}

SolverPart injection(Dice& dice, World& world, const ViewRef& field, const PointsRef& points) {
  constexpr std::int64_t samples = 5;
  const bool is_shared = dice.percent(35);
  const Shape shape{2, {is_shared ? 1 : point_count(*points), samples, 1, 1}};
  const ViewRef table = world.add_extra(dice, dice.pick(world.types), shape, "amounts");
  return [=, &dice, &world] {
    const std::array row{is_shared ? index_number(0) : point_number(*points),
                         operation(Op::modulo, {node_of(step_index()), index_number(samples)})};
    SolverValues values(dice, world, {record_load(table, row)});
    submit_injection(field, *points, values.of_all(value_type_of(field)), {});
  };
}

}  // namespace

SolverPart random_points(Dice& dice, World& world) {
  std::vector<ViewRef> fields = world.fields;
  std::erase_if(fields, [](const ViewRef& each) { return !is_floating(value_type_of(each)); });
  if (fields.empty()) return [] {};
  const bool is_whole = dice.percent(80);
  const ViewRef field = is_whole ? dice.pick(fields) : interior_view(dice.pick(fields), 1, {});
  const PointsRef points = points_in(dice, field, is_whole);
  if (dice.percent(55)) return injection(dice, world, field, points);
  // Programs that call each other take many steps between two reads.
  const Shape shape{2, {point_count(*points), 512, 1, 1}};
  const ViewRef series = world.add_extra(dice, stored_type(field), shape, "series");
  return [=] { submit_point_probe(series, field, *points, {}); };
}

}  // namespace heddle::oracle
