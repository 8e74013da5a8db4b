#include "runtime/poisson/direct.hpp"

#include <heddle/runtime/control.hpp>

#include "runtime/poisson/progress.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

/// Surveys the problem, and gives whether `x` has to be replaced. Its sums are not scaled, and if
/// they go out of range the first measure finds out.
Value survey_guess(const Problem& problem, const Value& from_boundary, Progress& progress,
                   Batch& batch) {
  const Value given = problem.given(from_boundary), left = problem.residual();
  Figure given_squares, squares, size;
  batch.sum(given_squares, given * given);
  batch.sum(squares, left * left);
  if (problem.may_be_singular()) batch.sum(size, problem.weighted(magnitude(make_read(problem.x))));
  progress.survey(from_boundary, problem.op.on_one_cell());
  const double tolerance = progress.tolerance();
  Value will_do = squares() < given_squares() * tolerance * tolerance;
  if (problem.may_be_singular()) {
    will_do = will_do &
              (magnitude(progress.mean_x()) <= progress.mean_of(size()) * (8 * progress.epsilon()));
  }
  return progress.goes_on() & ~will_do;
}

}  // namespace

ViewRef solve_directly(const Problem& problem, const Inverse& direct, const SolveOptions& options) {
  Batch batch(problem.op.device, problem.where);
  Progress progress(problem, options, batch);
  const bool takes_b = problem.b->shape.rank > 0 && !problem.has_boundary_values();
  // Measuring before and after would take half as long as the solve.
  const bool is_measured = options.tolerance > 0 || !direct.needs_no_check();
  Figure is_wanted;
  {
    const Value from_boundary = problem.from_boundary();
    if (!takes_b) batch.set(direct.work(), -problem.given(from_boundary));
    if (!is_measured) progress.survey_source(from_boundary, problem.op.on_one_cell());
    batch.set(is_wanted, is_measured ? survey_guess(problem, from_boundary, progress, batch)
                                     : progress.goes_on());
    batch.submit();
  }
  direct.run(problem.x, takes_b ? problem.b : direct.work(), is_wanted.memory);
  if (!is_measured) return progress.finish_unmeasured();
  progress.begin(nullptr, (is_wanted() & (Value(0) < progress.unit())).as(Type::i64));
  progress.accept_rounding();

  const auto refine = [&] {
    batch.set(direct.work(), progress.scaled_residual());
    batch.submit();
    direct.run(direct.work(), direct.work(), nullptr);
    const Value change = make_read(direct.work()) * progress.unit();
    Figure total_change;
    batch.set(problem.x, make_read(problem.x) - change);
    batch.sum(total_change, magnitude(change));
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
