// Where the cells of a box lie in a file that holds their field densely.
#pragma once

#include "runtime/distributed/boxes.hpp"
#include "runtime/io/cells.hpp"

namespace heddle::detail {

/// Bytes that lie together in a file, and their offset.
using VisitRun = Callback<void(std::int64_t, std::string_view)>;

class RunsOfBox {
 public:
  RunsOfBox(const Dimensions& extents, const CellForm& form, const Box& box);

  /// Takes the next of the box's cells, which are packed. Offsets count from the field's start.
  void take(std::string_view cells, VisitRun visit);

 private:
  Box box_;
  Coordinates strides_{};  // in bytes
  int joined_axes_ = 1;    // that a run spans
  std::int64_t run_bytes_ = 0, taken_ = 0;
};

}  // namespace heddle::detail
