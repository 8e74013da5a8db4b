// The ids, guards and loops that take a work-item to each of its vectors of cells.
#pragma once

#include "generator/lower/group_order.hpp"
#include "generator/lower/vector_access.hpp"

namespace heddle::detail {

class LoopNest {
 public:
  LoopNest(Builder& builder, const Sweep& sweep, const Schedule& schedule, const Coordinates& rim);

  /// Calls `body` for each stretch of code that needs one. If the schedule marches, the position
  /// along that axis is the item's first, and `body` goes on with `march`.
  void emit(Callback<void(const Position&)> body);
  void march(Position position, Callback<void(const Position&)> step);

  const GroupOrder& groups() const { return groups_; }
  Value item_number();

 private:
  struct Loop {
    Value begin = no_value;
    Value end = no_value;
    std::int64_t step = 1;
  };

  Value local_id(int axis) { return builder_.id(Code::local_id, axis, schedule_.group[axis]); }
  Loop loop_of(int axis);
  /// The positions along x at which every lane is inside every grid and box.
  Interval interior() const;
  void emit_from(std::size_t level, Position position, Callback<void(const Position&)> body);
  void emit_row(Callback<void(Value)> body);
  void emit_inner_or_outer_row(const Position& position, Callback<void(const Position&)> body);
  /// The item's part of `positions`.
  void emit_axis(int axis, Interval positions, Callback<void(Value)> body);

  Builder& builder_;
  const Sweep& sweep_;
  const Schedule& schedule_;
  GroupOrder groups_;
  Box positions_ = box_of({sweep_.rank, sweep_.extents});  // that the present code is for
  std::vector<int> order_;                                 // outermost first
  std::array<Loop, max_rank> loops_;
};

}  // namespace heddle::detail
