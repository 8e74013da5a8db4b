// One item streams through a tile, row by row. Each level keeps its latest planes in a ring that is
// small enough to stay in the core's cache.
#include <fmt/core.h>

#include <algorithm>

#include "generator/lower/tiles/tile_kernel.hpp"

namespace heddle::detail {
namespace {

/// Vectors that a read along x may pass the ends of a ring by. What it finds there is thrown away.
std::int64_t margin_of(const Tiles& tiles) {
  std::int64_t reach = 0;
  for (const Cascade::Level& level : tiles.cascade.levels) {
    for (const Cascade::Read& read : level.reads) {
      const std::int64_t rows = tiles.cascade.domain.rank == 3 ? std::abs(read.offsets[1]) : 0;
      reach = std::max(reach, rows * tiles.x.size + std::abs(read.offsets[0]));
    }
  }
  return ceil_div(reach, tiles.shape.width);
}

std::int64_t plane_vectors(const Tiles& tiles) { return tiles.y.size * tiles.shape.items_x; }

/// In cells; 0 for a value that is only stored.
std::int64_t ring_size(const Tiles& tiles, std::size_t value, std::int64_t margin) {
  const std::int64_t planes = tiles.timing.oldest[value] + 1;
  return planes == 0 ? 0 : (planes * plane_vectors(tiles) + 2 * margin) * tiles.shape.width;
}

class CpuTiles : TileKernel {
 public:
  CpuTiles(const Tiles& tiles, const TileBuffers& buffers, const Context& context)
      : TileKernel(tiles, buffers, context), timing_(tiles.timing), margin_(margin_of(tiles)) {}

  Kernel lower() {
    for (std::size_t value = 0; value < cascade_.values.size(); ++value) {
      const Type type = cascade_.formula[cascade_.values[value].bits].type;
      const std::int64_t size = ring_size(tiles_, value, margin_);
      rings_.push_back(size == 0 ? -1
                                 : b_.add_memory({Space::local, type, fmt::format("ring{}", value),
                                                  shape_.width, size}));
    }
    const Value first = b_.plus(z_.own_begin, timing_.first);
    b_.loop(first, b_.plus(z_.own_end, timing_.last), b_.index(1), "time", [&](Value time) {
      for (int level = 0; level < std::ssize(cascade_.levels); ++level) emit_plane(level, time);
    });
    return finish(b_.index(0), 1);
  }

 private:
  struct Span {
    Value begin = no_value;
    Value end = no_value;
    Range known;
  };

  /// The coordinates at which a level's values are needed.
  Span needed(int level, int axis, const Stretch& tile) {
    const Cascade::Level& own = cascade_.levels[level];
    Value begin = b_.plus(tile.own_begin, -own.halo_before[axis]);
    Value end = b_.plus(tile.own_end, own.halo_after[axis]);
    if (!cascade_.wraps[axis]) {
      begin = b_.apply(Op::max, begin, b_.index(0));
      end = b_.apply(Op::min, end, b_.index(cascade_.domain[axis]));
    }
    return {begin, end, {b_.range(begin).low, b_.range(end).high - 1}};
  }

  void emit_plane(int level, Value time) {
    const Span planes = needed(level, cascade_.stream_axis(), z_);
    const Value plane = b_.plus(time, -timing_.lags[level]);
    b_.branch(b_.is_between(plane, planes.begin, planes.end), [&] {
      const Value z = b_.named(b_.refine(plane, planes.known), "z");
      if (cascade_.domain.rank < 3) return emit_row(level, b_.index(0), z);
      const Span rows = needed(level, 1, y_);
      b_.loop(
          rows.begin, rows.end, b_.index(1), "y", [&](Value y) { emit_row(level, y, z); },
          rows.known);
    });
  }

  Value meets(const Box& guard, Value y, Value z) {
    const Interval rows = guard[cascade_.domain.rank == 3 ? 1 : 3],
                   planes = guard[cascade_.stream_axis()];
    const Value in_rows = b_.is_within(y, {rows.begin, rows.end - 1});
    return b_.both(in_rows, b_.is_within(z, {planes.begin, planes.end - 1}));
  }

