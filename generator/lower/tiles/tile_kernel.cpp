#include "generator/lower/tiles/tile_kernel.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "generator/lower/tiles/repair_places.hpp"
#include "generator/lower/tiles/tile_tail.hpp"

namespace heddle::detail {

TileKernel::TileKernel(const Tiles& tiles, const TileBuffers& buffers, const Context& context)
    : tiles_(tiles),
      cascade_(tiles.cascade),
      shape_(tiles.shape),
      on_gpu_(context.target.architecture == Architecture::gpu),
      partials_(buffers.partials),
      operands_(b_, context, buffers.slots),
      terms_(b_, operands_, cascade_, shape_.width, on_gpu_, context) {
  for (const Cascade::Result& result : cascade_.results) {
    if (result.value >= 0) operands_.memory(result.target, true, "_next");
  }
  tiles.repairs != nullptr ? place_at_points(*tiles.repairs)
                           : place_side_by_side(cascade_.is_plain ? context.rim : Coordinates{});

  for (const Cascade::Level& level : cascade_.levels) {
    for (const Cascade::Part& part : level.parts) {
      if (part.guard && cascade_.is_rare(part) &&
          std::ranges::count(rare_guards_, part.guard->box) == 0)
        rare_guards_.push_back(part.guard->box);
    }
  }
  // A GPU's item adds up its patch first, and a CPU's has vectors.
  for (const Cascade::Total& total : cascade_.totals) {
    accumulators_.emplace_back(
        b_, total.kind, cascade_.formula[total.value].type, on_gpu_ ? 1 : shape_.width,
        shape_.march * (on_gpu_ ? 1 : tiles.y.size * shape_.items_x), context.target.architecture);
  }
}

void TileKernel::place_side_by_side(const Coordinates& rim) {
  const int stream = cascade_.stream_axis();
  const Interval planes = cascade_.wanted_planes(), all_planes{0, cascade_.domain[stream]};
  Interval inner = overlap(planes, {rim[stream], all_planes.end - rim[stream]});
  // A GPU's groups all run at once, so those that wait for a halo get short runs of their own.
  const bool has_ends = on_gpu_ && rim[stream] > 0 && inner.size() > 2 * rim[stream];
  if (!has_ends) inner = planes;
  const std::int64_t runs = ceil_div(inner.size(), shape_.march) + (has_ends ? 2 : 0);

  const auto across = [&](const TileAxis& axis, std::int64_t depth) {
    return inner_groups(axis.count, {0, axis.extent}, depth,
                        [&](std::int64_t tile) { return axis.own_cells(tile); });
  };
  const auto planes_of = [&](std::int64_t run) {
    return overlap(planes, moved({run * shape_.march, (run + 1) * shape_.march}, planes.begin));
  };
  groups_.emplace(
      b_, Coordinates{tiles_.x.count, tiles_.y.count, runs, 1},
      Box{across(tiles_.x, rim[0]), across(tiles_.y, stream == 2 ? rim[1] : 0),
          has_ends ? Interval{1, runs - 1} : inner_groups(runs, all_planes, rim[stream], planes_of),
          Interval{0, 1}});

  if (on_gpu_) terms_.set_rows(tiles_.y, shape_.rows);
  x_ = stretch_of(tiles_.x, 0, "x");
  y_ = stretch_of(tiles_.y, 1, "y");
  const Value run = groups_->group_id(2);
  Value begin = b_.plus(b_.times(run, shape_.march), inner.begin - (has_ends ? shape_.march : 0));
  Value end = b_.apply(Op::min, b_.plus(begin, shape_.march), b_.index(inner.end));
  if (has_ends) {
    const auto is_run = [&](std::int64_t place) {
      return b_.apply(Op::equal, run, b_.index(place));
    };
    begin =
        b_.select(is_run(0), b_.index(planes.begin), b_.apply(Op::min, begin, b_.index(inner.end)));
    begin = b_.refine(begin, {planes.begin, inner.end});
    end = b_.select(is_run(runs - 1), b_.index(planes.end), end);
  }
  z_.start = z_.own_begin = b_.named(begin, "first_plane");
  z_.own_end = b_.named(end, "end_plane");
}

void TileKernel::place_at_points(const Repairs& repairs) {
  const auto along = [&](int axis) {
    const auto [begin, end] = repaired_cells(b_, operands_, repairs, axis);
    return Stretch{b_.plus(begin, -cascade_.halo_before[axis]), begin, end};
  };
  x_ = along(0);
  y_ = cascade_.domain.rank == 3 ? along(1) : Stretch{b_.index(0), b_.index(0), b_.index(1)};
  z_ = along(cascade_.stream_axis());
}

TileKernel::Stretch TileKernel::stretch_of(const TileAxis& axis, int dimension, const char* name) {
  const Value tile = groups_->group_id(dimension);
  const Value start = b_.named(
      b_.plus(b_.times(tile, axis.stride), axis.wraps ? axis.own.begin - axis.halo_before : 0),
      fmt::format("tile_{}", name));
  const Value begin = b_.plus(start, axis.halo_before);
  const Value end = b_.apply(Op::min, b_.plus(begin, axis.stride), b_.index(axis.own.end));
  if (axis.wraps) return {start, begin, end};
  const Value is_first = b_.apply(Op::equal, tile, b_.index(0));
  const Value own_begin = b_.select(is_first, b_.index(0), begin);
  const Value is_last = b_.apply(Op::equal, tile, b_.index(axis.count - 1));
  return {start, own_begin, b_.select(is_last, b_.index(axis.extent), end)};
}

Value TileKernel::owns_row(Value x, Value y) {
  const Value owns_x = b_.is_between(x, x_.own_begin, x_.own_end);
  return b_.both(owns_x, b_.is_between(y, y_.own_begin, y_.own_end));
}

Value TileKernel::owns(Value x, Value y, Value z) {
  const Value in_plane = owns_row(x, y);
  return b_.both(in_plane, b_.is_between(z, z_.own_begin, z_.own_end));
}

Value TileKernel::is_in_row(Value x) {
  const std::int64_t extent = cascade_.domain[0], last = extent / shape_.width * shape_.width;
  if (last == extent) return b_.boolean(true);
  if (!on_gpu_) return b_.apply(Op::less, b_.ramp(x, 1, shape_.width), b_.index(extent));
  Values lanes(shape_.width, b_.apply(Op::less, x, b_.index(last)));
  std::fill_n(lanes.begin(), extent - last, b_.boolean(true));
  return b_.compose(lanes);
}

void TileKernel::evaluate(std::span<const TermId> terms, const Patch& patch, int row) {
  terms_.use_row(row);
  terms_.evaluate(terms, [&](TermId id) {
    const auto read = cascade_.read_of(id);
    if (!read) internal_error("a level reads a total");
    return patch.source(*read, row);
  });
}

/// Each item adds the same terms in the same order, however many steps the tile has.
void TileKernel::run_part(const Cascade::Part& part, std::span<const TermId> terms,
                          const Patch& patch, Callback<void(int)> then) {
  Values sums(part.totals.size(), no_value);
  for (int row = 0; row < patch.rows; ++row) {
    evaluate(terms, patch, row);
    const Value y = b_.plus(patch.y, row);
    terms_.check_and_emit(part, [&] {
      const Value owned = owns(patch.x, y, patch.z);
      return b_.both(owned, is_in_row(patch.x));
    });
    for (std::size_t k = 0; k < sums.size(); ++k) {
      Accumulator& accumulator = accumulators_[part.totals[k]];
      const Cascade::Total& total = cascade_.totals[part.totals[k]];
      const Value value = terms_[total.value],
                  counts = b_.both(terms_[total.counts], is_in_row(patch.x));
      if (!on_gpu_) {
        b_.branch(owns(patch.x, y, patch.z), [&] { accumulator.add(value, counts); });
        continue;
      }
      const Value lanes =
          accumulator.combine_lanes(accumulator.masked(value, counts), shape_.width);
      const Value own = accumulator.masked(lanes, owns_row(patch.x, y));
      sums[k] = row == 0 ? own : accumulator.combine(sums[k], own);
    }
    then(row);
  }
  for (std::size_t k = 0; on_gpu_ && k < sums.size(); ++k)
    accumulators_[part.totals[k]].add(sums[k], b_.is_between(patch.z, z_.own_begin, z_.own_end));
}

void TileKernel::run_guarded_part(const Cascade::Part& part, const Cascade::Level& level,
                                  const Patch& patch) {
  const bool is_skipped = skips_rare_parts_ && cascade_.is_rare(part);
  const auto [box, listed] = part.guard.value_or(Cascade::Guard{});
  std::vector<TermId> selects;  // but for those that an earlier part has left
  for (const int value : part.values) {
    const TermId bits = cascade_.values[value].bits;
    if (std::ranges::binary_search(part.guarded_terms, bits)) selects.push_back(bits);
  }
  std::vector<std::vector<int>> variables(patch.rows);
  Value touches = b_.boolean(false), is_marked = b_.boolean(!listed);
  for (int row = 0; row < patch.rows; ++row) {
    evaluate(part.terms, patch, row);
    for (const TermId select : selects) {
      const Value otherwise = terms_[cascade_.formula[select].operands[2]];
      terms_.set(select, otherwise);
      if (!is_skipped) variables[row].push_back(b_.declare("patched", shape_.width, otherwise));
    }
    if (is_skipped) continue;
    touches = b_.apply(Op::bit_or, touches, terms_.touches(box));
    if (listed && row % CellLookup::mark_rows == 0)
      is_marked = b_.apply(Op::bit_or, is_marked, terms_.is_marked(box, *listed));
  }
  b_.branch(b_.both(touches, is_marked), [&] {
    run_part(part, part.guarded_terms, patch, [&](int row) {
      for (std::size_t k = 0; k < selects.size(); ++k)
        b_.set(variables[row][k], terms_[selects[k]]);
      store(part, level, patch.x, b_.plus(patch.y, row), patch.z);
    });
  });
  for (int row = 0; row < patch.rows; ++row) {
    terms_.use_row(row);
    for (std::size_t k = 0; k < variables[row].size(); ++k)
      terms_.set(selects[k], b_.get(variables[row][k]));
  }
}

void TileKernel::compute(const Cascade::Level& level, Value x, Value y, Value z, int rows,
                         ValueSource source, ValueSink sink) {
  const Patch patch{x, y, z, rows, source};
  for (int row = 0; row < rows; ++row) {
    terms_.use_row(row);
    terms_.move_to(x, b_.plus(y, row), z);
  }
  for (const Cascade::Part& part : level.parts) {
    if (part.guard) {
      run_guarded_part(part, level, patch);
      continue;
    }
    run_part(part, part.terms, patch, [&](int row) {
      if (&part != &level.parts.back()) return;
      Values values;
      for (const int value : level.values) values.push_back(terms_[cascade_.values[value].bits]);
      sink(values, row);
      store(part, level, x, b_.plus(y, row), z);
    });
  }
}

void TileKernel::store(const Cascade::Part& part, const Cascade::Level& level, Value x, Value y,
                       Value z) {
  std::vector<std::pair<const Cascade::Result*, Value>> stores;
  for (const Cascade::Result& result : cascade_.results) {
    const auto has_it = [&](const Cascade::Part& each) {
      return std::ranges::count(each.values, result.value) > 0;
    };
    const auto maker = std::ranges::find_if(level.parts, has_it);
    if (maker != level.parts.end() &&
        &part == (maker->guard == Cascade::Guard{result.box} ? &*maker : &level.parts.back()))
      stores.emplace_back(&result, terms_[cascade_.values[result.value].bits]);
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
    if (tiles_.repairs != nullptr) position = terms_.position();
    for (const auto& [result, value] : stores) {
      const std::pair stored(&result->target, value);
      terms_.vectors().store({&stored, 1}, position, result->box);
    }
  });
}

