#include "world.hpp"
#include "elements/face_formula.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <heddle/runtime/scalar.hpp>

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

/// The shape itself, or a staggered, padded or finer one.
Shape random_parent(Dice& dice, Shape shape) {
  if (dice.percent(70)) return shape;
  if (dice.percent(30)) shape.extents[dice.below(shape.rank)] *= dice.between(2, 3);
  for (int axis = 0; axis < shape.rank; ++axis)
    shape.extents[axis] += dice.pick({0, 0, 1, 1, 2, 5});
  return shape;
}

Type random_type(Dice& dice, const Device& device) {
  const Type type = dice.percent(25) ? dice.pick({Type::f32, Type::f32, Type::f64, Type::i32})
                                     : dice.pick(all_types);
  return type == Type::f64 && !device.info().has_double ? Type::f32 : type;
}

constexpr double cell_size = 0.3;

template <class Value>
Boundary rule_with(BoundaryKind kind, const Value& value, double spacing) {
  if (kind == BoundaryKind::fixed) return Boundary::fixed(value);
  if (kind == BoundaryKind::robin) return Boundary::robin(1.5, 0.7, value, spacing);
  return kind == BoundaryKind::dirichlet ? Boundary::dirichlet(value)
                                         : Boundary::neumann(value, spacing);
}

Boundary with_number(Dice& dice, BoundaryKind kind, Type stored) {
  const Bits value = ordinary_value(dice, stored);
  if (is_floating(stored))
    return rule_with(kind, floating_value(loaded_type(stored), value), cell_size);
  return is_signed(stored) ? rule_with(kind, static_cast<std::int64_t>(value), 3)
                           : rule_with(kind, value, 3);
}

/// Makes the rules of one axis of a field, and keeps the values that they read.
struct Rules {
  Dice& dice;
  const ViewRef& whole;
  int axis;
  World& world;
  const View& field = *whole;
  const Device& device = world.machine.device;
  std::vector<ViewRef>& values = world.boundary_values;

  /// Of a Scalar, of a layer of an earlier field, and of the field's own.
  Boundary with_formula(BoundaryKind kind) {
    const Type type = value_type_of(whole);
    values.push_back(make_scalar(device, type));
    set_name(values.back(), fmt::format("wall{}", values.size()));
    NodeRef value = make_read(values.back());
    std::vector<ViewRef> sources = world.fields;
    if (kind != BoundaryKind::dirichlet || !field.grid->has_wall_cells(axis))
      sources.push_back(whole);
    for (const ViewRef& source : sources) {
      if (value_type_of(source) != type || source->shape != field.shape || dice.percent(40))
        continue;
      value = make_op(dice.pick({Op::subtract, Op::multiply}), type, make_read(source), value);
    }
    BoundaryRule rule = Inside::handle(rule_with(kind, 0, field.staggering ? cell_size : 2));
    rule.expression = value;
    return {Inside{}, rule};
  }

  Boundary valued(BoundaryKind kind) {
    const Type stored = field.placement.type;
    if (world.has_formulas && stored != Type::boolean && field.shape.cells() > 0 &&
        dice.percent(40))
      return with_formula(kind);
    if (dice.percent(70)) return with_number(dice, kind, stored);
    std::vector<std::int64_t> face(field.shape.used().begin(), field.shape.used().end());
    face.erase(face.begin() + axis);
    values.push_back(face.empty() || dice.percent(40)
                         ? make_scalar(device, stored)
                         : make_field(device, {stored, size_of(stored)}, face, {}, {}));
    set_name(values.back(), fmt::format("wall{}", values.size()));
    // The handle's own type plays no part in a rule.
    return rule_with(kind, Scalar<int>(Inside{}, values.back()), field.staggering ? cell_size : 2);
  }

  Boundary one_sided() {
    return dice.percent(50) ? Boundary::nearest() : valued(BoundaryKind::fixed);
  }

  Boundary any() {
    if (is_floating(field.placement.type) && dice.percent(20)) {
      return dice.percent(50)
                 ? valued(BoundaryKind::robin)
                 : Boundary::extrapolate(static_cast<int>(std::min<std::int64_t>(
                       dice.below(4), std::max<std::int64_t>(field.shape[axis] - 1, 0))));
    }
    if (dice.percent(50)) return one_sided();
    const bool takes_slopes = field.staggering ? is_floating(field.placement.type)
                                               : field.placement.type != Type::boolean;
    if (!takes_slopes || dice.percent(40)) return Boundary::mirror();
    return valued(dice.pick({BoundaryKind::dirichlet, BoundaryKind::neumann}));
  }

