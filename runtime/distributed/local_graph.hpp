// Turns a segment into one rank's share of it: the same terms, over the rank's part of each node,
// with every access moved into a window.
//
//   v.2[x], over 8             on the rank that has     v.2[x+1], over 4
//     = u.1[x+1 wrap] * x      cells 4 to 7, and a  ->    = u.1[x+2] * (x + 4)
//                              halo of 1
#pragma once

#include "runtime/distributed/footprint.hpp"

namespace heddle::detail {

/// How the ranks take one node.
struct SharedNode : Footprint {
  /// They also compute the halo cells of their windows, and throw those away.
  bool takes_halos = false;
  /// For each far reading, by its edge.
  std::map<TermId, WindowRef> far_windows = {};
  /// Its near readings find what lies beyond a rank's own cells along x in columns.
  bool has_columns = false;

  bool reads_columns(const Reading& reading) const {
    return has_columns && reading.has_halo_along_x();
  }
  /// The node's cells that a rank computes.
  Box part_of(int rank) const;
};

/// With `keeps_offsets`, no read of a periodic grid is moved by whole turns.
StepGraphRef local_graph(const StepGraph& segment, std::span<const SharedNode> nodes, int rank,
                         bool keeps_offsets);

}  // namespace heddle::detail