void TileKernel::keep_loads_ahead() {
  const auto keep_order = [&](const Access& access) {
    b_.memory(operands_.memory(access)).keeps_order = true;
  };
  for (const Cascade::Result& result : cascade_.results) {
    if (result.value >= 0) keep_order(result.target);
  }
  for (const Cascade::Level& level : cascade_.levels) {
    if (level.is_load) keep_order(cascade_.formula.access(cascade_.values[level.values[0]].bits));
  }
}

void TileKernel::store_partials(Value item, std::int64_t group_size) {
  Values totals;
  for (Accumulator& accumulator : accumulators_) totals.push_back(accumulator.total());
  Accumulator::combine_group(b_, accumulators_, totals, item, group_size);
  const Value group = groups_->number();
  b_.branch(b_.apply(Op::equal, item, b_.index(0)), [&] {
    for (std::size_t k = 0; k < totals.size(); ++k) {
      const int memory = operands_.memory(partials_[k], true);
      b_.store(memory, group, b_.convert(b_.memory(memory).type, totals[k]));
    }
  });
}

Kernel TileKernel::finish_repairs(const Repairs& repairs, std::int64_t group_size) {
  const std::int64_t cells = tiles_.x.size * tiles_.y.size * shape_.march;
  b_.kernel().geometry[0] = {group_size, repairs.groups()};
  b_.kernel().resident_groups = shape_.resident;
  b_.kernel().work = cascade_.work();
  b_.kernel().work.cells = repairs.groups() * cells;
  b_.kernel().summary =
      fmt::format("Repeats the pass with its points, in {} tiles around them.", repairs.groups());
  return std::move(b_.kernel());
}

