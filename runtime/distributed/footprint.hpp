// Which cells of a node each rank computes, and which it reads for that.
#pragma once

#include "generator/graph/step_graph.hpp"
#include "runtime/distributed/distribution.hpp"

namespace heddle::detail {

/// A halo is no deeper than this for one step. What lies further gets a window of its own.
inline constexpr std::int64_t max_halo = 16;

/// An edge to a distributed grid.
struct Reading {
  /// The values of a face always count as far, and have no cells here.
  enum class Distance : std::uint8_t { own, near, far };

  TermId edge = no_term;
  Access access;
  /// With the cells that boundary rules lead to. Along a periodic axis they are moved by whole
  /// turns, to lie closest to the rank's own.
  Boxes cells = {};
  /// Of a read by subscript: for each rank, the boxes within `cells` that its own part may reach.
  std::vector<Boxes> gathered = {};
  Coordinates turns{};  // of this rank
  Distance distance = Distance::own;
  Coordinates halo{};  // that holds them, if they are near

  /// Whether it does not follow the node's cells as a stencil does, and so is always far.
  bool is_apart() const { return access.is_face_value || access.stands_still(); }
  bool has_halo_along_x() const { return distance == Distance::near && halo[0] > 0; }
};

struct Footprint {
  /// Every rank assigns a Scalar, and there is no anchor. Items have only the readings of their
  /// tables, if they are `PointwiseItems`, and any other node has nothing.
  Footprint(const StepGraph& graph, const GraphNode& node);

  /// The field whose owners compute the cells: the target, or the largest that is reduced.
  std::optional<Access> anchor;
  Shape shape;
  Boxes parts;
  std::vector<Reading> readings;  // in the order of their edges

  const Reading& reading_of(TermId edge) const {
    return *std::ranges::lower_bound(readings, edge, {}, &Reading::edge);
  }
  /// Whether all is one shape and within a halo, as in a stencil.
  bool is_regular() const;
};

/// The cells that a window must hold along an axis, for the access to fold there as in its grid.
Interval folded_reach(const Access& access, int axis, const Box& part);

}  // namespace heddle::detail
