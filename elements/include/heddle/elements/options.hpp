#pragma once

#include <array>
#include <optional>

namespace heddle {

/// How a `Program` runs. Apart from `fma`, no option changes what a sound one computes.
struct Options {
  /// Cells or work-items in one vector: 1, 2, 4, 8 or 16. With 0 the library chooses.
  int vector_width = 0;
  /// Reach memory through `vloadN` and `vstoreN`, even where a vector is known to be aligned.
  bool unaligned = false;
  /// Also look for races between work-items, and run each statement on its own.
  bool checked = false;
  /// Turn `a * b + c` into one fused multiply-add.
  bool fma = true;
  /// As `checked`, and so does the first statement that makes a NaN.
  bool check_nan = false;
  /// Leave out the guards on subscripts, integer divisions and signed sums, unless it is `checked`.
  bool unchecked = false;

  // The rest pin what the library otherwise chooses for whole-field statements, as 0 lets it.

  /// Steps in one pass over the memory, where the Program allows more than one.
  int tile_depth = 0;
  /// Work-items in a group, along x and y. On a CPU, x is the vectors in a tile's row.
  std::array<int, 2> group = {};
  /// Rows along y that an item takes in a tile of three axes.
  int rows = 0;
  /// Cells along the last axis that an item takes.
  int march = 0;
  /// Keep one copy of fields that are each read at a single shift, where the Program allows it.
  std::optional<bool> in_place = {};

  bool operator==(const Options&) const = default;
};

}  // namespace heddle
