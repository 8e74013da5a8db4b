// Lets steps that store a tape, and their adjoints, run in time tiles. A step then also turns a
// ring of tapes by one place, so that a pass of one whole turn fills or reads them all.
#pragma once

#include "runtime/adjoint/segment.hpp"

namespace heddle::detail::autodiff {

class TapeRing {
 public:
  /// The steps of a pass; 1 if neither way would be tiled.
  static int depth_for(const Segment& segment);
  /// At most, with the second buffers of its tiles.
  static double bytes_for(const Segment& segment);

  TapeRing(const Segment& segment, const OwnFields& fields);

  /// The first is the segment's own, and belongs to the earliest step.
  const std::vector<Tape>& tapes() const { return tapes_; }
  int depth() const { return static_cast<int>(tapes_.size()); }

  /// Each is null if tiles do not serve that way.
  ProgramRef forwards, backwards;

 private:
  ProgramRef turning(const ProgramRef& step, Direction direction) const;

  std::vector<Tape> tapes_;
};

}  // namespace heddle::detail::autodiff
