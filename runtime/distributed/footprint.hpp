// Which cells of a whole-field statement each rank computes, and which it reads for that.
#pragma once

#include <map>

#include "elements/statement.hpp"
#include "runtime/distributed/distribution.hpp"

namespace heddle::detail {

/// A halo is no deeper than this for one step. What lies further gets a window of its own.
inline constexpr std::int64_t max_halo = 16;

/// A read of a distributed grid.
struct Reading {
  enum class Distance : std::uint8_t { own, near, far };

  View view;  // with the shift added to its origins
  std::uint64_t time = 0;
  /// With the cells that boundary rules lead to. Along a periodic axis they are moved by whole
  /// turns, to lie closest to the rank's own.
  Boxes cells = {};
  Coordinates turns{};  // of this rank
  Distance distance = Distance::own;
  Coordinates halo{};  // that holds them, if they are near
};

struct Footprint {
  /// Empty unless the statement is an assignment over cells.
  explicit Footprint(const Statement& statement);

  /// The view whose owners compute the cells: the target, or the largest field that is reduced.
  ViewRef anchor;
  Boxes parts;
  std::vector<Reading> readings;
  /// The place of each among the readings, by its node and shift.
  std::map<std::pair<const Node*, Coordinates>, std::size_t> places;

  /// Whether all is one shape and within a halo, as in a stencil.
  bool is_regular() const;
};

/// Whether each axis of the view is that axis of its grid, cell by cell.
bool keeps_axes(const View& view);

}  // namespace heddle::detail
