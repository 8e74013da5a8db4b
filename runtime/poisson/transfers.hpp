// Between a grid and a coarser one of the same length. Both have even spacing, so where a count is
// odd, every other fine cell lies in two coarse ones.
#pragma once

#include "runtime/poisson/operator.hpp"

namespace heddle::detail::algorithms::poisson {

class Transfer {
 public:
  using Sample = Callback<Value(const Lattice&)>;

  Transfer(const Operator& fine, Axes coarse);

  /// Whether each fine cell lies in one coarse cell.
  bool is_nested() const;
  /// The mean of the fine cells in each cell of `target`. With `across`, that of the fine faces
  /// across that axis on each of its faces.
  Value mean(const ViewRef& target, Sample fine, int across = -1) const;
  /// Linear where the operator is uniform. Otherwise it is the transpose of the mean, which takes
  /// nothing through a solid and keeps the cycle symmetric.
  void add_interpolated(const ViewRef& fine, const ViewRef& coarse, Where where) const;

 private:
  struct Tap {
    int offset = 0;
    Value weight;
  };
  using Taps = std::vector<Tap>;

  static Value weighted(std::span<const Taps> taps, const Lattice& at, Sample sample);
  bool halves(int axis) const { return coarse_[axis].cells < fine_.axes[axis].cells; }
  bool splits_cells(int axis) const { return halves(axis) && fine_.axes[axis].cells % 2 == 1; }
  /// The first fine cell of each coarse one.
  Lattice first_children(const Shape& shape) const;
  Taps mean_taps(int axis, const Value& place, bool is_across) const;
  Taps child_taps(int axis, const Value& place, std::int64_t child) const;

  const Operator& fine_;
  Axes coarse_;
};

}  // namespace heddle::detail::algorithms::poisson
