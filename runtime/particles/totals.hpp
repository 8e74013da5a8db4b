// Totals over particles that no order changes. Floating terms become 64-bit integers, in a unit
// that follows from the largest term and from how many there are, so that no sum can overflow.
#pragma once

#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

// These belong in `ParticleSet::locally`. Their Scalars are the same on all ranks.

struct Bounds {
  ViewRef count;
  /// The largest magnitude in each array, which passes NaN on; or that of a Scalar.
  std::vector<ViewRef> peaks;
};
Bounds bounds_of(const ParticleSet& set, std::span<const ViewRef> values, Where where);

class FixedPoint {
 public:
  /// For sums of `count` terms up to `peak`, or of shares of them. If that is not finite all terms
  /// count as 0, and with a `complaint` the statement fails.
  FixedPoint(const ViewRef& peak, const ViewRef& count, int words, const char* complaint,
             Where where);

  Value scaled(const Value& term) const;
  /// Of a term that has been scaled. The second, if any, has what the first leaves.
  Values words_of(const Value& scaled) const;
  Value value_of(const Values& words) const;

 private:
  /// The scale is in two factors, since it may be beyond the type's range.
  enum Factor : std::uint8_t {
    up,
    further_up,
    down,
    further_down,
    to_second,
    from_second,
    factors
  };

  int words_;
  std::array<ViewRef, factors> factors_;
};

}  // namespace heddle::detail::particles
