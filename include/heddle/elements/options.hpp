#pragma once

namespace heddle {

/// How a `Program` runs. Apart from `fma`, no option changes what it computes.
struct Options {
  /// Cells or work-items in one vector: 1, 2, 4, 8 or 16. With 0 the library chooses.
  int vector_width = 0;
  /// Reach memory through `vloadN` and `vstoreN`, even where a vector is known to be aligned.
  bool unaligned = false;
  /// Checked mode is not built yet: asking for it throws.
  bool checked = false;
  /// Turn `a * b + c` into one fused multiply-add.
  bool fma = true;
};

}  // namespace heddle