  std::array<Boundary, 2> for_streams() {
    if (dice.percent(60)) return {Boundary::periodic(), Boundary::periodic()};
    return {valued(BoundaryKind::fixed), valued(BoundaryKind::fixed)};
  }

  std::array<Boundary, 2> for_solvers(bool wraps) {
    if (dice.percent(8)) return both();
    if (wraps) return {Boundary::periodic(), Boundary::periodic()};
    return {any(), any()};
  }

  std::array<Boundary, 2> in_domain() {
    if (world.wraps[axis]) return {Boundary::periodic(), Boundary::periodic()};
    const auto wall = [&] {
      return is_floating(field.placement.type) && dice.percent(35) ? valued(BoundaryKind::dirichlet)
                                                                   : any();
    };
    return {wall(), wall()};
  }

  std::array<Boundary, 2> both() {
    switch (dice.below(12)) {
      case 0: return {Boundary::none(), dice.percent(50) ? Boundary::none() : one_sided()};
      case 1: return {one_sided(), Boundary::none()};
      case 2:
      case 3:
      case 4: return {Boundary::periodic(), Boundary::periodic()};
      default: return {any(), any()};
    }
  }
};

Layout random_blocks(Dice& dice) {
  const std::int64_t lanes = dice.pick({1, 1, 2, 4, 16}), ring = dice.pick({0, 1, 1, 2, 4});
  return Layout::blocked(lanes * (2 * ring + dice.pick({1, 3, 8, 30})), ring, lanes);
}

Layout random_layout(Dice& dice, const Shape& shape, bool may_block) {
  switch (dice.below(14)) {
    case 0: return Layout::dense();
    case 1: return Layout::aligned(dice.pick({16, 64, 256}));
    case 2:
    case 3: return Layout::padded(dice.between(1, 3), dice.pick({16, 64, 128}));
    case 4: return Layout::strided({shape[0] + dice.pick({1, 4, 16})}, dice.between(0, 20));
    case 5: return may_block ? random_blocks(dice) : Layout();
    default: return {};
  }
}

}  // namespace

Staggering World::place_for(const Shape& own) const {
  if (!shifted_axes || own.rank > 3 || std::ranges::min(own.used()) < 2) return {};
  std::vector<Axis> axes;
  for (int axis = 0; axis < own.rank; ++axis) {
    const std::int64_t cells = own[axis] - (wraps[axis] ? 0 : *shifted_axes >> axis & 1);
    const Axis line(cells, 0, cell_size * static_cast<double>(cells));
    axes.push_back(wraps[axis] ? line.periodic() : line);
  }
  return {centres_of(axes).domain, static_cast<std::uint8_t>(*shifted_axes % (1 << own.rank))};
}

ViewRef World::make_named_field(Dice& dice, Type stored, const Shape& own,
                                const std::string& name) {
  const Layout layout =
      shared_blocks ? *shared_blocks
                    : random_layout(dice, own, family == Family::fields || family >= Family::items);
  ViewRef field = make_field(machine.device, {stored, size_of(stored)}, own.used(), {}, {}, layout,
                             place_for(own));
  set_name(field, name);
  for (int axis = 0; axis < own.rank; ++axis) {
    Rules rules{dice, field, axis, *this};
    const auto [low, high] = field->staggering ? rules.in_domain()
                             : family == Family::solvers
                                 ? rules.for_solvers(wraps[axis] && own[axis] == shape[axis])
                             : family == Family::streams && dice.percent(95) ? rules.for_streams()
                                                                             : rules.both();
    set_boundary(field, axis, Side::low, low, {});
    set_boundary(field, axis, Side::high, high, {});
  }
  return field;
}