Kernel TileKernel::finish(Value item, std::int64_t group_size) {
  if (tiles_.repairs != nullptr) return finish_repairs(*tiles_.repairs, group_size);
  Value is_first = b_.apply(Op::equal, item, b_.index(0));
  for (int axis = 0; axis < 3; ++axis)
    is_first = b_.both(is_first, b_.apply(Op::equal, groups_->group_id(axis), b_.index(0)));
  groups_->finish({group_size, 1, 1, 1});

  if (!accumulators_.empty()) {
    store_partials(item, group_size);
  } else if (!cascade_.tail.terms.empty()) {
    b_.branch(is_first, [&] { run_tail(b_, operands_, terms_, cascade_, {}); });
  }
  Shape tile{cascade_.domain.rank, {tiles_.x.size, tiles_.y.size, 1, 1}};
  if (tile.rank > 1) tile.extents[cascade_.stream_axis()] = shape_.march;
  b_.kernel().resident_groups = shape_.resident;
  b_.kernel().work = cascade_.work();
  b_.kernel().summary = fmt::format(
      "{} cells, {}in overlapping tiles of {} at vector width {}.", describe(cascade_.domain),
      cascade_.steps > 1 ? fmt::format("{} steps a pass, ", cascade_.steps) : "", describe(tile),
      shape_.width);
  return std::move(b_.kernel());
}

}  // namespace heddle::detail
