// The parts of a solver that are small kernels for one work-item.
#include <algorithm>
#include <heddle/elements/atomics.hpp>
#include <heddle/elements/control.hpp>
#include <heddle/runtime/for_each.hpp>
#include <set>

#include "solver_parts.hpp"
#include "solver_values.hpp"

namespace heddle::oracle {
namespace {

using Ids = std::span<const NodeRef>;

NodeRef with_index(Op op, const NodeRef& index, std::int64_t operand) {
  return operation(op, {index, index_number(operand)});
}

/// A cell for each item: along a line, over a patch, or from a list. No two share one.
class ItemCells {
 public:
  ItemCells(Dice& dice, const Shape& field) : rank_(field.rank), items_{1} {
    const int kind = dice.below(10);
    if (kind < 3) {
      list(dice, field);
      return;
    }
    if (kind < 5) items_.rank = rank_;
    const int along = dice.below(rank_);
    for (int axis = 0; axis < rank_; ++axis) {
      const bool moves = items_.rank > 1 || axis == along;
      const std::int64_t step = dice.pick({1, 1, 2, 3}), most = ceil_div(field[axis], step);
      const std::int64_t count =
          moves ? dice.pick({std::int64_t{1}, dice.between(1, most), most}) : 1;
      const std::int64_t room = field[axis] - 1 - step * (count - 1);
      const std::int64_t first = dice.percent(70) ? dice.between(0, room) : room * dice.below(2);
      maps_[axis] = {moves ? (items_.rank > 1 ? axis : 0) : -1, first, step};
      if (moves) items_.extents[maps_[axis].source] = count;
      if (items_.rank == 1 && count <= 3 && dice.percent(20))
        maps_[axis] = {maps_[axis].source, first + step * (count - 1), -step};
    }
  }

  const Shape& items() const { return items_; }

  void for_each(Callback<void(Ids)> body) const {
    Counts counts(items_[0], items_[1], items_[2]);
    counts.rank = items_.rank;
    submit_items(counts, nullptr, counts.rank, body, {});
  }

  std::vector<NodeRef> subscripts(Ids ids) const {
    std::vector<NodeRef> cell(rank_);
    for (int axis = 0; axis < rank_; ++axis) {
      const auto [source, origin, step] = maps_[axis];
      if (!lists_[axis].empty()) {
        const ScratchRef table = make_table(Type::i32, cells_of(Type::i32, lists_[axis]));
        cell[axis] = make_convert(Type::i64, record_load(table, ids));
      } else {
        cell[axis] = source < 0
                         ? index_number(origin)
                         : with_index(Op::add, with_index(Op::multiply, ids[source], step), origin);
      }
    }
    return cell;
  }

 private:
  void list(Dice& dice, const Shape& field) {
    std::set<std::int64_t> taken;
    for (auto count = dice.between(1, 4); count > 0; --count) {
      const std::int64_t position = dice.between(0, field.cells() - 1);
      if (!taken.insert(position).second) continue;
      for (int axis = 0; axis < rank_; ++axis)
        lists_[axis].push_back(cell_at(field, position)[axis]);
    }
    items_.extents[0] = std::ssize(taken);
  }

