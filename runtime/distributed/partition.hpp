// Which rank owns which cells of a grid. The boxes form a lattice, and some may be empty.
#pragma once

#include "runtime/distributed/boxes.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

class Partition {
 public:
  /// It depends only on the shape, and is alike for shapes that are.
  Partition(const Shape& shape, const Ranks& ranks);

  bool splits(int axis) const { return splits_[axis]; }
  /// The fewest cells that a rank has along the axis.
  std::int64_t thinnest(int axis) const;
  const Boxes& boxes() const { return boxes_; }
  /// For each rank, the cells of a view that it owns. Those beyond a face go to the rank at that
  /// face.
  Boxes parts_of(const Shape& shape, const Placement& placement) const;

 private:
  Shape shape_;
  std::array<bool, max_rank> splits_{};
  Boxes boxes_;
};

}  // namespace heddle::detail
