// The arithmetic of one work-item, which holds a few consecutive rows of a tridiagonal system.
#pragma once

#include <optional>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms::tridiagonal {

/// `lower * x[i - 1] + diagonal * x[i] + upper * x[i + 1] = right`.
struct Row {
  Value lower, diagonal, upper, right;
};

/// An unknown in terms of two others: `constant + by_before * before + by_after * after`.
struct Between {
  Value constant, by_before, by_after;

  Value at(const Value& before, const Value& after) const {
    return constant + by_before * before + by_after * after;
  }
};

/// Gathers the tests of an item's pivots, so that they cost one branch.
class Pivots {
 public:
  explicit Pivots(Value are_sound = true) : are_sound_(std::move(are_sound)) {}

  Value inverse(const Value& pivot);
  const Value& are_sound() const { return are_sound_; }
  /// `value`, whose use fails if a pivot so far was 0.
  Value checked(const Value& value) const;

 private:
  Value are_sound_;
};

/// The last cell of a chunk is its joint. The others are eliminated, which leaves a tridiagonal
/// system of the joints.
class Chunk {
 public:
  /// Where `is_short` holds, the row before the joint's is left out, and gets the joint's value.
  Chunk(const std::vector<Row>& rows, const std::optional<Value>& is_short, Pivots& pivots);

  /// The joint's row. `lower` multiplies the joint before, and `upper` the next chunk's first cell.
  const Row& joint() const { return joint_; }
  /// The first cell, between the joint before and this chunk's.
  Between first() const;
  Values solution(const Value& joint_before, const Value& joint) const;

 private:
  std::vector<Between> cells_;  // each between the joint before and the next cell
  Row joint_;
};

/// A joint's row in terms of joints alone.
Row joined(const Row& joint, const Between& next_first);
/// The row's own unknown, between its neighbours.
Between isolated(const Row& row, Pivots& pivots);
/// A step of cyclic reduction: `own`, between the neighbours of its neighbours.
Between widened(const Between& before, const Between& own, const Between& after, Pivots& pivots);

Value is_finite_as(Type stored, const Value& value);
/// `values`, of which the last fails on use unless `stored` has a finite number for each.
Values checked_finite(Values values, Type stored);

}  // namespace heddle::detail::algorithms::tridiagonal
