#include "generator/lower/group_order.hpp"

namespace heddle::detail {
namespace {

using GroupIds = std::array<Value, max_rank>;

/// Of the group that has this place in the box, which may go on round the ends of the axes.
GroupIds ids_in(Builder& b, const Box& box, Value place, const Coordinates& counts) {
  GroupIds ids{};
  place = b.apply(Op::max, place, b.index(0));
  for (int axis = 0; axis < max_rank; ++axis) {
    const Value size = b.index(box[axis].size());
    const Value id = b.plus(b.apply(Op::modulo, place, size), box[axis].begin);
    const Value is_inside = b.apply(Op::less, id, b.index(counts[axis]));
    ids[axis] = b.assume(b.select(is_inside, id, b.plus(id, -counts[axis])), {0, counts[axis] - 1});
    place = b.apply(Op::divide, place, size);
  }
  return ids;
}

}  // namespace

Interval inner_groups(std::int64_t count, Interval cells, std::int64_t rim,
                      Callback<Interval(std::int64_t)> cells_of) {
  if (rim == 0) return {0, count};
  Interval inner{0, count};
  while (inner.size() > 0 && cells_of(inner.begin).begin < cells.begin + rim) ++inner.begin;
  while (inner.size() > 0 && cells_of(inner.end - 1).end > cells.end - rim) --inner.end;
  return inner;
}

GroupOrder::GroupOrder(Builder& builder, const Coordinates& counts, const Box& inner)
    : b_(builder), counts_(counts) {
  const std::int64_t all = cells_in(box_of({max_rank, counts}));
  if (is_empty(inner) || cells_in(inner) == all) return;
  inner_ = cells_in(inner);
  const Value first =
      b_.assume(b_.argument({Argument::Kind::first_group}, Type::i64, "first_group"), {0, all - 1});
  const Value place =
      b_.assume(b_.apply(Op::add, first, b_.id(Code::group_id, 0, all)), {0, all - 1});
  // Each axis in turn adds its two ends to the groups so far.
  Box taken = inner;
  ids_ = ids_in(b_, inner, place, counts);
  for (int axis = 0; axis < max_rank; ++axis) {
    Box ends = taken;
    ends[axis] = {inner[axis].end, inner[axis].begin + counts[axis]};
    if (is_empty(ends)) continue;
    const Value is_earlier = b_.apply(Op::less, place, b_.index(cells_in(taken)));
    const GroupIds later = ids_in(b_, ends, b_.plus(place, -cells_in(taken)), counts);
    for (int k = 0; k < max_rank; ++k) ids_[k] = b_.select(is_earlier, ids_[k], later[k]);
    taken[axis] = {0, counts[axis]};
  }
  for (int axis = 0; axis < max_rank; ++axis) {
    if (counts[axis] > 1) b_.named(ids_[axis], std::string("group_") + "xyzw"[axis]);
  }
}

Value GroupOrder::group_id(int axis) const {
  if (inner_ > 0) return ids_[axis];
  if (axis < 2) return b_.id(Code::group_id, axis, counts_[axis]);
  const Value both = b_.id(Code::group_id, 2, counts_[2] * counts_[3]);
  if (counts_[3] == 1) return axis == 2 ? both : b_.index(0);
  return b_.apply(axis == 2 ? Op::modulo : Op::divide, both, b_.index(counts_[2]));
}

Value GroupOrder::global_id(int axis, std::int64_t group_size) const {
  if (inner_ == 0 && (axis < 2 || (axis == 2 && counts_[3] == 1)))
    return b_.id(Code::global_id, axis, counts_[axis] * group_size);
  const Value first = b_.times(group_id(axis), group_size);
  return b_.apply(Op::add, first, b_.id(Code::local_id, axis, group_size));
}

Value GroupOrder::number() const {
  Value number = b_.index(0);
  for (int axis = max_rank; axis-- > 0;) {
    const Value before = b_.times(number, counts_[axis]);
    number = b_.apply(Op::add, before, group_id(axis));
  }
  return number;
}

void GroupOrder::finish(const Coordinates& group_size) const {
  const Coordinates launched = inner_ > 0
                                   ? Coordinates{cells_in(box_of({max_rank, counts_})), 1, 1}
                                   : Coordinates{counts_[0], counts_[1], counts_[2] * counts_[3]};
  for (int axis = 0; axis < 3; ++axis)
    b_.kernel().geometry[axis] = {group_size[axis], launched[axis]};
  b_.kernel().inner_groups = inner_;
}

}  // namespace heddle::detail
