#include "generator/lower/loop_nest.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

constexpr std::array<const char*, max_rank> axis_names{"x", "y", "z", "w"};

GroupOrder groups_of(Builder& builder, const Sweep& sweep, const Schedule& schedule,
                     const Coordinates& rim) {
  Coordinates counts{};
  Box inner;
  for (int axis = 0; axis < max_rank; ++axis) {
    const std::int64_t block = schedule.block(axis);
    counts[axis] = schedule.groups(sweep, axis);
    inner[axis] = inner_groups(counts[axis], sweep.cells[axis], rim[axis], [&](std::int64_t group) {
      return Interval{group * block, (group + 1) * block};
    });
  }
  return {builder, counts, inner};
}

}  // namespace

LoopNest::LoopNest(Builder& builder, const Sweep& sweep, const Schedule& schedule,
                   const Coordinates& rim)
    : builder_(builder),
      sweep_(sweep),
      schedule_(schedule),
      groups_(groups_of(builder, sweep, schedule, rim)) {
  for (int axis = 0; axis < max_rank; ++axis) loops_[axis] = loop_of(axis);
  // Guards go outside loops, and the loop along x goes innermost.
  for (const bool is_loop : {false, true}) {
    for (int axis = max_rank; axis-- > 0;) {
      const bool loops = schedule.span[axis] > 1 || (axis == 0 && schedule.march_axis < 0);
      if (axis != schedule.march_axis && loops == is_loop) order_.push_back(axis);
    }
  }
}

Value LoopNest::item_number() {
  Value number = builder_.index(0);
  for (int axis = 3; axis-- > 0;) {
    const Value before = builder_.times(number, schedule_.group[axis]);
    number = builder_.apply(Op::add, before, local_id(axis));
  }
  return builder_.named(number, "item");
}

LoopNest::Loop LoopNest::loop_of(int axis) {
  Builder& b = builder_;
  const std::int64_t unit = axis == 0 ? schedule_.width : 1;
  const std::string name = axis_names[axis];
  if (schedule_.span[axis] == 1) {
    return {b.named(b.times(groups_.global_id(axis, schedule_.group[axis]), unit), name), no_value,
            unit};
  }
  // The items of a group take turns, so that they stay side by side.
  const Value block = b.times(groups_.group_id(axis), schedule_.block(axis));
  const Value begin = b.apply(Op::add, block, b.times(local_id(axis), unit));
  return {b.named(begin, name + "_begin"), b.plus(block, schedule_.block(axis)),
          unit * schedule_.group[axis]};
}

Interval LoopNest::interior() const {
  Interval cells = overlap(sweep_.cells[0], {0, sweep_.extents[0]});
  for (const Access* access : sweep_.field_accesses()) {
    const std::int64_t origin = access->placement.axes[0].origin;
    if (is_contiguous(*access)) cells = overlap(cells, moved(access->plain_cells(0), -origin));
  }
  const std::int64_t width = schedule_.width;
  return {round_up(cells.begin, width), floor_div(cells.end, width) * width};
}

void LoopNest::emit_axis(int axis, Interval positions, Callback<void(Value)> body) {
  Builder& b = builder_;
  const Loop& loop = loops_[axis];
  const Range range{positions.begin, positions.end - 1};
  if (range.empty()) return;
  if (loop.end == no_value) {
    return b.branch(b.is_within(loop.begin, range), [&] { body(b.refine(loop.begin, range)); });
  }
  const Value begin = b.apply(Op::max, loop.begin, b.index(positions.begin));
  const Value end = b.apply(Op::min, loop.end, b.index(positions.end));
  if (schedule_.group[axis] == 1 && positions.size() <= loop.step) {
    const Value only = b.index(positions.begin);
    return b.branch(b.is_between(only, loop.begin, loop.end), [&] { body(only); });
  }
  b.loop(begin, b.named(end, std::string(axis_names[axis]) + "_end"), b.index(loop.step),
         axis_names[axis], body, range);
}

void LoopNest::emit_row(Callback<void(Value)> body) {
  const Interval row{0, sweep_.extents[0]}, inner = interior();
  const bool splits = inner.size() > 0 && inner != row;
  if (splits && schedule_.edges == Schedule::Edges::own_loops) {
    for (const Interval part : {Interval{0, inner.begin}, inner, Interval{inner.end, row.end}}) {
      emit_axis(0, part, body);
    }
  } else if (splits && schedule_.edges == Schedule::Edges::own_branch) {
    const Range range{inner.begin, inner.end - 1};
    emit_axis(0, row, [&](Value x) {
      builder_.branch(
          builder_.is_within(x, range), [&] { body(builder_.refine(x, range)); }, [&] { body(x); });
    });
  } else {
    emit_axis(0, row, body);
  }
}

void LoopNest::emit_inner_or_outer_row(const Position& position,
                                       Callback<void(const Position&)> body) {
  Builder& b = builder_;
  const Box inner = sweep_.inner_rows();
  const auto firsts = [&](int axis) {
    const std::int64_t taken = axis == schedule_.march_axis ? schedule_.span[axis] : 1;
    return Range{inner[axis].begin, inner[axis].end - taken};
  };
  Value is_inner = b.boolean(true);
  for (int axis = 1; axis < sweep_.rank; ++axis)
    is_inner = b.both(is_inner, firsts(axis).empty() ? b.boolean(false)
                                                     : b.is_within(position[axis], firsts(axis)));
  Position at = position;
  const auto with_x = [&](Value x) {
    at[0] = x;
    body(at);
  };
  const auto inner_row = [&] {
    for (int axis = 1; axis < sweep_.rank; ++axis) at[axis] = b.refine(at[axis], firsts(axis));
    const Box all = std::exchange(positions_, inner);
    emit_row(with_x);
    positions_ = all;
    at = position;
  };
  b.branch(is_inner, inner_row, [&] { emit_axis(0, positions_[0], with_x); });
}

void LoopNest::emit_from(std::size_t level, Position position,
                         Callback<void(const Position&)> body) {
  if (level == order_.size()) return body(position);
  const int axis = order_[level];
  const auto inner = [&](Value at) {
    position[axis] = at;
    emit_from(level + 1, position, body);
  };
  if (axis == 0)
    return schedule_.has_inner_rows ? emit_inner_or_outer_row(position, body) : emit_row(inner);
  emit_axis(axis, {0, sweep_.extents[axis]}, inner);
}

void LoopNest::emit(Callback<void(const Position&)> body) {
  Position first{};
  for (int axis = 0; axis < max_rank; ++axis) first[axis] = loops_[axis].begin;
  emit_from(0, first, body);
}

void LoopNest::march(Position position, Callback<void(const Position&)> step) {
  const int axis = schedule_.march_axis;
  emit_axis(axis, positions_[axis], [&](Value at) {
    position[axis] = at;
    step(position);
  });
}

}  // namespace heddle::detail
