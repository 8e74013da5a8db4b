#include "runtime/poisson/direct.hpp"

#include <heddle/runtime/control.hpp>

#include "runtime/poisson/progress.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

Operator on_one_cell(Operator uniform) {
  for (Axis& axis : uniform.axes) {
    while (axis.cells > 1) axis = axis.halved();
  }
  return uniform;
}

/// Surveys the problem, and gives a Scalar that says whether `x` has to be replaced. Its sums are
/// not scaled, and if they go out of range the first measure finds out.
Figure survey_guess(const Problem& problem, const Value& from_boundary, Progress& progress,
                    Batch& batch) {
  const Value given = problem.given(from_boundary), left = problem.residual();
  Figure given_squares, squares, size, is_wanted;
  batch.sum(given_squares, given * given);
  batch.sum(squares, left * left);
  if (problem.may_be_singular()) batch.sum(size, problem.weighted(absolute(make_read(problem.x))));
  progress.survey(from_boundary, on_one_cell(problem.op));
  const double tolerance = progress.tolerance();
  Value will_do = squares() < given_squares() * tolerance * tolerance;
  if (problem.may_be_singular()) {
    will_do = will_do &
              (absolute(progress.mean_x()) <= progress.mean_of(size()) * (8 * progress.epsilon()));
  }
  batch.set(is_wanted, progress.goes_on() & ~will_do);
  batch.submit();
  return is_wanted;
}

}  // namespace

ViewRef solve_directly(const Problem& problem, const Inverse& direct, const SolveOptions& options) {
  Batch batch(problem.op.device, problem.where);
  Progress progress(problem, options, batch);
  const bool takes_b = problem.b->shape.rank > 0 && !problem.has_boundary_values();
  Figure is_wanted;
  {
    const Value from_boundary = problem.from_boundary();
    if (!takes_b) batch.set(direct.work(), -problem.given(from_boundary));
    is_wanted = survey_guess(problem, from_boundary, progress, batch);
  }
  direct.run(problem.x, takes_b ? problem.b : direct.work(), is_wanted.memory);
  progress.begin(nullptr, (is_wanted() & (Value(0) < progress.unit())).as(Type::i64));
  progress.accept_rounding();

  const auto refine = [&] {
    batch.set(direct.work(), progress.scaled_residual());
    batch.submit();
    direct.run(direct.work(), direct.work(), nullptr);
    const Value change = make_read(direct.work()) * progress.unit();
    Figure total_change;
    batch.set(problem.x, make_read(problem.x) - change);
    batch.sum(total_change, absolute(change));
    return progress.advance(total_change);
  };
  if (const std::int64_t more = progress.most_iterations() - 1; more > 0) {
    heddle::when(
        as_condition(progress.goes_on()), [&] { repeat_at_most(more, refine, problem.where); },
        problem.where);
  }
  return progress.finish();
}

}  // namespace heddle::detail::algorithms::poisson