void World::make_solver_fields(Dice& dice) {
  shape = Shape{dice.pick({1, 2, 2, 2, 3, 3})};
  for (int axis = 0; axis < shape.rank; ++axis) {
    shape.extents[axis] = axis == 0 ? dice.between(9, 240 / (shape.rank * shape.rank))
                                    : dice.between(6, shape.rank == 2 ? 26 : 13);
    wraps[axis] = dice.percent(35);
  }
  if (dice.percent(30)) shape.extents[0] = round_up(shape[0], 16);
  types = {dice.pick({Type::f32, Type::u32})};
  if (dice.percent(40)) types.push_back(random_type(dice, machine.device));
  const bool is_staggered = dice.percent(30);
  for (auto count = dice.between(1, 3); count > 0; --count) {
    Shape own = shape;
    for (int axis = 0; is_staggered && axis < shape.rank; ++axis)
      own.extents[axis] += wraps[axis] ? 0 : dice.pick({0, 1, 1, 2});
    const std::string name(1, static_cast<char>('a' + fields.size()));
    fields.push_back(make_named_field(dice, dice.pick(types), own, name));
  }
  scalars.push_back(make_scalar(machine.device, dice.pick(types)));
  set_name(scalars.back(), "s");
}

ViewRef World::add_extra(Dice& dice, Type stored, const Shape& own, std::string_view role) {
  const std::string name = fmt::format("{}{}", role, extras.size());
  if (own.rank > 0) return extras.emplace_back(make_named_field(dice, stored, own, name));
  set_name(extras.emplace_back(make_scalar(machine.device, stored)), name);
  return extras.back();
}

World::World(Dice& dice, const Machine& machine, Family family) : machine(machine), family(family) {
  const Device& device = machine.device;
  Dice aside = dice.aside();
  Shape small{aside.pick({1, 1, 2, 3})};
  for (int axis = 0; axis < small.rank; ++axis)
    small.extents[axis] = aside.between(1, 40 / small.rank);
  if (has_whole_field_statements())
    lookup = make_named_field(aside, random_type(aside, device), small, "lookup");
  if (has_whole_field_statements() && family != Family::streams) {
    if (aside.below(5) == 2) shifted_axes = aside.between(1, 7);
    has_formulas = aside.below(6) == 2;
    for (bool& each : wraps) each = shifted_axes && aside.percent(20);
  }
  if (family == Family::solvers) {
    make_solver_fields(dice);
    return;
  }
  if (family == Family::fields) {
    shape = random_shape(dice, dice.pick({1, 1, 2, 2, 2, 3, 3, 4}), 24000);
  } else if (has_whole_field_statements()) {
    shape = random_shape(dice, dice.pick({1, 2, 2, 3, 3}), 6000);
    for (int axis = 1; axis < shape.rank; ++axis) shape.extents[axis] += dice.pick({0, 2, 9, 20});
    shape.extents[0] = std::min(shape[0], 40000 / (shape[1] * shape[2] + 1) + 1);
  } else if (family == Family::items) {
    shape = random_shape(dice, dice.pick({1, 1, 2, 3}), 4000);
  } else {
    shape = random_group_size(dice, dice.pick({1, 1, 1, 2, 2, 3}));
    group_size = shape;
    for (int axis = 0; axis < shape.rank; ++axis) {
      shape.extents[axis] *= dice.percent(2) ? 0 : dice.between(1, axis == 0 ? 5 : 2);
    }
  }
  if (dice.percent(family == Family::stencils || family == Family::streams ? 0 : 15))
    shared_blocks = random_blocks(dice);
  for (auto count = dice.between(1, 3); count > 0; --count) {
    types.push_back(random_type(dice, device));
  }
  const bool is_plain = shared_blocks || family == Family::streams ||
                        (family == Family::stencils && dice.percent(70));
  for (auto count = dice.between(3, 4); count > 0; --count) {
    const std::string name(1, static_cast<char>('a' + fields.size()));
    const bool twin = !fields.empty() && dice.percent(family == Family::streams ? 90 : 30);
    const Type stored = twin ? stored_type(fields.back()) : dice.pick(types);
    const Shape own = twin ? fields.back()->shape : is_plain ? shape : random_parent(dice, shape);
    fields.push_back(make_named_field(dice, stored, own, name));
  }
  for (const char* name : {"r", "s"}) {
    scalars.push_back(make_scalar(device, dice.pick(types)));
    set_name(scalars.back(), name);
  }
  if (!has_whole_field_statements()) {
    Type type = random_type(dice, device);
    while (!allows_atomics(type)) type = random_type(dice, device);
    tally = make_named_field(dice, type, {1, {dice.between(1, 20), 1, 1, 1}}, "tally");
  }
}

