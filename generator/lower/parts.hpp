// Lets a kernel run in two launches, so that its inner groups need not wait for a halo.
#pragma once

#include "generator/graph/access.hpp"
#include "generator/ir/builder.hpp"

namespace heddle::detail {

class Parts {
 public:
  Parts(Builder& builder, const Coordinates& rim) : b_(builder), rim_(rim) {}

  /// Along this axis the group has the cells from `begin` to `end`, of all that are `cells`.
  void add_axis(int axis, Interval cells, Value begin, Value end) {
    if (rim_[axis] == 0) return;
    const Value is_past_start = b_.apply(Op::less_equal, b_.index(cells.begin + rim_[axis]), begin);
    const Value is_before_end = b_.apply(Op::less_equal, end, b_.index(cells.end - rim_[axis]));
    is_inner_ = b_.both(is_inner_, b_.both(is_past_start, is_before_end));
  }

  /// Ends the groups of the part that the launch skips, if there are two parts.
  void skip() {
    if (b_.literal(is_inner_)) return;
    const auto number = [&](GroupSet part) { return b_.index(static_cast<std::int64_t>(part)); };
    const Value skipped = b_.argument({Argument::Kind::skipped_part}, Type::i64, "skipped_part");
    const Value own = b_.select(is_inner_, number(GroupSet::inner), number(GroupSet::rim));
    b_.branch(b_.apply(Op::equal, skipped, own), [&] { b_.jump(Jump::return_item); });
  }

 private:
  Builder& b_;
  const Coordinates& rim_;
  Value is_inner_ = b_.boolean(true);
};

}  // namespace heddle::detail
