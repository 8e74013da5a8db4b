// Between a cell's coordinate along x and its slot in a row of blocks.
//
// A block is `ring` vectors of neighbours, its own cells, and `ring` more vectors. Lane k of the
// vectors walks through the k-th stretch of the block's cells, so the cell after the one in any
// slot is `lanes` slots further on.
#pragma once

#include <heddle/elements/layout.hpp>
#include <heddle/elements/op.hpp>

namespace heddle::detail {

/// Computes with a Formula's terms or a Builder's values.
template <class Algebra>
class BlockIndex {
 public:
  BlockIndex(Algebra& algebra, const BlockInfo& blocks) : algebra_(algebra), blocks_(blocks) {}

  /// Where the cell lives, as opposed to any copy in a ring.
  int slot_of(int cell) {
    const int block = with(Op::divide, cell, blocks_.interior);
    const int within = with(Op::modulo, cell, blocks_.interior);
    const int start = with(Op::multiply, block, blocks_.size);
    int place = within;
    if (blocks_.lanes > 1) {
      const int length = stretch(block);
      const int vector = algebra_.apply(Op::modulo, within, length);
      const int first_lane = with(Op::multiply, vector, blocks_.lanes);
      place = algebra_.apply(Op::add, first_lane, algebra_.apply(Op::divide, within, length));
    }
    return with(Op::add, algebra_.apply(Op::add, start, place), blocks_.ring * blocks_.lanes);
  }

  /// The cell that a slot holds or copies. It may lie beyond the grid.
  int cell_in(int slot) {
    const int block = block_of(slot);
    const int lane = with(Op::modulo, slot, blocks_.lanes);
    const int start = with(Op::multiply, block, blocks_.interior);
    const int before = algebra_.apply(Op::multiply, lane, stretch(block));
    return algebra_.apply(Op::add, algebra_.apply(Op::add, start, before), vector_of(slot));
  }

  int is_outside_ring(int slot) {
    const int vector = vector_of(slot);
    const int has_begun = algebra_.apply(Op::less_equal, algebra_.index(0), vector);
    const int goes_on = algebra_.apply(Op::less, vector, stretch(block_of(slot)));
    return algebra_.apply(Op::bit_and, has_begun, goes_on);
  }

  /// The cells that each lane of the block has.
  int stretch(int block) {
    const int is_last = with(Op::equal, block, blocks_.count - 1);
    const int last = algebra_.index(blocks_.last_size / blocks_.lanes - 2 * blocks_.ring);
    return algebra_.select(is_last, last, algebra_.index(blocks_.interior / blocks_.lanes));
  }

 private:
  int with(Op op, int value, std::int64_t number) {
    return algebra_.apply(op, value, algebra_.index(number));
  }
  int block_of(int slot) { return with(Op::divide, slot, blocks_.size); }
  /// Counted from the block's first vector of its own.
  int vector_of(int slot) {
    const int vector = with(Op::divide, with(Op::modulo, slot, blocks_.size), blocks_.lanes);
    return with(Op::subtract, vector, blocks_.ring);
  }

  Algebra& algebra_;
  const BlockInfo& blocks_;
};

}  // namespace heddle::detail
