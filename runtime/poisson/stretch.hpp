// The cells of an axis whose widths differ. Lengths are in units of their mean.
#pragma once

#include <heddle/runtime/view_ref.hpp>
#include <vector>

#include "elements/domain.hpp"

namespace heddle::detail::algorithms::poisson {

struct Stretch {
  Stretch(const AxisCells& cells, const Device& device, Type type, Where where);

  std::vector<double> widths;
  /// Between the centres on the two sides of each face. A ghost cell mirrors the last one.
  std::vector<double> gaps;
  /// Each has a value for every face, the last included.
  ViewRef width_table, inverse_widths, inverse_gaps;
};

/// A field that has these values from now on, even while a Program is being recorded.
ViewRef constant_table(const Device& device, Type type, Integers extents,
                       const std::vector<double>& values, Where where);

}  // namespace heddle::detail::algorithms::poisson
