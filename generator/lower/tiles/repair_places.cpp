#include "generator/lower/tiles/repair_places.hpp"

#include "generator/lower/folds.hpp"

namespace heddle::detail {

RepairedCells repaired_cells(Builder& b, KernelOperands& operands, const Repairs& repairs,
                             int axis) {
  const Value group = b.id(Code::group_id, 0, repairs.groups());
  RepairedCells cells;
  std::int64_t first = 0;
  for (const auto& [listed, around] : repairs.lists) {
    const CellLookup& lookup = listed.lookup;
    const Value cube = clamp(b, b.plus(group, -first), {0, lookup.cubes - 1});
    const Value start = b.plus(operands.first_element(listed.table), lookup.cubes_at + axis);
    const Value entry = b.load(operands.memory(listed.table),
                               b.apply(Op::add, start, b.times(cube, lookup.box.rank)));
    const Value corner = clamp(b, b.convert(Type::i64, entry), {0, lookup.box[axis] - 1});
    const auto take = [&](Value& side, std::int64_t offset) {
      const Value own = b.plus(corner, offset);
      side = first == 0 ? own : b.select(b.apply(Op::less, group, b.index(first)), side, own);
    };
    take(cells.begin, around[axis].begin);
    take(cells.end, around[axis].end);
    first += lookup.cubes;
  }
  if (repairs.cascade.wraps[axis]) return cells;
  return {b.apply(Op::max, cells.begin, b.index(0)),
          b.apply(Op::min, cells.end, b.index(repairs.cascade.domain[axis]))};
}

}  // namespace heddle::detail
