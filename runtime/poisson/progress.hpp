// Whether a problem has a solution, and how far `x` is from it. Each residual comes from `x`
// itself, so what is reported is what has been reached.
#pragma once

#include "runtime/poisson/batch.hpp"
#include "runtime/poisson/problem.hpp"

namespace heddle::detail::algorithms::poisson {

/// Each step also submits what the batch already holds.
class Progress {
 public:
  Progress(const Problem& problem, const SolveOptions& options, Batch& batch);

  /// Refuses operands that allow no solution. `whole` is the operator on a grid of one cell.
  void survey(const Value& from_boundary, const Operator& whole);
  /// The same for a solve that does not look at the guess, and ends with `finish_unmeasured`.
  void survey_source(const Value& from_boundary, const Operator& whole);
  /// The first measure, after `iterations`. `stored` is null, or gets each scaled residual, times
  /// the volume.
  void begin(const ViewRef& stored, const Value& iterations);
  /// Takes a direct solve's result as final if rounding puts the default tolerance out of reach.
  void accept_rounding();
  /// Whether rounding alone drives a step that would move some cell by `reach`, far beyond `x`, as
  /// in a pocket. `pull` is the mean of the scaled residual along it. The solve then ends when it
  /// can.
  Value find_drift(const Value& reach, const Value& pull);
  /// After an iteration whose changes to `x` have that total size. It gives whether to stop.
  Expr<bool> advance(const Figure& change);
  /// Submits the error of a solve that has not converged, and returns the iterations.
  ViewRef finish();
  /// After one direct solve, which could only have overflowed.
  ViewRef finish_unmeasured();

  std::int64_t most_iterations() const;
  double tolerance() const;
  double epsilon() const { return epsilon_; }
  Value goes_on() const { return goes_on_(); }

  /// Residuals are divided by it, so that their squares stay in range.
  Value unit() const { return largest_given_(); }
  Value scaled_residual() const;
  /// Whether the guess swamps the right side, as any does one of 0.
  Value has_useless_guess() const;

  // These four are for a problem that may be singular. They are 0 if it is not.
  Value mean_of(const Value& total) const {
    return choose(Value(0) < share_(), total * share_(), 0);
  }
  Value mean_x() const { return mean_of(total_x_()); }
  Value total_residual() const { return total_residual_(); }
  /// Moves the mean that rounding has left in the residual to the right side.
  void drop_mean_residual();

 private:
  void require(const Value& holds, std::string_view otherwise, const Values& values);
  void measure();
  /// Whether no part of `x` has run away.
  Value find_balance();
  /// Whether the cells where `x` is largest are shut off with a net source.
  Value find_drifted_pocket(const Value& given);
  /// What rounding may have left in a cell of the right side, scaled.
  Value rounding_of_source() const;
  /// Whether the residual is as small as the rounding of `x` or of the source.
  Value is_calm() const;
  Value relative_residual() const;
  Value is_within_tolerance() const;
  /// Whether the residual is at most so many roundings of the operator's terms.
  Value is_rounding(double roundings) const;

  const Problem& problem_;
  const Operator& op_;
  SolveOptions options_;
  Batch& batch_;
  double epsilon_;
  Value is_sound_;
  ViewRef stored_;

  Figure largest_given_, largest_first_residual_, scale_, given_squares_;
  Figure share_, mean_bulk_, mean_given_, total_x_, total_residual_;
  Figure squares_, term_squares_, size_, along_x_, top_, calm_top_;
  Figure least_change_, idle_rounds_, has_settled_, has_drifted_, goes_on_, iterations_;
};

}  // namespace heddle::detail::algorithms::poisson