  int rank_;
  Shape items_;
  std::array<AxisMap, max_rank> maps_{};
  std::array<std::vector<Bits>, max_rank> lists_;
};

/// A field, or now and then its interior, or what belongs to another part.
ViewRef subscripted_view(Dice& dice, const World& world) {
  if (!world.extras.empty() && world.extras.back()->shape.rank > 0 && dice.percent(25))
    return world.extras.back();
  const ViewRef field = dice.pick(world.fields);
  return dice.percent(20) ? interior_view(field, 1, {}) : field;
}

NodeRef slot_of_step(std::int64_t slots) {
  return with_index(Op::modulo, node_of(step_index()), slots);
}

/// The cell next to this one, as far as the view goes.
std::vector<NodeRef> next_cell(Dice& dice, std::vector<NodeRef> cell, const Shape& shape) {
  const int axis = dice.below(shape.rank);
  cell[axis] = with_index(Op::min, with_index(Op::add, cell[axis], 1), shape[axis] - 1);
  return cell;
}

/// Calls `body` as it is, or under a condition, or in both arms of a branch.
void perhaps_in_branch(Dice& dice, SolverValues& values, Callback<void()> body) {
  if (dice.percent(65)) return body();
  const std::uint64_t branch = record_if(values.condition(), body, {});
  if (dice.percent(40)) record_else(branch, body, {});
}

NodeRef through_variable(Dice& dice, SolverValues& values, Type type) {
  const ScratchRef variable = declare_scratch(ScratchKind::variable, type, 1, {});
  record_store(record_load(variable, {}), values.of_all(type));
  perhaps_in_branch(dice, values, [&] {
    const NodeRef held = record_load(variable, {});
    record_store(held, values.blend(held, values.of_all(type)));
  });
  return record_load(variable, {});
}

}  // namespace

SolverPart random_source(Dice& dice, World& world) {
  const ViewRef field = subscripted_view(dice, world);
  const ItemCells cells(dice, field->shape);
  const Type stored = dice.pick(world.types);
  const std::int64_t samples = dice.between(2, 9);
  // One for all items, or one for each.
  Shape wavelets = cells.items().rank < 3 && dice.percent(40) ? cells.items() : Shape{};
  wavelets.extents[wavelets.rank++] = samples;
  const ViewRef weights =
      dice.percent(30) ? world.add_extra(dice, stored, cells.items(), "weights") : nullptr;
  const ViewRef wavelet =
      dice.percent(60) ? world.add_extra(dice, stored, wavelets, "wavelet") : nullptr;
  const auto body = [=, &dice, &world](Ids ids) {
    NodeRef sample = node_of(step_index());
    if (dice.percent(30)) sample = operation(Op::add, {sample, ids[0]});
    sample = with_index(Op::modulo, sample, samples);
    std::vector<NodeRef> place(ids.begin(), ids.begin() + wavelets.rank - 1);
    place.push_back(sample);
    std::vector operands{
        wavelet
            ? record_load(wavelet, place)
            : record_load(make_table(stored, random_cells(dice, stored, samples)), {&sample, 1})};
    if (weights) operands.push_back(record_load(weights, ids));
    if (dice.percent(30)) operands.push_back(dice.pick(ids));
    const std::vector<NodeRef> cell = cells.subscripts(ids);
    const ViewRef other = dice.pick(world.fields);
    const bool has_the_cells =
        other->shape.rank == field->shape.rank &&
        std::ranges::equal(other->shape.extents, field->shape.extents, std::greater_equal());
    if (other->grid != field->grid && has_the_cells && dice.percent(60))
      operands.push_back(record_load(other, cell));
    SolverValues values(dice, world, operands);
    const Type type = value_type_of(field);
    const NodeRef amount =
        dice.percent(25) ? through_variable(dice, values, type) : values.of_all(type);
    perhaps_in_branch(dice, values, [&] {
      const NodeRef old = record_load(field, cell);
      if (world.allows_atomics(stored_type(field)) && dice.percent(30)) {
        record_atomic(AtomicKind::add, old, {}, amount, {});
      } else {
        record_store(old, dice.percent(80) ? values.blend(old, amount) : amount);
      }
    });
  };
  return [cells, body] { cells.for_each(body); };
}

SolverPart random_probe(Dice& dice, World& world) {
  const ViewRef field = subscripted_view(dice, world);
  const ItemCells cells(dice, field->shape);
  // Fewer slots than a tile has steps are written twice in one pass.
  const std::int64_t slots = cells.items().rank < 3 ? dice.pick({0, 2, 5, 16, 16}) : 0;
  const bool slots_come_first = dice.percent(50);
  Shape shape = cells.items();
  if (slots > 0) shape.extents[shape.rank++] = slots;
  if (slots > 0 && slots_come_first)
    std::rotate(shape.extents.begin(), &shape.extents[shape.rank - 1], &shape.extents[shape.rank]);
  const ViewRef trace = world.add_extra(dice, dice.pick(world.types), shape, "trace");
  const auto body = [=, &dice, &world](Ids ids) {
    const std::vector<NodeRef> cell = cells.subscripts(ids);
    std::vector operands{record_load(field, cell)};
    if (cells.items().cells() <= 8 && dice.percent(40))
      operands.push_back(record_load(field, next_cell(dice, cell, field->shape)));
    std::vector<NodeRef> place(ids.begin(), ids.end());
    if (slots > 0)
      place.insert(slots_come_first ? place.begin() : place.end(), slot_of_step(slots));
    if (slots == 0 && dice.percent(50)) operands.push_back(record_load(trace, place));
    SolverValues values(dice, world, operands);
    const auto store = [&] {
      const NodeRef sample = values.of_all(value_type_of(trace));
      record_store(record_load(trace, place), sample);
    };
    if (dice.percent(75)) return store();
    record_if(values.condition(), store, {});
  };
  return [cells, body] { cells.for_each(body); };
}

SolverPart random_history(Dice& dice, World& world, const ViewRef& scalar) {
  const Shape slots{1, {dice.pick({2, 5, 16}), 1, 1, 1}};
  const ViewRef history = world.add_extra(dice, stored_type(scalar), slots, "history");
  return [=] {
    const NodeRef value = make_read(scalar);
    const auto body = [&](Ids /*ids*/) {
      const NodeRef slot = slot_of_step(slots[0]);
      record_store(record_load(history, {&slot, 1}), value);
    };
    submit_items(Counts(1), nullptr, 1, body, {});
  };
}

SolverPart random_loop(Dice& dice, World& world) {
  const ViewRef field = dice.pick(world.fields);
  const ViewRef sum = world.add_extra(dice, Type::u32, Shape{1}, "sum");
  const auto body = [=, &dice, &world](Ids ids) {
    const auto add = [&](const Index& i) {
      const std::vector cell(field->shape.rank, node_of(i));
      const NodeRef value = record_load(field, cell), old = record_load(sum, ids);
      record_store(old, SolverValues(dice, world, {value, old}).of_all(Type::u32));
    };
    record_for(index_number(0), index_number(5), index_number(1), add, {});
  };
  return [body] { submit_items(Counts(1), nullptr, 1, body, {}); };
}

}  // namespace heddle::oracle
