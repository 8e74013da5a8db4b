#include "runtime/solvers/tridiagonal_team.hpp"

#include <algorithm>
#include <bit>
#include <heddle/runtime/for_each.hpp>
#include <utility>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/launch_shape.hpp"

namespace heddle::detail::algorithms::tridiagonal {
namespace {

/// An item keeps three values a row in registers.
constexpr std::int64_t most_rows = 16, usual_rows = 8;
/// Items that touch neighbouring cells, so that they fill a GPU's smallest transfer.
constexpr std::int64_t fewest_abreast = 8;
constexpr std::int64_t local_banks = 32;
constexpr std::int64_t board_half = 3 * wide_group;

std::int64_t team_for(std::int64_t length, std::int64_t rows) {
  return static_cast<std::int64_t>(
      std::bit_ceil(static_cast<std::uint64_t>(ceil_div(length, rows))));
}

Cut transposed_cut(std::int64_t length, Type type) {
  // The tile has to fit the local memory that `prefers_tiles` asks for.
  const std::int64_t tile = wide_group * (type == Type::f64 ? usual_rows : most_rows);
  if (length > tile) return {length, wide_group * ceil_div(length, tile), wide_group, true};
  std::int64_t team = std::min(team_for(length, usual_rows), wide_group);
  while (team < fewest_abreast && 4 * team <= length) team *= 2;
  return {length, team, team, true};
}

Shape with_extent(Shape shape, int axis, std::int64_t extent) {
  shape.extents[axis] = extent;
  return shape;
}

}  // namespace

Value Cut::start_of(const Value& chunk) const {
  if (long_chunks() == chunks) return chunk * rows();
  return chunk * (rows() - 1) + least(chunk, long_chunks());
}

Cut cut_for(const Lines& lines) {
  const Shape& shape = lines.result->shape;
  const std::int64_t length = shape[lines.axis];
  if (prefers_tiles(device_of(lines.result))) {
    std::int64_t abreast = 1;
    for (int axis = 0; axis < lines.axis; ++axis) abreast *= shape[axis];
    if (abreast < fewest_abreast / 2 && length >= 4)
      return transposed_cut(length, loaded_type(lines.result->placement.type));
    const std::int64_t team = team_for(length, most_rows);
    if (team > 1 && team * fewest_abreast <= wide_group) return {length, team, team};
  }
  return {length, ceil_div(length, most_rows)};
}

void Member::for_each(const Lines& lines, const Cut& cut, Callback<void(Member&)> body) {
  const Shape& shape = lines.result->shape;
  if (cut.team == 0) {
    const auto alone = [&](const Values& cell) {
      Member member(lines, cut, cell, cell[lines.axis]);
      body(member);
    };
    return for_each_cell(with_extent(shape, lines.axis, cut.chunks), alone, lines.where);
  }
  const auto together = [&](const Value& group, const Value& item) {
    Member member = in_group(lines, cut, group, item);
    body(member);
  };
  const std::int64_t teams = shape.cells() / cut.length * (cut.chunks / cut.team);
  for_each_group(ceil_div(teams, wide_group / cut.team), wide_group, together, lines.where);
}

Member Member::in_group(const Lines& lines, const Cut& cut, const Value& group, const Value& item) {
  const Shape across = with_extent(lines.result->shape, lines.axis, 1);
  const std::int64_t in_line = cut.chunks / cut.team, all = across.cells() * in_line;
  const std::int64_t in_group = wide_group / cut.team;
  const Value seat = cut.is_transposed ? item % cut.team : item / in_group;
  const Value wanted = group * in_group + (cut.is_transposed ? item / cut.team : item % in_group);
  const Value team = least(wanted, all - 1);
  const Value first_chunk = team % in_line * cut.team;

  Member member(lines, cut, cell_at(team / in_line, across.used()), first_chunk + seat);
  member.begin_ = cut.start_of(first_chunk);
  member.end_ = cut.start_of(first_chunk + cut.team);
  member.item_ = item;
  member.seat_ = seat;
  if (all % in_group != 0) member.is_real_ = wanted < all;
  const Type type = loaded_type(lines.result->placement.type);
  if (cut.takes_one_pass()) member.board_ = local_array(type, 2 * board_half, lines.where);
  if (cut.is_transposed) {
    const std::int64_t cells = wide_group * cut.rows();
    member.tile_ = local_array(type, cells + cells / local_banks, lines.where);
  }
  return member;
}

Values Member::cell(const Value& place) const {
  Values cell = line_;
  cell[lines_.axis] = place;
  return cell;
}

std::optional<Value> Member::is_short() const {
  if (cut_.long_chunks() == cut_.chunks) return std::nullopt;
  return cut_.long_chunks() <= chunk_;
}

/// A short chunk has its joint twice.
Values Member::own_places() const {
  const Value start = cut_.start_of(chunk_);
  Values places;
  for (std::int64_t i = 0; i + 1 < cut_.rows(); ++i) places.push_back(start + i);
  places.push_back(cut_.start_of(chunk_ + 1) - 1);
  return places;
}

/// The team's cells, dealt out in turn. Only those of the last round may lie beyond its end.
Values Member::dealt_places() const {
  const Value first = begin_ + seat_;
  Values places;
  for (std::int64_t i = 0; i < cut_.rows(); ++i) places.push_back(first + i * cut_.team);
  return places;
}

/// The gaps put the starts of chunks in different banks.
Value Member::in_tile(const Value& place) const {
  const Value dense = (item_ - seat_) * cut_.rows() + (place - begin_);
  return dense + (dense >> std::countr_zero(std::uint64_t{local_banks}));
}

Values Member::moved(const Values& values, const Values& from, const Values& to) {
  if (std::exchange(may_tile_be_read_, true)) barrier();
  for (std::size_t i = 0; i < from.size(); ++i) tile_->store({in_tile(from[i])}, values[i]);
  barrier();
  Values result;
  for (const Value& place : to) result.push_back((*tile_)[in_tile(place)]);
  return result;
}

std::vector<Row> Member::read_rows() {
  const Values own = own_places(), dealt = tile_ ? dealt_places() : own;
  Values read = dealt;
  if (tile_) read.back() = least(read.back(), end_ - 1);
  // All the loads come before the first barrier, so that they overlap.
  std::array<Values, 4> columns;
  for (std::size_t k = 0; k < columns.size(); ++k) {
    for (const Value& place : read) columns[k].push_back(lines_.columns[k].at(cell(place)));
  }
  for (std::size_t k = 0; k < columns.size(); ++k) {
    if (tile_ && !lines_.columns[k].is_uniform) columns[k] = moved(columns[k], dealt, own);
  }

  std::vector<Row> rows;
  for (std::size_t i = 0; i < own.size(); ++i)
    rows.push_back({columns[0][i], columns[1][i], columns[2][i], columns[3][i]});
  if (!lines_.end_row) return rows;
  const auto close = [&](Row& row, Side side, const Value& is_end) {
    const Row end = lines_.end_row(side, row, line_);
    const auto pick = [&](Value Row::*part) {
      const bool is_same = (end.*part).node().get() == (row.*part).node().get();
      return is_same ? row.*part : choose(is_end, end.*part, row.*part);
    };
    row = {pick(&Row::lower), pick(&Row::diagonal), pick(&Row::upper), pick(&Row::right)};
  };
  close(rows.front(), Side::low, chunk_ == 0);
  close(rows.back(), Side::high, chunk_ == cut_.chunks - 1);
  return rows;
}

void Member::if_real(Callback<void()> body) const {
  if (!is_real_) return body();
  when(*is_real_, body);
}

void Member::write(const Values& solution) {
  const Values places = tile_ ? dealt_places() : own_places();
  const Values values = tile_ ? moved(solution, own_places(), places) : solution;
  const auto store = [&](std::size_t i) {
    Memory(lines_.result).store(cell(places[i]), values[i]);
  };
  if_real([&] {
    const std::size_t last = places.size() - 1;
    for (std::size_t i = 0; i < last; ++i) store(i);
    if (!tile_ || !is_short()) return store(last);
    when(places[last] < end_, [&] { store(last); });
  });
}

void Member::write_for_chunk(const ViewRef& field, const Value& value) const {
  if_real([&] { Memory(field).store(cell(chunk_), value); });
}

// The board's halves take turns, so one barrier a round is enough.
void Member::show(const Values& values) {
  shown_ = values;
  if (!board_) return;
  board_start_ = board_half - board_start_;
  for (std::int64_t k = 0; k < std::ssize(values); ++k)
    board_->store({item_ + (board_start_ + k * wide_group)}, values[k]);
  barrier();
  may_tile_be_read_ = false;
}

Values Member::seen_at(std::int64_t offset) const {
  if (!board_) return shown_;
  const std::int64_t stride = cut_.is_transposed ? 1 : wide_group / cut_.team;
  const Value other = item_ + (((seat_ + (offset + cut_.team)) & (cut_.team - 1)) - seat_) * stride;
  Values seen;
  for (std::int64_t k = 0; k < std::ssize(shown_); ++k)
    seen.push_back((*board_)[other + (board_start_ + k * wide_group)]);
  return seen;
}

}  // namespace heddle::detail::algorithms::tridiagonal