  /// One loop for the vectors that meet no edge, and one for those before and after them.
  void emit_row(int level, Value y, Value z) {
    const std::int64_t width = shape_.width;
    const Interval inner_x = cascade_.interior[0],
                   inner_y = cascade_.interior[cascade_.domain.rank == 3 ? 1 : 3];
    const Interval inner_z = cascade_.interior[cascade_.stream_axis()];
    const Range xs{round_up(inner_x.begin, width), floor_div(inner_x.end, width) * width - width};
    const Range ys{inner_y.begin, inner_y.end - 1}, zs{inner_z.begin, inner_z.end - 1};
    const std::int64_t last = tiles_.x.wraps ? tiles_.x.halo_after : 0;
    const Value begin = x_.start;
    const Value end = b_.apply(Op::min, b_.plus(begin, tiles_.x.size),
                               b_.index(round_up(tiles_.x.extent, width) + last));
    Value inner_begin = end, inner_end = end;
    if (!xs.empty() && !ys.empty() && !zs.empty()) {
      const Value has_inner_y = b_.is_within(y, ys);
      Value is_inner = b_.both(has_inner_y, b_.is_within(z, zs));
      for (const Box& guard : rare_guards_)
        is_inner = b_.both(is_inner, b_.negation(meets(guard, y, z)));
      inner_begin = b_.apply(Op::min, b_.apply(Op::max, begin, b_.index(xs.low)), end);
      const Value before_edge = b_.apply(Op::min, end, b_.index(xs.high + width));
      inner_end = b_.select(is_inner, b_.apply(Op::max, before_edge, inner_begin), inner_begin);
      b_.branch(is_inner, [&] {
        const Value at_y = b_.refine(y, ys), at_z = b_.refine(z, zs);
        skips_rare_parts_ = true;
        b_.loop(
            inner_begin, inner_end, b_.index(width), "x",
            [&](Value x) { emit_vector(level, x, at_y, at_z); }, xs);
        skips_rare_parts_ = false;
      });
    }
    const Value skipped = b_.apply(Op::subtract, inner_end, inner_begin);
    const Range all{b_.range(begin).low, b_.range(end).high - 1};
    const auto at_edge = [&](Value counter) {
      const Value is_before = b_.apply(Op::less, counter, inner_begin);
      const Value x = b_.select(is_before, counter, b_.apply(Op::add, counter, skipped));
      emit_vector(level, b_.named(b_.refine(x, all), "x"), y, z);
    };
    b_.loop(begin, b_.apply(Op::subtract, end, skipped), b_.index(width), "edge", at_edge, all);
  }

  Value place_in_ring(int value, Value x, Value y, Value z) {
    const std::int64_t planes = timing_.oldest[value] + 1;
    const Value raised = b_.plus(z, round_up(std::max<std::int64_t>(-b_.range(z).low, 0), planes));
    const Value plane = b_.times(b_.apply(Op::modulo, raised, b_.index(planes)),
                                 plane_vectors(tiles_) * shape_.width);
    const Value row = b_.times(b_.apply(Op::subtract, y, y_.start), tiles_.x.size);
    const Value start = b_.apply(Op::subtract, b_.apply(Op::add, plane, row), x_.start);
    return b_.plus(b_.apply(Op::add, start, x), margin_ * shape_.width);
  }

  void emit_vector(int index, Value x, Value y, Value z) {
    const Cascade::Level& level = cascade_.levels[index];
    const int width = shape_.width;
    const auto take = [&](const Cascade::Read& read, int /*row*/) {
      const Value row = b_.plus(y, cascade_.domain.rank == 3 ? read.offsets[1] : 0);
      const Value place =
          place_in_ring(read.value, x, row, b_.plus(z, read.offsets[cascade_.stream_axis()]));
      return b_.load(rings_[read.value], b_.plus(place, read.offsets[0]), width);
    };
    compute(level, x, y, z, 1, take, [&](const Values& values, int /*row*/) {
      for (std::size_t k = 0; k < values.size(); ++k) {
        const int value = level.values[k];
        if (rings_[value] >= 0)
          b_.store(rings_[value], place_in_ring(value, x, y, z), values[k], width);
      }
    });
  }

  const Timing& timing_;
  std::int64_t margin_;
  std::vector<int> rings_;
};

}  // namespace

Kernel lower_cpu_tiles(const Tiles& tiles, const TileBuffers& buffers, const Context& context) {
  return CpuTiles(tiles, buffers, context).lower();
}

TileCost cpu_tile_cost(const Tiles& tiles) {
  TileCost cost;
  const Cascade& cascade = tiles.cascade;
  const std::int64_t margin = margin_of(tiles);
  for (std::size_t value = 0; value < cascade.values.size(); ++value) {
    cost.local_bytes +=
        ring_size(tiles, value, margin) * size_of(cascade.formula[cascade.values[value].bits].type);
  }
  return cost;
}

}  // namespace heddle::detail
