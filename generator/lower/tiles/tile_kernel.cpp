#include "generator/lower/tiles/tile_kernel.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/lower/folds.hpp"
#include "generator/lower/parts.hpp"

namespace heddle::detail {

TileKernel::TileKernel(const Tiles& tiles, const Slots& slots, const Context& context, bool by_lane)
    : tiles_(tiles),
      cascade_(tiles.cascade),
      shape_(tiles.shape),
      operands_(b_, context, slots),
      reporter_(b_, operands_, context),
      vectors_{.width = shape_.width, .prefers_unaligned = !by_lane},
      vector_access_(b_, operands_, vectors_, context.options),
      element_access_(b_, operands_, elements_, context.options),
      by_lane_(by_lane),
      values_(cascade_.formula.size(), no_value),
      lanes_(cascade_.formula.size()) {
  for (const Cascade::Result& result : cascade_.results)
    operands_.memory(result.target, true, "_next");
  x_ = stretch_of(tiles.x, 0, "x");
  y_ = stretch_of(tiles.y, 1, "y");
  z_.start = z_.own_begin =
      b_.named(b_.times(b_.id(Code::group_id, 2, tiles.runs()), shape_.march), "first_plane");
  z_.own_end = b_.named(b_.apply(Op::min, b_.plus(z_.start, shape_.march),
                                 b_.index(cascade_.domain[cascade_.stream_axis()])),
                        "end_plane");
  if (context.rim == Coordinates{}) return;
  Parts parts(b_, context.rim);
  for (int axis = 0; axis < cascade_.domain.rank; ++axis) {
    const Stretch& tile = axis == 0 ? x_ : axis == cascade_.stream_axis() ? z_ : y_;
    parts.add_axis(axis, {0, cascade_.domain[axis]}, tile.own_begin, tile.own_end);
  }
  parts.skip();
}

TileKernel::Stretch TileKernel::stretch_of(const TileAxis& axis, int dimension, const char* name) {
  const Value tile = b_.id(Code::group_id, dimension, axis.count);
  const Value start =
      b_.named(b_.plus(b_.times(tile, axis.stride), axis.wraps ? -axis.halo_before : 0),
               fmt::format("tile_{}", name));
  const Value begin = b_.plus(start, axis.halo_before);
  const Value end = b_.apply(Op::min, b_.plus(begin, axis.stride), b_.index(axis.extent));
  if (axis.wraps) return {start, begin, end};
  const Value is_first = b_.apply(Op::equal, tile, b_.index(0));
  const Value own_begin = b_.select(is_first, b_.index(0), begin);
  const Value is_last = b_.apply(Op::equal, tile, b_.index(axis.count - 1));
  return {start, own_begin, b_.select(is_last, b_.index(axis.extent), end)};
}

/// Beyond the end of an axis that does not wrap, no value is used, and any cell will do.
Value TileKernel::into_domain(Value coordinate, int axis, std::int64_t unit) {
  const std::int64_t extent = cascade_.domain[axis];
  const Range inside{0, round_up(extent, unit) - unit}, known = b_.range(coordinate);
  if (!cascade_.wraps[axis] || (known.low >= 0 && known.high <= inside.high)) {
    return clamp(b_, coordinate, inside);
  }
  const Value raised = b_.plus(coordinate, round_up(std::max<std::int64_t>(-known.low, 0), extent));
  return b_.assume(b_.apply(Op::modulo, raised, b_.index(extent)), inside);
}

TileKernel::Cursor TileKernel::cursor_at(Value x, Value y, Value z) {
  Cursor cursor;
  cursor.position.fill(b_.index(0));
  if (cascade_.domain.rank == 3) cursor.position[1] = into_domain(y, 1, 1);
  cursor.position[cascade_.stream_axis()] = into_domain(z, cascade_.stream_axis(), 1);
  const Range known = b_.range(x);
  const bool stays_inside = known.low >= 0 && known.high + shape_.width <= cascade_.domain[0];
  if (cascade_.wraps[0] && cascade_.domain[0] % shape_.width != 0 && !stays_inside) {
    for (int lane = 0; lane < shape_.width; ++lane)
      cursor.lanes.push_back(into_domain(b_.plus(x, lane), 0, 1));
  } else {
    cursor.position[0] = into_domain(x, 0, shape_.width);
  }
  return cursor;
}

Value TileKernel::lane_x(const Cursor& cursor, int lane) {
  return cursor.lanes.empty() ? b_.plus(cursor.position[0], lane) : cursor.lanes[lane];
}

Value TileKernel::load(const Access& input, const Cursor& cursor) {
  b_.memory(operands_.memory(input)).is_invariant = true;
  const Box box = box_of(cascade_.domain);
  if (cursor.lanes.empty()) return vector_access_.load(input, cursor.position, box, from_memory);
  Values lanes;
  Position position = cursor.position;
  for (const Value x : cursor.lanes) {
    position[0] = x;
    lanes.push_back(element_access_.load(input, position, box, from_memory));
  }
  return b_.compose(lanes);
}

Value TileKernel::choose_by_lane(const Term& select) {
  const Values& conditions = lanes_[select.operands[0]];
  const Value if_true = values_[select.operands[1]], if_false = values_[select.operands[2]];
  if (std::ranges::count(conditions, conditions[0]) == shape_.width) {
    return b_.select(conditions[0], if_true, if_false);
  }
  Values lanes;
  for (int lane = 0; lane < shape_.width; ++lane) {
    const Value chosen = b_.extract(if_true, lane);
    lanes.push_back(b_.select(conditions[lane], chosen, b_.extract(if_false, lane)));
  }
  return b_.compose(lanes);
}

Value TileKernel::evaluate(TermId id, const Cursor& cursor, ValueSource source) {
  const Term& term = cascade_.formula[id];
  Values& lanes = lanes_[id];
  lanes.clear();
  if (term.op == Op::read) {
    const auto read = cascade_.read_of(id);
    return read ? source(*read) : load(cascade_.formula.access(id), cursor);
  }
  if (term.op == Op::coordinate) {
    if (term.bits != 0) return cursor.position[term.bits];
    for (int lane = 0; by_lane_ && lane < shape_.width; ++lane)
      lanes.push_back(lane_x(cursor, lane));
    return cursor.lanes.empty() ? b_.ramp(cursor.position[0], 1, shape_.width)
                                : b_.compose(cursor.lanes);
  }
  const auto has_lanes = [&](TermId operand) { return !lanes_[operand].empty(); };
  const auto is_geometry = [&](TermId operand) {
    return has_lanes(operand) || b_[values_[operand]].lanes == 1;
  };
  const auto apply = [&](int lane) {
    Values operands;
    for (const TermId each : term.operands) {
      operands.push_back(lane >= 0 && has_lanes(each) ? lanes_[each][lane] : values_[each]);
    }
    return operands_.evaluate(term, std::move(operands));
  };
  if (!is_floating(term.type) && std::ranges::any_of(term.operands, has_lanes) &&
      std::ranges::all_of(term.operands, is_geometry)) {
    for (int lane = 0; lane < shape_.width; ++lane) lanes.push_back(apply(lane));
    return b_.compose(lanes);
  }
  return term.op == Op::select && has_lanes(term.operands[0]) ? choose_by_lane(term) : apply(-1);
}

void TileKernel::evaluate(std::span<const TermId> terms, const Cursor& cursor, ValueSource source) {
  for (const TermId id : terms) values_[id] = evaluate(id, cursor, source);
}

Value TileKernel::owns(Value x, Value y, Value z) {
  const Value owns_x = b_.is_between(x, x_.own_begin, x_.own_end);
  const Value owns_row = b_.both(owns_x, b_.is_between(y, y_.own_begin, y_.own_end));
  return b_.both(owns_row, b_.is_between(z, z_.own_begin, z_.own_end));
}

/// What a tile computes for other cells than its own may be anything.
void TileKernel::report(const Cascade::StepCheck& check, Value x, Value y, Value z) {
  b_.branch(b_.any_lane(values_[check.fails]), [&] {
    Value fails = b_.both(values_[check.fails], owns(x, y, z));
    Values cell;
    for (int axis = 0; axis < cascade_.domain.rank; ++axis) {
      const Value at = axis == 0                        ? b_.ramp(x, 1, shape_.width)
                       : axis == cascade_.stream_axis() ? z
                                                        : y;
      const Interval cells = check.box[axis];
      fails = b_.both(fails, b_.is_within(at, {cells.begin, cells.end - 1}));
      cell.push_back(b_.plus(at, -cells.begin));
    }
    reporter_.report(fails, check.check, cell, check.step);
  });
}

Values TileKernel::compute(const Cascade::Level& level, Value x, Value y, Value z,
                           ValueSource source) {
  evaluate(level.terms, cursor_at(x, y, z), source);
  for (const Cascade::StepCheck& check : level.checks) report(check, x, y, z);
  Values results;
  for (const int value : level.values) results.push_back(values_[cascade_.values[value].bits]);
  return results;
}

void TileKernel::store(const Cascade::Level& level, const Values& values, Value x, Value y,
                       Value z) {
  std::vector<std::pair<const Access*, Value>> stores;
  for (const Cascade::Result& result : cascade_.results) {
    const auto found = std::ranges::find(level.values, result.value);
    if (found != level.values.end())
      stores.emplace_back(&result.target, values[found - level.values.begin()]);
  }
  if (stores.empty()) return;
  b_.branch(owns(x, y, z), [&] {
    Position position;
    position.fill(b_.index(0));
    const auto place = [&](int axis, Value coordinate) {
      position[axis] = b_.refine(coordinate, {0, cascade_.domain[axis] - 1});
    };
    place(0, x);
    if (cascade_.domain.rank == 3) place(1, y);
    place(cascade_.stream_axis(), z);
    for (const auto& each : stores)
      vector_access_.store({&each, 1}, position, box_of(each.first->grid->shape));
  });
}

void TileKernel::keep_loads_ahead() {
  const auto keep_order = [&](const Access& access) {
    b_.memory(operands_.memory(access)).keeps_order = true;
  };
  for (const Cascade::Result& result : cascade_.results) keep_order(result.target);
  for (const Cascade::Level& level : cascade_.levels) {
    if (level.is_load) keep_order(cascade_.formula.access(cascade_.values[level.values[0]].bits));
  }
}

Kernel TileKernel::finish(Value is_first_item, std::int64_t group_size) {
  const std::array<std::int64_t, 3> counts{tiles_.x.count, tiles_.y.count, tiles_.runs()};
  for (int axis = 0; axis < 3; ++axis) {
    const Value group = b_.id(Code::group_id, axis, counts[axis]);
    is_first_item = b_.both(is_first_item, b_.apply(Op::equal, group, b_.index(0)));
    b_.kernel().geometry[axis] = {axis == 0 ? group_size : 1, counts[axis]};
  }
  const auto scalar = [&](TermId term) {
    const Value zero = b_.index(0);
    evaluate(cascade_.formula.needed_by({&term, 1}), cursor_at(zero, zero, zero),
             [](const Cascade::Read&) -> Value { internal_error("a scalar reads a field"); });
    return values_[term];
  };
  for (const Cascade::StepCheck& check : cascade_.scalar_checks) {
    b_.branch(is_first_item,
              [&] { reporter_.report(scalar(check.fails), check.check, {}, check.step); });
  }
  for (const Cascade::Result& result : cascade_.results) {
    if (result.value >= 0) continue;
    b_.branch(is_first_item, [&] {
      const Value bits = scalar(result.bits);
      b_.store(operands_.memory(result.target), b_.index(0), bits);
    });
  }
  Shape tile{cascade_.domain.rank, {tiles_.x.size, tiles_.y.size, 1, 1}};
  if (tile.rank > 1) tile.extents[cascade_.stream_axis()] = shape_.march;
  b_.kernel().work = cascade_.work();
  b_.kernel().summary =
      fmt::format("{} cells, {} steps a pass, in overlapping tiles of {} at vector width {}.",
                  describe(cascade_.domain), cascade_.steps, describe(tile), shape_.width);
  return std::move(b_.kernel());
}

}  // namespace heddle::detail
