#include "world.hpp"

namespace heddle::oracle {
namespace {

std::int64_t random_row(Dice& dice) {
  switch (dice.below(8)) {
    case 0: return dice.pick({1, 1, 2, 3, 4, 8});
    case 1: return dice.pick({5, 7, 13, 17, 31, 37, 67, 127, 257});
    case 2:
    case 3: return 16 * dice.between(1, 12);
    default: return dice.between(40, 300);
  }
}

Shape random_shape(Dice& dice, int rank, std::int64_t most_cells) {
  Shape shape{rank};
  shape.extents[0] = random_row(dice);
  for (int axis = 1; axis < rank; ++axis)
    shape.extents[axis] = dice.pick({1, 2, 3, 4, 5, 7, 8, 11});
  for (int axis = rank - 1; shape.cells() > most_cells / 8; axis = (axis + 1) % rank) {
    shape.extents[axis] = ceil_div(shape[axis], 2);
  }
  if (dice.percent(12)) {  // enough for several work-groups
    const int axis = dice.below(rank);
    shape.extents[axis] *= most_cells / shape.cells() / dice.between(1, 3);
    shape.extents[axis] += dice.below(2);
  }
  if (dice.percent(3)) shape.extents[dice.below(rank)] = 0;
  return shape;
}

Shape random_group_size(Dice& dice, int rank) {
  Shape size{rank};
  size.extents[0] = rank == 1 ? dice.pick({1, 2, 7, 8, 13, 16, 32, 48, 50, 64, 128})
                              : dice.pick({1, 3, 4, 8, 16, 20});
  for (int axis = 1; axis < rank; ++axis) size.extents[axis] = dice.between(1, 3);
  return size;
}

/// The shape itself, or a staggered or padded one.
Shape random_parent(Dice& dice, Shape shape) {
  if (dice.percent(70)) return shape;
  for (int axis = 0; axis < shape.rank; ++axis)
    shape.extents[axis] += dice.pick({0, 0, 1, 1, 2, 5});
  return shape;
}

Type random_type(Dice& dice, const Device& device) {
  const Type type = dice.percent(25) ? dice.pick({Type::f32, Type::f32, Type::f64, Type::i32})
                                     : dice.pick(all_types);
  return type == Type::f64 && !device.info().has_double ? Type::f32 : type;
}

Boundary random_fixed(Dice& dice, Type stored) {
  const Bits value = ordinary_value(dice, stored);
  if (is_floating(stored)) return Boundary::fixed(floating_value(loaded_type(stored), value));
  return is_signed(stored) ? Boundary::fixed(static_cast<std::int64_t>(value))
                           : Boundary::fixed(value);
}

std::array<Boundary, 2> random_rules(Dice& dice, Type stored) {
  const auto one_sided = [&] {
    return dice.percent(50) ? Boundary::nearest() : random_fixed(dice, stored);
  };
  const auto any = [&] { return dice.percent(40) ? Boundary::mirror() : one_sided(); };
  switch (dice.below(12)) {
    case 0: return {Boundary::none(), dice.percent(50) ? Boundary::none() : one_sided()};
    case 1: return {one_sided(), Boundary::none()};
    case 2:
    case 3:
    case 4: return {Boundary::periodic(), Boundary::periodic()};
    default: return {any(), any()};
  }
}

ViewRef make_named_field(Dice& dice, const Device& device, Type stored, const Shape& shape,
                         const std::string& name) {
  ViewRef field = make_field(device, {stored, size_of(stored)}, shape.used(), {}, {});
  set_name(field, name);
  for (int axis = 0; axis < shape.rank; ++axis) {
    const auto [low, high] = random_rules(dice, stored);
    set_boundary(field, axis, Side::low, low, {});
    set_boundary(field, axis, Side::high, high, {});
  }
  return field;
}

}  // namespace

World::World(Dice& dice, const Machine& machine, Family family) : machine(machine) {
  const Device& device = machine.device;
  if (family == Family::fields) {
    shape = random_shape(dice, dice.pick({1, 1, 2, 2, 2, 3, 3, 4}), 24000);
  } else if (family == Family::items) {
    shape = random_shape(dice, dice.pick({1, 1, 2, 3}), 4000);
  } else {
    shape = random_group_size(dice, dice.pick({1, 1, 1, 2, 2, 3}));
    group_size = shape;
    for (int axis = 0; axis < shape.rank; ++axis) {
      shape.extents[axis] *= dice.percent(2) ? 0 : dice.between(1, axis == 0 ? 5 : 2);
    }
  }
  for (auto count = dice.between(1, 3); count > 0; --count) {
    types.push_back(random_type(dice, device));
  }
  for (auto count = dice.between(3, 4); count > 0; --count) {
    const std::string name(1, static_cast<char>('a' + fields.size()));
    const bool twin = !fields.empty() && dice.percent(30);
    const Type stored = twin ? stored_type(fields.back()) : dice.pick(types);
    const Shape own = twin ? fields.back()->shape : random_parent(dice, shape);
    fields.push_back(make_named_field(dice, device, stored, own, name));
  }
  for (const char* name : {"r", "s"}) {
    scalars.push_back(make_scalar(device, dice.pick(types)));
    set_name(scalars.back(), name);
  }
  if (family != Family::fields) {
    Type type = random_type(dice, device);
    while (!allows_atomics(type)) type = random_type(dice, device);
    tally = make_named_field(dice, device, type, {1, {dice.between(1, 20), 1, 1, 1}}, "tally");
  }
}

ViewRef World::make_temporary(Dice& dice) const {
  const Type stored = dice.pick(types);
  const Shape own = random_parent(dice, shape);
  // A body cannot call set_boundary, so one rule serves all faces.
  const Boundary rule = dice.pick({Boundary::none(), Boundary::periodic(), Boundary::nearest(),
                                   Boundary::mirror(), random_fixed(dice, stored)});
  return make_field(machine.device, {stored, size_of(stored)}, own.used(), rule, {});
}

bool World::allows_atomics(Type stored) const {
  return size_of(stored) == 4 || (size_of(stored) == 8 && machine.has_64_bit_atomics);
}

std::vector<ViewRef> World::everything() const {
  std::vector<ViewRef> all = fields;
  all.insert(all.end(), scalars.begin(), scalars.end());
  if (tally) all.push_back(tally);
  return all;
}

bool can_swap(const ViewRef& a, const ViewRef& b) {
  return a != b && a->shape == b->shape && stored_type(a) == stored_type(b);
}

ViewRef random_view(Dice& dice, const ViewRef& field, const Shape& shape, Coordinates corner) {
  if (shape == field->shape) return field;
  const bool anywhere = dice.percent(40);
  Coordinates end{};
  for (int axis = 0; axis < shape.rank; ++axis) {
    if (anywhere) corner[axis] = dice.between(0, field->shape[axis] - shape[axis]);
    end[axis] = corner[axis] + shape[axis];
  }
  return box_view(field, std::span(corner).first(shape.rank), std::span(end).first(shape.rank), {});
}

}  // namespace heddle::oracle