ViewRef World::make_temporary(Dice& dice) const {
  const Type stored = dice.pick(types);
  const Shape own = random_parent(dice, shape);
  // A body cannot call set_boundary, so one rule serves all faces.
  const Boundary rule =
      dice.pick({Boundary::none(), Boundary::periodic(), Boundary::nearest(), Boundary::mirror(),
                 with_number(dice, BoundaryKind::fixed, stored)});
  return make_field(machine.device, {stored, size_of(stored)}, own.used(), rule, {});
}

bool World::allows_atomics(Type stored) const {
  return size_of(stored) == 4 || (size_of(stored) == 8 && machine.has_64_bit_atomics);
}

std::vector<ViewRef> World::everything() const {
  std::vector<ViewRef> all = fields;
  all.insert(all.end(), scalars.begin(), scalars.end());
  all.insert(all.end(), boundary_values.begin(), boundary_values.end());
  all.insert(all.end(), extras.begin(), extras.end());
  if (tally) all.push_back(tally);
  if (lookup) all.push_back(lookup);
  return all;
}

bool has_rules_for(const Node& node, Coordinates offset) {
  if (const auto* shift = std::get_if<Coordinates>(&node.payload)) {
    for (int axis = 0; axis < max_rank; ++axis) offset[axis] += (*shift)[axis];
  }
  for (int axis = 0; node.op == Op::read && axis < (*node.view())->grid->shape.rank; ++axis) {
    const View& view = **node.view();
    const auto [source, origin, step] = view.placement.axes[axis];
    const auto is_open = [&](Side side) {
      return view.grid->rule(axis, side).kind == BoundaryKind::none;
    };
    if (source < 0) continue;
    const std::int64_t first = origin + step * offset[source];
    const std::int64_t last = first + step * (view.shape[source] - 1);
    const std::int64_t n = view.grid->shape[axis], depth = std::max(-first, last + 1 - n);
    const std::int64_t turn = n - (view.grid->has_wall_cells(axis) ? 1 : 0);
    if (depth > 256 * turn && view.grid->has_wall_cells(axis)) return false;
    for (const BoundaryRule& rule : view.grid->boundary[axis]) {
      const bool needs_own_cells = rule.kind == BoundaryKind::extrapolate ||
                                   (rule.kind == BoundaryKind::robin && turn < n) ||
                                   (rule.formula && rule.formula->has(FaceTerm::Kind::own_cell));
      if ((needs_own_cells || rule.kind == BoundaryKind::robin) && depth > 64) return false;
      if (needs_own_cells && depth > turn) return false;
    }
    if (first < 0 && is_open(Side::low)) return false;
    if (last >= view.grid->shape[axis] && is_open(Side::high)) return false;
  }
  return std::ranges::all_of(node.operands,
                             [&](const NodeRef& each) { return has_rules_for(*each, offset); });
}

bool can_swap(const ViewRef& a, const ViewRef& b) {
  return a != b && a->shape == b->shape && stored_type(a) == stored_type(b);
}

ViewRef random_view(Dice& dice, const ViewRef& field, const Shape& shape, Coordinates corner,
                    int chance_of_anywhere) {
  if (shape == field->shape) return field;
  const bool anywhere = dice.percent(chance_of_anywhere);
  Coordinates end{}, steps{};
  for (int axis = 0; axis < shape.rank; ++axis) {
    const std::int64_t gaps = std::max<std::int64_t>(shape[axis] - 1, 1);
    const std::int64_t widest = std::clamp<std::int64_t>((field->shape[axis] - 1) / gaps, 1, 3);
    steps[axis] = anywhere ? dice.between(1, widest) : 1;
    const std::int64_t span = shape[axis] == 0 ? 0 : steps[axis] * (shape[axis] - 1) + 1;
    if (anywhere) corner[axis] = dice.between(0, field->shape[axis] - span);
    end[axis] = corner[axis] + span;
  }
  const auto used = [&](const Coordinates& all) { return std::span(all).first(shape.rank); };
  return box_view(field, used(corner), used(end), {}, used(steps));
}

}  // namespace heddle::oracle
