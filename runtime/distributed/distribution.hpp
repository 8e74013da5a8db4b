// A grid on a distributed device. It has no buffer: each rank holds its own box and a halo, which
// grows when a statement first needs more.
#pragma once

#include "runtime/distributed/partition.hpp"
#include "runtime/distributed/window.hpp"

namespace heddle::detail {

struct Halo {
  Coordinates depth{};  // on both sides
  /// Whether it goes on round the ends of an axis that has no rules, as it does if periodic.
  std::array<bool, max_rank> wraps{};

  void include(const Halo& other);
  bool operator==(const Halo&) const = default;
};

struct Distribution {
  Partition partition;
  std::uint64_t number = 0;  // by which all ranks know it
  Halo halo = {};
  WindowRef window = {};
  /// Of the cells just before and beyond each rank's own along x, once a statement has wanted them.
  std::array<WindowRef, 2> columns = {};
  /// The grid's revision when the window was made.
  std::optional<std::uint64_t> revision = {};
  /// Counts changes of its values.
  std::uint64_t version = 0;
  /// The bytes of a cell that belong to no member.
  std::vector<std::int64_t> gaps = {};
  /// All of a small grid, on every rank, once a statement has needed that.
  WindowRef whole = {};
};

inline Distribution& distribution_of(const Grid& grid) { return *storage_of(grid).distribution; }
inline Ranks& ranks_of(const Grid& grid) { return *storage_of(grid).device->ranks; }
inline const Box& own_box(const Grid& grid) {
  return distribution_of(grid).partition.boxes()[ranks_of(grid).rank];
}

/// Of which cells it has, and not of whose.
std::uint64_t fingerprint_of(const View& view, std::uint64_t seed);

/// Whether it is neither distributed nor a Scalar, so that ranks may differ in its size and use.
inline bool is_local_array(const Grid& grid) {
  return grid.shape.rank > 0 && !storage_of(grid).distribution;
}
/// Whether the grid has no rule on either face of the axis.
bool is_open(const Grid& grid, int axis);
/// Each rank's own box with that halo.
Boxes boxes_with(const Grid& grid, const Halo& halo);

/// For a report, if some ranks' boxes are nearly all of the grid. Otherwise it is empty.
std::string need_for_whole(const Grid& grid, const Boxes& needed);

inline constexpr std::int64_t max_table_bytes = std::int64_t{1} << 20;
/// A window beside the grid's own. That of a small table is kept, so that it travels once.
WindowRef far_window(const Grid& grid, Boxes boxes);

// Every rank calls these together.

/// The window, with the grid's present name and at least this halo.
const WindowRef& window_of(const Grid& grid, const Halo& halo = {});
/// Puts in order a window that a Program has left streaming in place.
void settle_window(const Grid& grid);

}  // namespace heddle::detail
