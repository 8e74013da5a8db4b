// The cells that a stage's kernel visits. They may be more than the stage's own: to carry the rest
// of a grid over into a second buffer, or to start each row at an aligned vector. They are fewer
// if only some are wanted.
#pragma once

#include <optional>

#include "generator/schedule/stage.hpp"

namespace heddle::detail {

/// Positions count from 0 along each axis, and every access and box here is in terms of them.
struct Sweep {
  struct Read {
    TermId term = no_term;
    Access access;
  };
  struct Write {
    Access target;
    TermId bits = no_term;
    Box box;
    /// What to store in the part of `box` that lies outside `cells`, if there is one.
    std::optional<Access> carried;
  };

  struct Load {
    Access access;
    Box box;
  };

  int rank = 0;
  Coordinates extents{1, 1, 1, 1};
  Box cells;  // the stage's own
  std::vector<TermId> terms;
  std::vector<Read> reads;
  std::vector<Write> writes;

  /// The reads and what is carried over, each with the positions at which it matters.
  std::vector<Load> loads() const;
  /// The whole rows of `cells` in which no read leaves its grid along another axis.
  Box inner_rows() const;
  /// Of the reads and writes that are more than one value, writes first.
  std::vector<const Access*> field_accesses() const;
};

/// With rows that start at a multiple of `width` in the stage's first field, where they can.
Sweep sweep_of(const Stage& stage, int width);

/// Whether cells that are neighbours along x are neighbours in memory.
bool is_contiguous(const Access& access);
/// Whether, besides, every row of the grid lies alike in aligned vectors of `width`.
bool has_aligned_rows(const Access& access, int width);
/// The lane of such a vector that holds the access's cell at position 0.
int skew_of(const Access& access, int width);

}  // namespace heddle::detail
