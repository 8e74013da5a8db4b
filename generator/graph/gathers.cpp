#include "generator/graph/gathers.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "generator/lower/block_index.hpp"

namespace heddle::detail {
namespace {

/// The limits keep a user's deep or wrapping arithmetic out.
std::optional<AxisMap> as_axis_map(const Formula& formula, TermId id, int depth = 8) {
  const auto is_small = [](std::int64_t number) { return number > -(1 << 30) && number < 1 << 30; };
  const Term& term = formula[id];
  if (term.type != Type::i64 || depth == 0) return std::nullopt;
  if (term.op == Op::coordinate) return AxisMap{static_cast<int>(term.bits), 0, 1};
  AxisMap map{-1, static_cast<std::int64_t>(term.bits), 0};
  if (term.op == Op::add || term.op == Op::subtract || term.op == Op::multiply) {
    const auto a = as_axis_map(formula, term.operands[0], depth - 1);
    const auto b = as_axis_map(formula, term.operands[1], depth - 1);
    if (!a || !b || (a->source >= 0 && b->source >= 0)) return std::nullopt;
    const int sign = term.op == Op::subtract ? -1 : 1, source = std::max(a->source, b->source);
    map = term.op == Op::multiply
              ? AxisMap{source, a->origin * b->origin, a->step * b->origin + b->step * a->origin}
              : AxisMap{source, a->origin + sign * b->origin, a->step + sign * b->step};
  } else if (term.op != Op::constant) {
    return std::nullopt;
  }
  if (!is_small(map.origin) || !is_small(map.step)) return std::nullopt;
  return map.step == 0 ? AxisMap{-1, map.origin, 0} : map;
}

/// If the subscripts pick the cells of a region of the view.
std::optional<Placement> as_region(const Formula& formula, const View& view,
                                   std::span<const TermId> subscripts, const Shape& cells) {
  std::array<AxisMap, max_rank> region{};
  for (int axis = 0; axis < view.shape.rank; ++axis) {
    const auto map = as_axis_map(formula, subscripts[axis]);
    if (!map || map->origin < 0 || map->origin >= view.shape[axis]) return std::nullopt;
    if (map->source >= 0 &&
        (map->step < 0 || std::ranges::count(region, map->source, &AxisMap::source) > 0 ||
         cells[map->source] - 1 > (view.shape[axis] - 1 - map->origin) / map->step)) {
      return std::nullopt;
    }
    region[axis] = *map;
  }
  Placement placement = view.placement;
  for (AxisMap& map : placement.axes) {
    if (map.source < 0) continue;
    const AxisMap& inner = region[map.source];
    map = {inner.source, map.origin + map.step * inner.origin, map.step * inner.step};
  }
  return placement;
}

TermId gathered_bits(Formula& formula, const View& view, Version version,
                     std::span<const TermId> subscripts) {
  const Grid& grid = *view.grid;
  const bool is_blocked = grid.layout.is_blocked();
  Access first{&grid, version, view.placement};
  for (int axis = 0; axis < max_rank; ++axis) {
    AxisMap& map = first.placement.axes[axis];
    const Interval cells = first.reach(axis, box_of(view.shape));
    // A cell's slot depends on where it lies in the whole row.
    const Interval box = axis == 0 && is_blocked ? Interval{0, grid.shape[0]} : cells;
    map = {-1, box.begin, 0};
    first.spread[axis] = box.size();
  }
  TermId elements = formula.index(0);
  for (int axis = grid.shape.rank; axis-- > 0;) {
    const auto [source, origin, step] = view.placement.axes[axis];
    TermId at = formula.index(origin - first.placement.axes[axis].origin);
    if (source >= 0) {
      const TermId own = clamped_to(formula, subscripts[source], view.shape[source]);
      at = formula.apply(Op::add, formula.apply(Op::multiply, own, formula.index(step)), at);
    }
    if (axis == 0 && is_blocked) {
      BlockIndex blocks(formula, grid.layout.blocks);
      const TermId slot = blocks.slot_of(at);
      at = formula.apply(Op::subtract, slot, blocks.slot_of(formula.index(0)));
    }
    const TermId stride =
        formula.add({Op::shift, Type::i64, {formula.read(first)}, static_cast<unsigned>(axis)});
    elements = formula.apply(Op::add, elements, formula.apply(Op::multiply, at, stride));
  }
  return formula.gather(first, elements);
}

}  // namespace

Type held_type(const Scratch& scratch) {
  const Type type = scratch.stored;
  if (type != Type::f32 && type != Type::f64) return type;
  const auto is_finite = [&](auto entry) { return std::isfinite(floating_value(type, entry)); };
  return std::ranges::all_of(scratch.entries, is_finite) ? type
                                                         : integer_type(size_of(type), false);
}

TermId table_entry(Formula& formula, const Scratch& table, TermId entry) {
  const Type held = held_type(table);
  const TermId bits =
      formula.add({Op::load, bits_type(held), {entry}, std::bit_cast<std::uintptr_t>(&table)});
  return held == table.stored ? formula.decode(bits, held)
                              : formula.add({Op::bit_cast, table.stored, {bits}});
}

TermId clamped_to(Formula& formula, TermId coordinate, std::int64_t extent) {
  const TermId raised = formula.apply(Op::max, coordinate, formula.index(0));
  return formula.apply(Op::min, raised, formula.index(extent - 1));
}

TermId is_stray(Formula& formula, std::span<const TermId> subscripts, const Shape& bounds) {
  TermId fits = formula.is_within(subscripts[0], {0, bounds[0]});
  for (int axis = 1; axis < bounds.rank; ++axis)
    fits = formula.apply(Op::bit_and, fits, formula.is_within(subscripts[axis], {0, bounds[axis]}));
  return formula.add({Op::bit_not, Type::boolean, {fits}});
}

SubscriptedValue subscripted_value(Formula& formula, const Node& read, Version version,
                                   std::span<const TermId> subscripts, const Shape& cells) {
  if (const Scratch* table = read.scratch())
    return {table_entry(formula, *table, clamped_to(formula, subscripts[0], table->size))};
  const View& view = **read.view();
  if (view.shape.cells() == 0) return {formula.constant(read.type, {})};
  const auto region = as_region(formula, view, subscripts, cells);
  const TermId bits = region ? formula.read({view.grid.get(), version, *region})
                             : gathered_bits(formula, view, version, subscripts);
  return {formula.decode(bits, view.placement.type), !region};
}

}  // namespace heddle::detail
