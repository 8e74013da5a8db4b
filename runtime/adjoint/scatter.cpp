#include "runtime/adjoint/scatter.hpp"

#include <heddle/runtime/algorithms/sort.hpp>

#include "runtime/algorithms/cell_reader.hpp"

namespace heddle::detail::autodiff {
namespace {

using algorithms::Memory;
using algorithms::Values;
using Item = algorithms::Value;

/// The sorted cells that one item adds up at most, before the sums of such pieces are added.
constexpr std::int64_t piece = 1024;

/// So many of them, one after another along the last axis.
Shape stacked(Shape cells, std::size_t count) {
  if (count == 1) return cells;
  cells.rank = std::max(cells.rank, 1);
  cells.extents[cells.rank - 1] *= static_cast<std::int64_t>(count);
  return cells;
}

Memory stored(const OwnFields& fields, Shape cells, std::span<const NodeRef> layers, Where where) {
  const ViewRef field = fields.make(layers[0]->type, stacked(cells, layers.size()), 0, "amounts");
  cells.rank = field->shape.rank;
  std::array<AxisMap, max_rank> axes = field->placement.axes;
  for (const NodeRef& values : layers) {
    assign(part_of(field, cells, axes), values, where);
    if (cells.rank > 0) axes[cells.rank - 1].origin += cells[cells.rank - 1];
  }
  return field;
}

Values cell_of(const Item& place, const Shape& shape) {
  return shape.rank > 0 ? algorithms::cell_at(place, shape.used()) : Values();
}

void for_each_entry(std::int64_t count, Callback<void(const Item&)> body, Where where) {
  algorithms::for_each_cell(
      {1, {count, 1, 1, 1}}, [&](const Values& cell) { body(cell[0]); }, where);
}

/// `first`, plus the amounts from `begin` on that have the same place.
Item sum_of_run(const Memory& places, const Item& place, const Item& first, const Item& begin,
                const Item& end, std::int64_t stride, Callback<Item(const Item&)> amount) {
  const algorithms::Variable total(first);
  algorithms::loop(begin, end, stride, [&](const Item& k) {
    algorithms::when(~(places[k] == place), [] { break_(); });
    total.set(total.get() + amount(k));
  });
  return total.get();
}

}  // namespace

NodeRef place_in(const Shape& field, std::span<const NodeRef> subscripts,
                 const NodeRef& condition) {
  Item place = std::int64_t{0},
       counts = condition ? Item(condition) : make_constant(Type::boolean, Number(true));
  for (int axis = field.rank; axis-- > 0;) {
    const Item at = subscripts[axis];
    place = place * field[axis] + at;
    counts = counts & (0 <= at) & (at < field[axis]);
  }
  return choose(counts, place, std::int64_t{-1}).node();
}

SortedCells::SortedCells(const OwnFields& fields, const Shape& cells,
                         std::span<const NodeRef> layers, Where where)
    : shape(cells),
      places(fields.make(Type::i64, {1, {stacked(cells, layers.size()).cells(), 1, 1, 1}}, 0,
                         "places")),
      order(fields.make(Type::i64, places->shape, 0, "order")) {
  const Shape all = stacked(cells, layers.size());
  const Memory unsorted = stored(fields, cells, layers, where);
  const auto list = [&](const Item& k) {
    Memory(places).store({k}, unsorted.load(cell_of(k, all)));
    Memory(order).store({k}, k);
  };
  for_each_entry(all.cells(), list, where);
  if (all.cells() > 1) submit_sort(std::array{places, order}, where);
}

void add_at(const OwnFields& fields, const ViewRef& target, const SortedCells& cells,
            std::span<const NodeRef> amounts, Where where) {
  const Shape all = stacked(cells.shape, amounts.size());
  const std::int64_t count = all.cells();
  const Memory unsorted = stored(fields, cells.shape, amounts, where);
  const Memory places = cells.places, order = cells.order, field = target;
  const auto amount = [&](const Item& k) { return unsorted.load(cell_of(order[k], all)); };
  const auto starts_run = [&](const Item& k) {
    return (k == 0) | ~(places[algorithms::greatest(k - 1, 0)] == places[k]);
  };
  const auto next_piece = [](const Item& k) { return (k / piece + 1) * piece; };
  const auto sum_in_piece = [&](const Item& k) {
    if (count == 1) return amount(k);
    return sum_of_run(places, places[k], amount(k), k + 1, algorithms::least(next_piece(k), count),
                      1, amount);
  };
  std::optional<Memory> pieces;
  if (count > piece) {
    pieces = fields.make(amounts[0]->type, {1, {ceil_div(count, piece), 1, 1, 1}}, 0, "pieces");
    const auto sum_first_run = [&](const Item& k) { pieces->store({k}, sum_in_piece(k * piece)); };
    for_each_entry(ceil_div(count, piece), sum_first_run, where);
  }
  const auto add_run = [&](const Item& k) {
    const Item place = places[k];
    algorithms::when((0 <= place) & starts_run(k), [&] {
      Item total = sum_in_piece(k);
      if (pieces) {
        total = sum_of_run(places, place, total, next_piece(k), count, piece,
                           [&](const Item& start) { return (*pieces)[start / piece]; });
      }
      const Values cell = cell_of(place, target->shape);
      field.store(cell, field.load(cell) + total);
    });
  };
  for_each_entry(count, add_run, where);
}

void store_at(const OwnFields& fields, const ViewRef& target, const Shape& cells,
              const NodeRef& place, const NodeRef& values, Where where) {
  const Memory places = stored(fields, cells, {&place, 1}, where);
  const std::optional<Memory> all = is_literal(values->op)
                                        ? std::nullopt
                                        : std::optional(stored(fields, cells, {&values, 1}, where));
  const auto store = [&](const Values& cell) {
    const Item at = places.load(cell);
    algorithms::when(0 <= at, [&] {
      Memory(target).store(cell_of(at, target->shape), all ? all->load(cell) : Item(values));
    });
  };
  algorithms::for_each_cell(cells, store, where);
}

}  // namespace heddle::detail::autodiff
