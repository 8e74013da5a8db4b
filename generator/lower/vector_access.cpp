#include "generator/lower/vector_access.hpp"

#include <algorithm>

#include "generator/lower/folds.hpp"

namespace heddle::detail {
namespace {

Range range_of(Interval cells) { return {cells.begin, cells.end - 1}; }

}  // namespace

Range VectorAccess::positions_with(Value x, int lane, Interval cells) const {
  const std::int64_t width = schedule_.width;
  const Range all = builder_.range(x);
  return {std::max(all.low, round_up(cells.begin - lane, width)),
          std::min(all.high, floor_div(cells.end - 1 - lane, width) * width)};
}

Value VectorAccess::coordinate(const Access& access, int axis, const Position& position) {
  return fold(builder_, operands_.coordinate(access, axis, position), access.grid->shape[axis],
              access.folds[axis]);
}

Position VectorAccess::at_lane(Position position, int lane) {
  position[0] = builder_.plus(position[0], lane);
  return position;
}

Value VectorAccess::index_of(const Piece& piece, const Position& position, int without) {
  const Access& access = *piece.access;
  std::array<Value, max_rank> coordinates{piece.x, no_value, no_value, no_value};
  for (int axis = piece.x == no_value ? 0 : 1; axis < access.grid->shape.rank; ++axis) {
    if (without < 0 || access.placement.axes[axis].source != without) {
      coordinates[axis] = coordinate(access, axis, position);
    }
  }
  return operands_.element_index(access, coordinates);
}

Value VectorAccess::load(const Piece& piece, const Position& position) {
  return builder_.load(operands_.memory(*piece.access), index_of(piece, position), piece.lanes,
                       piece.aligned && !options_.unaligned);
}

Value VectorAccess::whole_vector(const Access& access, Value x, PieceSource load_piece) {
  const int width = schedule_.width;
  const std::int64_t origin = access.placement.axes[0].origin;
  const Range first = builder_.range(x);
  if (first.low + origin < 0 || first.high + origin + width > access.grid->shape[0])
    return no_value;
  const bool rows_align = has_aligned_rows(access, width);
  const bool aligned = rows_align && skew_of(access, width) == 0;
  if (rows_align && !aligned && !schedule_.prefers_unaligned) return no_value;
  return load_piece({&access, builder_.plus(x, origin), width, aligned});
}

bool VectorAccess::is_loaded_anyway(const Access& access, std::int64_t start) const {
  const auto needs_it = [&](const Sweep::Read& sibling) {
    Access other = sibling.access;
    const std::int64_t origin =
        std::exchange(other.placement.axes[0].origin, access.placement.axes[0].origin);
    return other == access && std::abs(origin - start) < schedule_.width - 1;
  };
  // Among so many it nearly always is, and asking each would take quadratic time.
  constexpr std::size_t many_reads = 1024;
  return std::abs(start) < schedule_.width || siblings.size() > many_reads ||
         std::ranges::any_of(siblings, needs_it);
}

/// Fills in the lanes that lie in one of the two aligned vectors under a shifted one.
void VectorAccess::take_from_aligned(const Access& access, Value x, Interval cells, Values& lanes,
                                     PieceSource load_piece) {
  const int width = schedule_.width;
  const std::int64_t origin = access.placement.axes[0].origin, extent = access.grid->shape[0];
  const auto folds = access.folds[0];
  const std::int64_t lead =
      access.grid->layout.offset % width;  // lanes before the row's first cell
  const bool wraps_whole =
      folds[0] == Fold::wrap && folds[1] == Fold::wrap && extent % width == 0 && lead == 0;
  const int skew = skew_of(access, width);
  for (const int next : {0, width}) {
    const std::int64_t start = origin - skew + next;
    std::vector<int> served;
    for (int lane = std::max(next - skew, 0); lane < std::min(next + width - skew, width); ++lane) {
      const Range at = positions_with(x, lane, cells);
      const bool low_is_fine = at.low + origin + lane >= 0 || folds[0] == Fold::any;
      const bool high_is_fine = at.high + origin + lane < extent || folds[1] == Fold::any;
      if (at.empty() || wraps_whole || (low_is_fine && high_is_fine)) served.push_back(lane);
    }
    // One lane is cheaper as an element, unless the vector is there already.
    if (served.size() < (is_loaded_anyway(access, start) ? 1U : 2U)) continue;
    Value first = builder_.plus(x, start);
    if (wraps_whole) first = fold(builder_, first, extent, folds);
    if (!wraps_whole || builder_.range(x).high + start >= 2 * extent) {
      first = clamp(builder_, first, {-lead, round_up(lead + extent, width) - width - lead});
    }
    const Value vector = load_piece({&access, first, width, true});
    for (const int lane : served) lanes[lane] = builder_.extract(vector, lane + skew - next);
  }
}

/// For memory that other work-items write: touches nothing that the statement does not read.
Value VectorAccess::load_only_inside(const Access& access, const Position& position,
                                     const Box& box) {
  Values lanes;
  for (int lane = 0; lane < (access.moves_along(0) ? schedule_.width : 1); ++lane) {
    Position inside = at_lane(position, lane);
    inside[0] = clamp(builder_, inside[0], range_of(box[0]));
    lanes.push_back(load({&access}, inside));
  }
  return builder_.compose(lanes);
}

Value VectorAccess::load(const Access& access, const Position& position, const Box& box,
                         PieceSource load_piece) {
  const int width = schedule_.width;
  const Value x = position[0];
  const auto piece = [&](const Piece& wanted) {
    const Value held = load_piece(wanted);
    return held != no_value ? held : load(wanted, position);
  };
  const bool is_written = builder_.memory(operands_.memory(access)).written && !schedule_.owns_rows;
  if (!is_contiguous(access)) {
    if (is_written || access.moves_along(0)) return load_only_inside(access, position, box);
    return piece({&access});
  }
  const Range first = builder_.range(x);
  const bool is_all_inside = first.low >= box[0].begin && first.high + width <= box[0].end;
  if (!is_written || is_all_inside) {
    if (const Value vector = whole_vector(access, x, piece); vector != no_value) return vector;
  }
  // The lanes beyond the end of a row are nobody's.
  const Interval reach = access.reach(0, box);
  const bool owns_its_vectors = reach == Interval{0, access.grid->shape[0]} &&
                                skew_of(access, width) == 0 && first.low + width > box[0].begin &&
                                first.high < box[0].end;
  if (is_written && !owns_its_vectors) return load_only_inside(access, position, box);

  Values lanes(width, no_value);
  if (width > 1 && has_aligned_rows(access, width))
    take_from_aligned(access, x, box[0], lanes, piece);
  for (int lane = 0; lane < width; ++lane) {
    if (lanes[lane] != no_value) continue;
    lanes[lane] = positions_with(x, lane, box[0]).empty()
                      ? builder_.constant(bits_type(access.placement.type), 0)
                      : piece({&access, coordinate(access, 0, at_lane(position, lane))});
  }
  return builder_.compose(lanes);
}

Value VectorAccess::rows_inside(const Position& position, const Box& box) {
  Value inside = builder_.boolean(true);
  for (int axis = 1; axis < max_rank; ++axis) {
    inside = builder_.both(inside, builder_.is_within(position[axis], range_of(box[axis])));
  }
  return inside;
}

Value VectorAccess::is_inside(const Position& position, const Box& box) {
  const Value x = builder_.ramp(position[0], 1, schedule_.width);
  const Value in_row = builder_.is_within(x, range_of(box[0]));
  return builder_.both(in_row, rows_inside(position, box));
}

void VectorAccess::store(std::span<const std::pair<const Access*, Value>> values,
                         const Position& position, const Box& box) {
  const int width = schedule_.width;
  // Only a field that streams in place is stored beyond its end.
  const auto wraps = [&](const Access& target, int axis) {
    const Interval reach = target.reach(axis, box);
    return reach.begin < 0 || reach.end > target.grid->shape[axis];
  };
  const auto may_wrap_in_vector = [&](const Access& target) {
    const Range first = builder_.range(position[0]);
    const std::int64_t origin = target.placement.axes[0].origin;
    return wraps(target, 0) &&
           (first.low + origin < 0 || first.high + origin + width > target.grid->shape[0]);
  };
  const auto index = [&](const Access& target, const Position& at) {
    std::array<Value, max_rank> coordinates{};
    for (int axis = 0; axis < target.grid->shape.rank; ++axis) {
      coordinates[axis] = wraps(target, axis) ? coordinate(target, axis, at)
                                              : operands_.coordinate(target, axis, at);
    }
    return operands_.element_index(target, coordinates);
  };
  const auto store_lane = [&](const Access& target, Value value, int lane) {
    builder_.store(operands_.memory(target), index(target, at_lane(position, lane)),
                   builder_.extract(value, lane));
  };
  const auto store_vectors = [&] {
    for (const auto& [target, value] : values) {
      if (!is_contiguous(*target) || may_wrap_in_vector(*target)) {
        for (int lane = 0; lane < width; ++lane) store_lane(*target, value, lane);
        continue;
      }
      const bool aligned =
          has_aligned_rows(*target, width) && !options_.unaligned && skew_of(*target, width) == 0;
      builder_.store(operands_.memory(*target), index(*target, position), value, width, aligned);
    }
  };
  const Interval cells = box[0];
  const auto store_some_lanes = [&] {
    for (int lane = 0; lane < width; ++lane) {
      const bool in_first = cells.begin % width != 0 && lane >= cells.begin % width;
      const bool in_last = lane < cells.end % width;
      if ((!in_first && !in_last) || positions_with(position[0], lane, cells).empty()) continue;
      builder_.branch(builder_.is_within(at_lane(position, lane)[0], range_of(cells)), [&] {
        for (const auto& [target, value] : values) store_lane(*target, value, lane);
      });
    }
  };
  builder_.branch(rows_inside(position, box), [&] {
    const Value is_whole = cells.size() < width
                               ? builder_.boolean(false)
                               : builder_.is_within(position[0], {cells.begin, cells.end - width});
    builder_.branch(is_whole, store_vectors, store_some_lanes);
  });
}

}  // namespace heddle::detail
