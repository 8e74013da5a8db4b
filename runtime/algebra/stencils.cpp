#include <algorithm>
#include <cmath>
#include <heddle/algebra/staggered.hpp>

#include "elements/domain.hpp"
#include "runtime/algebra/stencil_terms.hpp"

namespace heddle::detail {
namespace {

/// The weight of `u(k) - u(-k)` in a first derivative that reaches `m` cells:
/// (-1)^(k+1) m!^2 / (k (m-k)! (m+k)!). That of `u(k) + u(-k)` in a second is 2 / k times as much.
double first_weight(int k, int m) {
  double above = k % 2 == 1 ? 1 : -1, below = k;
  for (int j = 1; j <= k; ++j) {
    above *= m - k + j;
    below *= m + j;
  }
  return above / below;
}

/// The differences of the leaves of one value.
class Stencil {
 public:
  /// `axes` is the number that the caller needs, or 0 if any will do.
  Stencil(const Nodes& values, int axes, const Differences& rule)
      : steps_(rule.spacing.steps),
        are_steps_given_(!steps_.empty()),
        reach_(rule.order / 2),
        where_(rule.where) {
    if (rule.order < 2 || rule.order > 8 || rule.order % 2 != 0) {
      fail(where_, "the order of a difference is 2, 4, 6 or 8, not {}", rule.order);
    }
    for (const NodeRef& value : values) {
      if (value->shaped != nullptr && (shaped_ == nullptr || !shaped_->staggering))
        shaped_ = value->shaped;
    }
    if (shaped_ == nullptr)
      fail(where_, "a difference needs an expression with a whole field in it");
    if (axes != 0 && axes != rank()) {
      fail(where_, "this difference is over {} axes, but {} has {}", axes, describe(*shaped_),
           rank());
    }
    if (!are_steps_given_) take_steps_of_domain();
    if (steps_.size() != 1 && std::ssize(steps_) != rank()) {
      fail(where_, "there are {} spacings, but {} has {} axes", steps_.size(), describe(*shaped_),
           rank());
    }
    for (const double step : steps_) {
      if (!std::isfinite(step) || step <= 0) fail(where_, "a spacing is positive, not {}", step);
    }
  }

  NodeRef derivative(const NodeRef& u, int axis) const {
    if (axis < 0 || axis >= rank()) fail(where_, "{} has no axis {}", describe(*shaped_), axis);
    if (is_stretched_[axis] && u->shaped != nullptr)
      return averages_along(slope(u, axis), axis, 2 * reach_, where_)[0];
    check_given_step(axis);
    const double step = steps_[axis % steps_.size()];
    NodeRef sum;
    for (int k = reach_; k >= 1; --k) {
      add_difference(sum, scaled(first_weight(k, reach_) / step,
                                 shifted_along(u, axis, k) - shifted_along(u, axis, -k)));
    }
    return sum;
  }

  NodeRef laplacian(const NodeRef& u) const {
    for (int axis = 0; axis < rank(); ++axis) check_given_step(axis);
    if (steps_.size() == 1 && !is_stretched_[0]) return second_derivatives(u, 0, rank());
    NodeRef sum;
    for (int axis = 0; axis < rank(); ++axis) {
      const bool varies = is_stretched_[axis] && u->shaped != nullptr;
      accumulate(sum, varies ? slope(slope(u, axis)[0], axis)[0] : second_derivatives(u, axis, 1));
    }
    return sum;
  }

 private:
  int rank() const { return shaped_->shape.rank; }

  void check_given_step(int axis) const {
    if (!are_steps_given_ || !shaped_->staggering) return;
    const double step = steps_[axis % steps_.size()];
    const AxisCells& cells = axis_of(shaped_->staggering, axis);
    if (cells.is_stretched() || std::abs(step - cells.spacing()) > 1e-6 * step) {
      fail(where_,
           "the cells of the Domain of {} are not {} apart along axis {}: leave the spacing out, "
           "or write {{}}",
           describe(*shaped_->grid), step, axis);
    }
  }

  void take_steps_of_domain() {
    const Staggering& place = shaped_->staggering;
    if (!place && shaped_->grid->staggering) {
      fail(where_,
           "{} has no place in its field's Domain: give the spacing, or take the difference of the "
           "whole field",
           describe(*shaped_));
    }
    for (int axis = 0; axis < rank(); ++axis) {
      steps_.push_back(place ? axis_of(place, axis).spacing() : 1);
      is_stretched_[axis] = place && axis_of(place, axis).is_stretched();
    }
    if (std::ranges::count(steps_, steps_[0]) == rank() &&
        is_stretched_ == decltype(is_stretched_){})
      steps_.resize(1);
  }

  Nodes slope(const NodeRef& u, int axis) const {
    return differences_along({u}, axis, 2 * reach_, where_);
  }

  NodeRef scaled(double factor, const NodeRef& value) const {
    return with_weight(factor, value, where_);
  }

  /// Their sum over `count` axes with one spacing. The centre is taken from each ring before the
  /// weight is applied, so that rounded weights do not act as a source.
  NodeRef second_derivatives(const NodeRef& u, int first_axis, int count) const {
    const double step = steps_[first_axis];
    const NodeRef centre = constant_like(u, 2 * count) * u;
    NodeRef sum;
    for (int k = reach_; k >= 1; --k) {
      NodeRef ring;
      for (int axis = first_axis; axis < first_axis + count; ++axis) {
        accumulate(ring, shifted_along(u, axis, -k) + shifted_along(u, axis, k));
      }
      add_difference(sum, scaled(2 * first_weight(k, reach_) / (k * step * step), ring - centre));
    }
    return sum;
  }

  std::vector<double> steps_;
  bool are_steps_given_;
  std::array<bool, max_rank> is_stretched_{};
  int reach_;
  Where where_;
  const View* shaped_ = nullptr;
};

}  // namespace

Nodes derivatives(const Nodes& values, int axis, const Differences& rule) {
  const Stencil stencil(values, 0, rule);
  Nodes result;
  for (const NodeRef& value : values) result.push_back(stencil.derivative(value, axis));
  return result;
}

Nodes gradients(const Nodes& values, int axes, const Differences& rule) {
  const Stencil stencil(values, axes, rule);
  Nodes result;
  for (const NodeRef& value : values) {
    for (int axis = 0; axis < axes; ++axis) result.push_back(stencil.derivative(value, axis));
  }
  return result;
}

Nodes divergences(const Nodes& values, int axes, const Differences& rule) {
  const Stencil stencil(values, axes, rule);
  Nodes result(values.size() / axes);
  for (int k = 0; k < std::ssize(values); ++k) {
    accumulate(result[k / axes], stencil.derivative(values[k], k % axes));
  }
  return result;
}

Nodes curl_of(const Nodes& vector, const Differences& rule) {
  const Stencil stencil(vector, static_cast<int>(vector.size()), rule);
  const auto circulation = [&](int i, int j) {
    return stencil.derivative(vector[j], i) - stencil.derivative(vector[i], j);
  };
  if (vector.size() == 2) return {circulation(0, 1)};
  return {circulation(1, 2), circulation(2, 0), circulation(0, 1)};
}

Nodes laplacians(const Nodes& values, const Differences& rule) {
  const Stencil stencil(values, 0, rule);
  Nodes result;
  for (const NodeRef& value : values) result.push_back(stencil.laplacian(value));
  return result;
}

}  // namespace heddle::detail
