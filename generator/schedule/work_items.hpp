// How the cells of a stage are given to work-items. No choice here changes a result, except the
// order of a floating reduction.
#pragma once

#include <bit>
#include "generator/context.hpp"
#include "generator/schedule/sweep.hpp"

namespace heddle::detail {

/// At least 1.
inline std::int64_t power_of_two_at_most(std::int64_t value) {
  return static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::max<std::int64_t>(value, 1)));
}

struct Schedule {
  /// How to treat the ends of a row, where reads meet a boundary and vectors may be partial.
  enum class Edges : std::uint8_t {
    /// One body for every vector.
    inline_with_interior,
    /// A loop each for the start, the interior and the end of the row.
    own_loops,
    /// The item branches to a body for the interior, or one for the edges.
    own_branch,
  };

  int width = 1;
  /// Read a shifted vector with one unaligned load, not as an aligned one and its neighbours.
  bool prefers_unaligned = false;
  Edges edges = Edges::inline_with_interior;
  Coordinates group{1, 1, 1, 1};  // work-items along each axis
  Coordinates span{1, 1, 1, 1};   // what an item loops over: vectors along x, cells along the rest
  /// If set, the innermost loop. Values that it reads again a step later stay in registers.
  int march_axis = -1;
  /// One work-item runs one loop, for an FPGA.
  bool is_pipelined = false;
  /// A group is one whole row, with a barrier between its loads and its stores.
  bool owns_rows = false;
  /// Rows that meet no edge along another axis have code of their own.
  bool has_inner_rows = false;
  /// Its arithmetic leaves no registers for vectors, or for what a march would keep.
  bool is_heavy = false;
  std::string_view why_narrow = {};

  /// Cells along an axis for each work-group.
  std::int64_t block(int axis) const { return group[axis] * span[axis] * (axis == 0 ? width : 1); }
  std::int64_t groups(const Sweep& sweep, int axis) const {
    return std::max<std::int64_t>(ceil_div(sweep.extents[axis], block(axis)), 1);
  }
  std::int64_t groups(const Sweep& sweep) const {
    return groups(sweep, 0) * groups(sweep, 1) * groups(sweep, 2) * groups(sweep, 3);
  }
};

struct ScheduledSweep {
  Sweep sweep;
  Schedule schedule;
};

ScheduledSweep schedule_stage(const Stage& stage, const Context& context);

}  // namespace heddle::detail
