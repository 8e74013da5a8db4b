// How lines are cut into chunks, and how the work-items that hold them reach memory and each other.
#pragma once

#include "runtime/solvers/tridiagonal_lines.hpp"

namespace heddle::detail::algorithms::tridiagonal {

struct Cut {
  std::int64_t length = 1;  // of a line
  std::int64_t chunks = 1;  // in a line
  /// How many chunks of one line a group holds: a power of two, or 0 where items work alone.
  std::int64_t team = 0;
  /// Whether neighbouring items hold neighbouring chunks, rather than lines. Their cells then pass
  /// through local memory, so that neighbouring items still touch neighbouring cells.
  bool is_transposed = false;

  /// Of the longest chunk. The others have as many or one less, and then at least 2.
  std::int64_t rows() const { return ceil_div(length, chunks); }
  std::int64_t long_chunks() const { return length - chunks * (rows() - 1); }
  Value start_of(const Value& chunk) const;
  bool takes_one_pass() const { return chunks == 1 || chunks == team; }
};

Cut cut_for(const Lines& lines);

/// One work-item. In a group, every item has to make the same calls.
class Member {
 public:
  /// Records a kernel that has an item for each chunk.
  static void for_each(const Lines& lines, const Cut& cut, Callback<void(Member&)> body);

  /// The cell of its line at that place along the axis.
  Values cell(const Value& place) const;
  const Value& chunk() const { return chunk_; }
  std::optional<Value> is_short() const;

  std::vector<Row> read_rows();
  void write(const Values& solution);
  /// Stores a value in a field that has a cell for each chunk.
  void write_for_chunk(const ViewRef& field, const Value& value) const;

  /// Shows up to three values to the team, until the next call.
  void show(const Values& values);
  /// What the member shows that is so many chunks further round the line.
  Values seen_at(std::int64_t offset) const;

 private:
  Member(const Lines& lines, const Cut& cut, Values line, Value chunk)
      : lines_(lines), cut_(cut), line_(std::move(line)), chunk_(std::move(chunk)) {}
  static Member in_group(const Lines& lines, const Cut& cut, const Value& group, const Value& item);

  Values own_places() const;
  Values dealt_places() const;
  Value in_tile(const Value& place) const;
  Values moved(const Values& values, const Values& from, const Values& to);
  void if_real(Callback<void()> body) const;

  const Lines& lines_;
  const Cut& cut_;
  Values line_;
  Value chunk_;

  // Only in a group.
  Value item_ = 0, seat_ = 0;     // its place in the group, and in its team
  Value begin_ = 0, end_ = 0;     // of the team's cells
  std::optional<Value> is_real_;  // a team beyond the last line repeats that, and stores nothing
  std::optional<Memory> tile_, board_;
  bool may_tile_be_read_ = false;  // by other items, since the last barrier
  Values shown_;
  std::int64_t board_start_ = 0;
};

}  // namespace heddle::detail::algorithms::tridiagonal
