// Passes a running sum from tile to tile within one kernel, after Merrill and Garland's "decoupled
// look-back". A group waits for earlier ones, which ends only where a group that has started keeps
// running, as on CUDA. The order of additions varies, so it is only for integers.
#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

class LookBack {
 public:
  static bool suits(const Device& device, Type type);

  /// Call it before the kernel, whose groups are `wide_group` items.
  LookBack(const Device& device, std::int64_t tiles, Where where);

  /// Tiles are handed out in the order in which groups start.
  Value take_tile(const Value& item) const;
  /// Publishes the tile's total, and gives the sum of the tiles before it.
  Value sum_before(const Value& tile, const Value& item, const Value& total) const;

 private:
  void publish(const Value& tile, const Value& item, std::uint64_t state, const Value& sum) const;
  Value wait_for(const Value& tile) const;

  /// The count of tiles taken, and then for each tile a state above a sum.
  ViewRef board_;
  Where where_;
};

}  // namespace heddle::detail::algorithms
