// The parts of a solver that are whole-field statements.
#include <algorithm>

#include "solver_parts.hpp"
#include "solver_values.hpp"

namespace heddle::oracle {
namespace {

/// The same cells of each of a solver's fields.
struct Region {
  Shape shape;
  Coordinates corner{};
  Coordinates steps{1, 1, 1, 1};
  int sliced_axis = -1;

  ViewRef of(const ViewRef& field) const {
    Coordinates end{};
    for (int axis = 0; axis < shape.rank; ++axis)
      end[axis] = corner[axis] + steps[axis] * (shape[axis] - 1) + 1;
    const auto used = [&](const Coordinates& all) { return std::span(all).first(shape.rank); };
    const ViewRef box =
        shape == field->shape ? field : box_view(field, used(corner), used(end), {}, used(steps));
    return sliced_axis < 0 ? box : slice_view(box, sliced_axis, 0, {});
  }
};

Region large_region(Dice& dice, const World& world) {
  Region region{world.shape};
  const int kind = dice.below(8);
  for (int axis = 0; kind < 2 && axis < region.shape.rank; ++axis) {
    region.corner[axis] = kind == 0 ? 1 : dice.below(3);
    region.shape.extents[axis] -= region.corner[axis] + (kind == 0 ? 1 : dice.below(3));
  }
  return region;
}

/// A slab, a slice, every other cell, or a patch.
Region small_region(Dice& dice, const World& world) {
  Region region{world.shape};
  const int kind = dice.below(7), thin_axis = dice.below(world.shape.rank);
  for (int axis = 0; axis < world.shape.rank; ++axis) {
    std::int64_t& extent = region.shape.extents[axis];
    if (kind == 4 || (kind == 5 && axis == thin_axis)) {
      region.corner[axis] = dice.below(2);
      region.steps[axis] = dice.pick({2, 2, 2, 3});
      extent = ceil_div(extent - region.corner[axis], region.steps[axis]);
    } else if (kind == 6 || axis == thin_axis) {
      const std::int64_t depth = kind < 2 ? 1 : dice.between(1, 4), room = extent - depth;
      region.corner[axis] = dice.pick({std::int64_t{0}, room, dice.between(0, room)});
      extent = depth;
    }
  }
  if (kind < 2 && world.shape.rank > 1) region.sliced_axis = thin_axis;
  return region;
}

/// A larger field is read at any of the places that it has room for.
NodeRef staggered_read(Dice& dice, const World& world, Region region, const ViewRef& field) {
  for (int axis = 0; axis < world.shape.rank; ++axis)
    region.corner[axis] += dice.between(0, field->shape[axis] - world.shape[axis]);
  return make_read(region.of(field));
}

SolverValues values_near(Dice& dice, const World& world, std::vector<NodeRef> operands,
                         int shift_chance = 60) {
  SolverValues values(dice, world, std::move(operands));
  values.shift_chance = shift_chance;
  return values;
}

void assign_from(Dice& dice, const World& world, const ViewRef& target,
                 std::vector<NodeRef> operands, int shift_chance = 60) {
  assign(target,
         values_near(dice, world, std::move(operands), shift_chance).of_all(value_type_of(target)));
}

/// Of the world's shape: a whole field, or a profile along one axis.
ViewRef make_coefficient(Dice& dice, World& world) {
  const Type stored = dice.pick(world.types);
  if (dice.percent(60)) return world.add_extra(dice, stored, world.shape, "coefficient");
  const std::int64_t axis = dice.below(world.shape.rank);
  const Shape line{1, {world.shape.extents[axis], 1, 1, 1}};
  return broadcast_view(world.add_extra(dice, stored, line, "profile"), world.shape.used(),
                        {&axis, 1}, {});
}

/// Mostly one of the latest extras.
ViewRef any_grid(Dice& dice, const World& world) {
  if (world.extras.empty() || dice.percent(20)) return dice.pick(world.everything());
  return dice.percent(60) ? world.extras.back() : dice.pick(world.extras);
}

}  // namespace

SolverPart random_update(Dice& dice, World& world) {
  const ViewRef coefficient = dice.percent(35) ? make_coefficient(dice, world) : nullptr;
  return [&dice, &world, coefficient] {
    const Region region = large_region(dice, world);
    const ViewRef field = dice.pick(world.fields), other = dice.pick(world.fields);
    std::vector operands{make_read(region.of(field)), staggered_read(dice, world, region, other)};
    if (coefficient) operands.push_back(make_read(region.of(coefficient)));
    if (dice.percent(20)) {
      const Type stored = dice.pick(world.types);
      const Boundary rule = world.wraps[0] ? Boundary::periodic() : Boundary::mirror();
      const ViewRef temporary = make_field(world.machine.device, {stored, size_of(stored)},
                                           region.shape.used(), rule, {});
      assign_from(dice, world, temporary, operands);
      operands = {operands.front(), make_read(temporary)};
    }
    assign_from(dice, world, region.of(field), operands);
    if (can_swap(field, other) && dice.percent(30)) swap_contents(field, other, {});
  };
}

SolverPart random_fluxes(Dice& dice, World& world) {
  const ViewRef coefficient = dice.percent(25) ? make_coefficient(dice, world) : nullptr;
  return [&dice, &world, coefficient] {
    const Region region = (dice.percent(75) ? large_region : small_region)(dice, world);
    std::vector operands{staggered_read(dice, world, region, dice.pick(world.fields))};
    if (coefficient) operands.push_back(make_read(region.of(coefficient)));
    const ViewRef first = region.of(dice.pick(world.fields));
    SolverValues values = values_near(dice, world, operands, 30);
    const NodeRef change = values.divergence(value_type_of(first), dice.pick({1, 1, 1, 2}));
    assign(first, values.blend(change, make_read(first)));
    if (world.at_once || dice.percent(65)) return;
    // The expression outlives a write to what it reads, and perhaps a swap.
    const ViewRef second = dice.pick(world.fields);
    if (can_swap(second, world.fields.front()) && dice.percent(50))
      swap_contents(second, world.fields.front(), {});
    assign_from(dice, world, region.of(second), {change, make_read(region.of(second))}, 30);
  };
}

SolverPart random_companion(Dice& dice, World& world) {
  const Region region = dice.percent(85) ? small_region(dice, world) : large_region(dice, world);
  const ViewRef field = dice.pick(world.fields);
  const Shape shape = region.of(field)->shape;
  Shape room = shape;
  if (dice.percent(25)) room.extents[dice.below(shape.rank)] += dice.between(1, 5);
  const ViewRef own =
      random_view(dice, world.add_extra(dice, dice.pick(world.types), room, "part"), shape, {}, 70);
  return [&dice, &world, region, field, own] {
    const bool takes = dice.percent(80);
    if (takes) {
      SolverValues values = values_near(dice, world, {staggered_read(dice, world, region, field)});
      NodeRef taken = values.of_all(value_type_of(own));
      if (dice.percent(60))
        taken =
            values.blend(taken, dice.percent(20) ? values.shifted(make_read(own)) : make_read(own));
      assign(own, taken);
    }
    if (takes && dice.percent(40)) return;
    Region elsewhere = region;
    if (const int axis = dice.below(world.shape.rank); dice.percent(25))
      elsewhere.corner[axis] = std::max<std::int64_t>(region.corner[axis] - dice.between(1, 3), 0);
    const ViewRef target = elsewhere.of(dice.pick(world.fields));
    assign_from(dice, world, target, {make_read(target), make_read(own)}, 25);
  };
}

SolverPart random_reduction(Dice& dice, World& world, bool feeds_back) {
  const ViewRef other = any_grid(dice, world);
  // A signed sum could overflow.
  const Type type = dice.pick({Type::f32, Type::f32, Type::u32, Type::u64});
  const ViewRef total = world.add_extra(dice, type, {}, "total");
  const ViewRef running = dice.percent(40) ? world.add_extra(dice, type, {}, "running") : nullptr;
  const SolverPart history =
      !world.at_once && dice.percent(50) ? random_history(dice, world, total) : SolverPart();
  return [=, &dice, &world] {
    const Region region = dice.percent(70) ? large_region(dice, world) : small_region(dice, world);
    const auto kind = dice.pick({ReductionKind::sum, ReductionKind::sum, ReductionKind::sum,
                                 ReductionKind::min, ReductionKind::max, ReductionKind::product});
    const NodeRef read = other->shape.rank > 0 && dice.percent(30)
                             ? make_read(other)
                             : staggered_read(dice, world, region, dice.pick(world.fields));
    const NodeRef term =
        dice.percent(20) ? values_near(dice, world, {read}, 0).divergence(type, 1) : read;
    const Assignment reduction{total, values_near(dice, world, {term}, 30).orderless(kind, type),
                               kind};
    assign({&reduction, 1}, {});
    if (running) assign_from(dice, world, running, {make_read(running), make_read(total)});
    if (history) history();
    const ViewRef field = dice.pick(world.fields);
    if (feeds_back) assign_from(dice, world, field, {make_read(field), make_read(total)});
  };
}

SolverPart random_scalar_update(Dice& dice, World& world) {
  std::vector<ViewRef> scalars = world.boundary_values;
  std::erase_if(scalars, [](const ViewRef& each) { return each->shape.rank > 0; });
  scalars.push_back(world.scalars.front());
  return [&dice, &world, scalar = dice.pick(scalars)] {
    assign_from(dice, world, scalar, {make_read(scalar)});
  };
}

SolverPart random_bystander(Dice& dice, World& world) {
  const ViewRef grid = any_grid(dice, world);
  const ViewRef twin = world.add_extra(dice, stored_type(grid), grid->shape, "twin");
  return [&dice, &world, grid, twin] {
    switch (dice.below(4)) {
      case 0: return swap_contents(grid, twin, {});
      case 1: return assign_from(dice, world, twin, {make_read(grid), make_read(twin)}, 20);
      case 2: return assign_from(dice, world, grid, {make_read(twin)}, 20);
      default: return assign_from(dice, world, grid, {node_of(step_index())});
    }
  };
}

SolverPart random_snapshot(Dice& dice, World& world, SolverPart between) {
  const ViewRef grid = any_grid(dice, world);
  const ViewRef copy = world.add_extra(dice, stored_type(grid), grid->shape, "snapshot");
  return [&dice, &world, grid, copy, between = std::move(between)] {
    const NodeRef old = make_read(grid);
    between();
    assign_from(dice, world, copy, {old, make_read(dice.percent(50) ? copy : grid)}, 20);
  };
}

}  // namespace heddle::oracle
