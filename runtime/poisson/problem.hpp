// The operands of a solve, kept in fields and scalars for as long as it iterates.
#pragma once

#include <heddle/solvers/poisson.hpp>

#include "runtime/poisson/operator.hpp"

namespace heddle::detail::algorithms::poisson {

inline constexpr double usual_tolerance = 1e-10;

struct Problem {
  /// Submits the statements that store the terms. Throws if they do not suit `x`.
  Problem(const View& target, const PoissonTerms& terms, Axes axes, Where where);

  /// `value`, or 0 in a solid cell.
  Value in_fluid(const Value& value) const;
  /// Its share of an integral over the fluid.
  Value weighted(const Value& value) const { return op.times_volume(in_fluid(value)); }
  Value residual() const { return in_fluid(op.apply(x) - make_read(b)); }
  /// What the boundary's values alone add to the operator.
  Value from_boundary() const;
  /// The residual of an `x` of 0.
  Value given(const Value& from_boundary) const { return from_boundary - in_fluid(make_read(b)); }
  bool has_boundary_values() const;
  /// The sum of the sizes of `b`'s terms. Its rounding errors are in proportion to that.
  Value bulk_of_b() const;
  /// Whether the rules leave it to the coefficients to fix the mean of `x`, or nothing does.
  bool may_be_singular() const;

  ViewRef x;
  Where where;
  Operator op;
  ViewRef b;
  ViewRef solid;  // or null
  /// Scalars with the least value of each term that may not be negative.
  std::vector<ViewRef> lowest;
  /// If it is singular, the mean of `b` is removed however large it is.
  bool may_have_any_mean = false;

 private:
  ViewRef kept(const Value& value) const;
  void note_lowest(const ViewRef& term);
  ViewRef stored_on_faces(const NodeRef& factor, int axis) const;
  void store_faces(const PoissonTerms& terms);

  NodeRef written_b_;
};

}  // namespace heddle::detail::algorithms::poisson
