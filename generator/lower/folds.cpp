#include "generator/lower/folds.hpp"

#include <algorithm>

namespace heddle::detail {

Value clamp(Builder& b, Value value, Range range) {
  const Value raised = b.apply(Op::max, value, b.index(range.low));
  return b.apply(Op::min, raised, b.index(range.high));
}

Value fold(Builder& b, Value coordinate, std::int64_t extent, std::array<Fold, 2> folds) {
  const Range inside{0, extent - 1};
  if (folds[0] == Fold::wrap && folds[1] == Fold::wrap) {
    // Only lanes whose value is thrown away go round more than once.
    const Value near = clamp(b, coordinate, {-extent, 2 * extent - 1});
    const Value is_high = b.apply(Op::less_equal, b.index(extent), near);
    const Value lowered = b.select(is_high, b.plus(near, -extent), near);
    const Value is_low = b.apply(Op::less, near, b.index(0));
    return b.assume(b.select(is_low, b.plus(near, extent), lowered), inside);
  }
  // A rank's window may be one cell between two walls, about which nothing would come closer.
  if (extent == 1 && (folds[0] == Fold::wall || folds[1] == Fold::wall)) return b.index(0);
  for (Range at = b.range(coordinate); at.low < 0 || at.high >= extent; at = b.range(coordinate)) {
    if (at.low < 0 && reflects(folds[0])) {
      const std::int64_t sum = reflection_sum(folds[0], Side::low, extent);
      const Value mirrored = b.apply(Op::subtract, b.index(sum), coordinate);
      coordinate =
          b.assume(b.apply(Op::max, coordinate, mirrored), {0, std::max(at.high, sum - at.low)});
    } else if (at.low < 0) {
      coordinate = b.apply(Op::max, coordinate, b.index(0));
    } else if (reflects(folds[1])) {
      const std::int64_t sum = reflection_sum(folds[1], Side::high, extent);
      const Value mirrored = b.apply(Op::subtract, b.index(sum), coordinate);
      coordinate = b.assume(b.apply(Op::min, coordinate, mirrored),
                            {std::min(at.low, sum - at.high), extent - 1});
    } else {
      coordinate = b.apply(Op::min, coordinate, b.index(extent - 1));
    }
  }
  return coordinate;
}

}  // namespace heddle::detail
