// The values that an integer or bool may have, as a few runs. Unlike one range, they keep the two
// ends of a wrapped subscript apart.
//
//   (i + 7) % 8, for i from 0 to 3    ->    0 to 2, and 7
#pragma once

#include <boost/container/static_vector.hpp>

#include "generator/ir/facts.hpp"

namespace heddle::detail {

class IntegerSet {
 public:
  IntegerSet() = default;
  explicit IntegerSet(const Facts& run) { add(run); }

  /// If there are then too many runs, the closest two become one.
  void add(const Facts& run);
  void add(const IntegerSet& other);
  /// In order, with gaps between them.
  std::span<const Facts> runs() const { return {runs_.data(), runs_.size()}; }
  Facts hull() const { return {runs_.front().low, runs_.back().high}; }

 private:
  static constexpr std::size_t max_runs = 4;
  boost::container::static_vector<Facts, max_runs + 1> runs_;
};

/// The results of an element-wise operation, whose operands each have some value.
IntegerSet derive_set(Op op, Type type, std::span<const IntegerSet> operands);

}  // namespace heddle::detail
