#include "generator/lower/rings.hpp"

#include <algorithm>

#include "generator/lower/block_index.hpp"
#include "generator/lower/folds.hpp"

namespace heddle::detail {
namespace {

std::int64_t rows_of(const Access& access) {
  const Shape& shape = access.grid->shape;
  return shape[1] * shape[2] * shape[3];
}

std::int64_t ring_slots(const BlockInfo& blocks) {
  return 2 * blocks.ring * blocks.lanes * blocks.count;
}

/// The copies of a row: each ring in turn, then what fills up the last block's lanes.
Value slot_of_copy(Builder& b, const Grid& grid, Value copy) {
  const BlockInfo& blocks = grid.layout.blocks;
  BlockIndex index(b, blocks);
  const std::int64_t side = blocks.ring * blocks.lanes;
  const Value block = b.apply(Op::divide, copy, b.index(2 * side));
  const Value place = b.apply(Op::modulo, copy, b.index(2 * side));
  const Value is_after = b.apply(Op::less_equal, b.index(side), place);
  const Value skipped = b.select(is_after, b.times(index.stretch(block), blocks.lanes), b.index(0));
  const Value start = b.times(block, blocks.size);
  const Value in_ring = b.apply(Op::add, b.apply(Op::add, start, place), skipped);

  const Value beyond = b.apply(Op::max, b.plus(copy, -ring_slots(blocks)), b.index(0));
  const Value in_lanes = index.slot_of(b.plus(beyond, grid.shape[0]));
  return b.select(b.apply(Op::less, copy, b.index(ring_slots(blocks))), in_ring, in_lanes);
}

}  // namespace

Kernel lower_ring_refresh(std::span<const Access> accesses, const Slots& slots,
                          const Context& context) {
  Builder b;
  KernelOperands operands(b, context, slots);
  const Grid& first = *accesses.front().grid;
  const BlockInfo& blocks = first.layout.blocks;
  const std::int64_t copies = ring_slots(blocks) + floor_mod(-blocks.last_interior, blocks.lanes);
  const std::int64_t count = copies * rows_of(std::ranges::max(accesses, {}, rows_of));
  const Target& target = context.target;
  const std::int64_t group =
      std::min({std::int64_t{128}, target.max_chosen_group(), target.max_group_extents[0]});

  const Value id = b.id(Code::global_id, 0, round_up(count, group));
  const Value row = b.named(b.apply(Op::divide, id, b.index(copies)), "row");
  const Value slot =
      b.named(slot_of_copy(b, first, b.apply(Op::modulo, id, b.index(copies))), "to");
  BlockIndex index(b, blocks);
  const std::int64_t extent = first.shape[0];
  const Value cell = b.named(
      b.assume(index.cell_in(slot), {-blocks.ring, extent + blocks.lanes + blocks.ring}), "x");
  for (const Access& access : accesses) {
    const int memory = operands.memory(access, true);
    const int size = size_of(access.placement.type);
    const auto element = [&](Value in_row) {
      const Value place = b.apply(Op::add, b.times(row, access.grid->layout.strides[1]), in_row);
      return b.plus(b.times(place, access.grid->cell_bytes / size),
                    access.placement.byte_offset / size);
    };
    b.branch(b.apply(Op::less, row, b.index(rows_of(access))), [&] {
      const Value from = index.slot_of(fold(b, cell, extent, access.folds[0]));
      const Value value = b.load(memory, element(from));
      b.store(memory, element(slot), value);
    });
  }
  b.kernel().geometry[0] = {group, count, group};
  b.kernel().summary = "Refreshes the rings of blocks.";
  return std::move(b.kernel());
}

}  // namespace heddle::detail
