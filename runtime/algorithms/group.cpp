// A few items each take a row of values serially. That needs far fewer barriers than a binary tree.
#include "runtime/algorithms/group.hpp"

#include <algorithm>
#include <heddle/runtime/algorithms/group.hpp>

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"
#include "elements/node_walk.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/exact_totals.hpp"
#include "runtime/algorithms/warps.hpp"

namespace heddle::detail {
namespace algorithms {
namespace {

constexpr std::int64_t row_length = 16;

struct Group {
  std::int64_t size;
  Value item;
};

Group open_group(const char* what, Where where) {
  const OpenGroup& group = require_group(what, where);
  Value item = group.item.back();
  for (int axis = group.size.rank - 2; axis >= 0; --axis) {
    item = item * group.size[axis] + group.item[axis];
  }
  return {group.size.cells(), item};
}

/// A gap after each row puts the rows in different banks of local memory.
Value padded(const Value& i) { return i + i / row_length; }

Memory padded_array(Type type, std::int64_t count, Where where) {
  return local_array(type, count + count / row_length, where);
}

/// Replaces each value in a row of `level` by the sum of those before it, and gives their total.
Value scan_row(const Memory& level, std::int64_t count, const Value& row, Type type) {
  const Variable running(Value(0).as(type));
  const Value length =
      count % row_length == 0 ? Value(row_length) : least(count - row * row_length, row_length);
  loop(length, [&](const Value& j) {
    const Value place = row * (row_length + 1) + j;
    const Value value = level[place];
    level.store({place}, running.get());
    running.set(running.get() + value);
  });
  return running.get();
}

Value reduce_in_rows(ReductionKind kind, const NodeRef& value, const Group& group, Where where) {
  const auto partial = local_array(value->type, group.size, where);
  partial.store({group.item}, value);
  barrier(where);
  for (std::int64_t count = group.size; count > 1; count = ceil_div(count, row_length)) {
    const std::int64_t rows = ceil_div(count, row_length);
    when(group.item < rows, [&] {
      const Variable result(partial[group.item]);
      loop(1, count / rows, 1, [&](const Value& j) {
        result.set(combine(kind, result.get(), partial[group.item + j * rows]));
      });
      if (count % rows != 0) {
        const Value last = group.item + count / rows * rows;
        when(last < count, [&] { result.set(combine(kind, result.get(), partial[last])); });
      }
      partial.store({group.item}, result.get());
    });
    barrier(where);
  }
  Value result = partial[0];
  barrier(where);  // in a loop, the array is about to be used again
  return result;
}

/// Gives every item the value of each warp's last item.
Values last_of_each_warp(const Value& value, const Group& group, Where where) {
  const Memory shared = local_array(value.type(), group.size / warp_size, where);
  when(group.item % warp_size == warp_size - 1,
       [&] { shared.store({group.item / warp_size}, value); });
  barrier(where);
  Values values;
  for (std::int64_t warp = 0; warp < group.size / warp_size; ++warp) values.push_back(shared[warp]);
  barrier(where);  // in a loop, the array is about to be used again
  return values;
}

NodeRef reduce_group(ReductionKind kind, const NodeRef& value, Where where) {
  const auto group = open_group("a reduction over a group", where);
  const Variable result(Value(0).as(value->type));
  const auto in_warps = [&] {
    Value partial = value;
    for (int bit = warp_size / 2; bit > 0; bit /= 2)
      partial = combine(kind, partial, from_other_lane(partial, bit));
    result.set(combine(kind, last_of_each_warp(partial, group, where)));
  };
  with_warps(group.size, in_warps, [&] { result.set(reduce_in_rows(kind, value, group, where)); });
  return result.get().node();
}

/// A barrier, after which each item compares any corner that might be its own with the first
/// item's.
void meet_at_one_corner(std::span<const NodeRef> corner, const Group& group, Where where) {
  bool may_differ = false;
  NodeWalk walk;
  for (const NodeRef& each : corner) {
    walk.add(*each, [&](const Node& node) {
      may_differ = may_differ || node.op == Op::item_id || is_pinned(node.op);
    });
  }
  if (!may_differ) return barrier(where);
  const Memory first = local_array(Type::i64, std::ssize(corner), where);
  when(group.item == 0, [&] {
    for (int axis = 0; axis < std::ssize(corner); ++axis) first.store({axis}, corner[axis]);
  });
  barrier(where);
  for (int axis = 0; axis < std::ssize(corner); ++axis)
    const Variable used(
        required(corner[axis], first[axis] == corner[axis], Requirement::one_corner));
}

void copy_box(Towards towards, const ScratchRef& tile, const ViewRef& field,
              std::span<const NodeRef> corner, Integers extents, Where where) {
  const auto group = open_group(towards == Towards::tile ? "group_load" : "group_store", where);
  const Shape& shape = live(field, where).shape;
  if (!tile) fail(where, "this LocalArray has been moved from");
  std::int64_t count = 1;
  for (const std::int64_t extent : extents) {
    const bool is_possible = extent >= 0 && extent <= tile->size;
    if (is_possible) count *= extent;
    if (!is_possible || count > tile->size) {
      fail(where, "a box with the extents {} does not fit a LocalArray of {} elements",
           describe(extents), tile->size);
    }
  }

  const Memory local(tile), global(field);
  const auto copy = [&](const Value& place) {
    auto cell = cell_at(place, extents);
    Value inside = place < count;
    for (int axis = 0; axis < shape.rank; ++axis) {
      cell[axis] = cell[axis] + corner[axis];
      inside = inside & (0 <= cell[axis]) & (cell[axis] < argument(shape[axis]));
    }
    if (towards == Towards::field) {
      when(inside, [&] { global.store(cell, local[place]); });
    } else {
      when(inside, [&] { local.store({place}, global.load(cell)); }).else_([&] {
        when(place < count, [&] { local.store({place}, 0); });
      });
    }
  };
  meet_at_one_corner(corner, group, where);
  if (count > 0) loop(0, count, group.size, [&](const Value& first) { copy(first + group.item); });
  barrier(where);
}

GroupSums sums_in_warps(const Value& value, const Group& group, Where where) {
  const Value lane = group.item % warp_size;
  Value upto = value;
  for (int by = 1; by < warp_size; by *= 2)
    upto = choose(by <= lane, from_earlier_lane(upto, by) + upto, upto);
  const Value within = choose(0 < lane, from_earlier_lane(upto, 1), 0);
  const Values totals = last_of_each_warp(upto, group, where);
  GroupSums sums{within, totals[0]};
  for (std::int64_t warp = 1; warp < std::ssize(totals); ++warp) {
    sums = {choose(group.item / warp_size == warp, sums.total + within, sums.before),
            sums.total + totals[warp]};
  }
  return sums;
}

Group open_for_sums(Where where) { return open_group("a prefix sum over a group", where); }

RowSums sums_in_rows(const Value& value, const Group& group, Where where) {
  // Each level holds the totals of the rows of the one before.
  std::vector levels{padded_array(value.type(), group.size, where)};
  levels[0].store({padded(group.item)}, value);
  barrier(where);
  for (std::int64_t count = group.size; count > 1; count = ceil_div(count, row_length)) {
    const std::int64_t rows = ceil_div(count, row_length);
    const Memory totals = padded_array(value.type(), rows, where);
    when(group.item < rows, [&] {
      totals.store({padded(group.item)}, scan_row(levels.back(), count, group.item, value.type()));
    });
    barrier(where);
    levels.push_back(totals);
  }

  RowSums sums{{}, levels.back()[0]};
  levels.pop_back();
  Value place = group.item;
  for (const Memory& level : levels) {
    sums.before.push_back(level[padded(place)]);
    place = place / row_length;
  }
  barrier(where);  // in a loop, the arrays are about to be used again
  return sums;
}

}  // namespace

Value RowSums::before_plus(Value more) const {
  for (const Value& sum : before) more = more + sum;
  return more;
}

// A warp's shuffles add in another order for each item, so these go by rows on every device.
FloatingGroupSums::FloatingGroupSums(const SplitSum& value, Where where)
    : ordinary_(sums_in_rows(value.ordinary, open_for_sums(where), where)),
      huge_(sums_in_rows(value.huge, open_for_sums(where), where)) {}

GroupSums group_sums(const Value& value, Where where) {
  const Group group = open_for_sums(where);
  const Variable before(Value(0).as(value.type())), total(Value(0).as(value.type()));
  const auto keep = [&](const GroupSums& sums) {
    before.set(sums.before);
    total.set(sums.total);
  };
  const auto in_rows = [&] {
    const RowSums sums = sums_in_rows(value, group, where);
    keep({sums.before_plus(Value(0).as(value.type())), sums.total});
  };
  with_warps(
      group.size, [&] { keep(sums_in_warps(value, group, where)); }, in_rows);
  return {before.get(), total.get()};
}

}  // namespace algorithms

NodeRef record_group_reduction(ReductionKind kind, const NodeRef& value, Where where) {
  const auto group = algorithms::open_group("a reduction over a group", where);
  const algorithms::ExactTotal total(kind, value, group.size);
  algorithms::Values reduced;
  for (const auto& operand : total.operands)
    reduced.emplace_back(algorithms::reduce_group(kind, operand.node(), where));
  return total.from(reduced).node();
}

NodeRef record_group_prefix_sum(Prefix prefix, const NodeRef& value, Where where) {
  if (is_floating(value->type)) {
    using algorithms::SplitSum;
    const SplitSum own = SplitSum::of(value);
    const SplitSum more = prefix == Prefix::inclusive ? own : SplitSum::zero(value->type);
    return algorithms::FloatingGroupSums(own, where).before_plus(more).joined().node();
  }
  const auto group = algorithms::open_for_sums(where);
  const auto before = algorithms::group_sums(value, where).before;
  // A variable uses it here, since an item that fails spoils the sums of all that follow.
  const algorithms::Variable sum(exact_prefix(prefix, before, value, group.item == group.size - 1));
  return sum.get().node();
}

void record_group_copy(Towards towards, const ScratchRef& tile, const ViewRef& field,
                       std::span<const NodeRef> corner, Integers extents, Where where) {
  algorithms::copy_box(towards, tile, field, corner, extents, where);
}

}  // namespace heddle::detail
