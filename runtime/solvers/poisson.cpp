#include <heddle/runtime/control.hpp>
#include <heddle/solvers/poisson.hpp>

#include "elements/fail.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/solvers/poisson_direct.hpp"
#include "runtime/solvers/poisson_gradients.hpp"
#include "runtime/solvers/poisson_progress.hpp"

namespace heddle::detail {
namespace algorithms::poisson {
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
  if (problem.may_be_singular()) batch.sum(size, absolute(make_read(problem.x)));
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

/// Further iterations are needed only for a tolerance close to rounding.
ViewRef solve_by_transforms(const Problem& problem, const SolveOptions& options) {
  const DirectSolve direct(problem.op, problem.where);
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

}  // namespace
}  // namespace algorithms::poisson

ViewRef submit_poisson(const ViewRef& x, const PoissonTerms& terms, const Spacing& spacing,
                       const SolveOptions& options, Where where) {
  using namespace algorithms::poisson;
  algorithms::require_outside_kernel("solve_poisson", where);
  View target = algorithms::writable(x, where);
  if (!(options.tolerance >= 0 && options.tolerance <= 1) || options.max_iterations < 0) {
    fail(where,
         "solve_poisson needs a tolerance from 0 to 1, and a limit of 0 or more iterations; not {} "
         "and {}",
         options.tolerance, options.max_iterations);
  }
  if (target.shape.cells() == 0) return Inside::handle(Scalar<std::int64_t>(device_of(x)));
  // By this view, `set_boundary` finds the Programs that have the old rules built in.
  for (int along = 0; along < target.grid->shape.rank; ++along) {
    if (target.placement.axes[along].source >= 0) target.built_in_rules |= 1 << along;
  }
  const Problem problem(std::make_shared<const View>(target), terms,
                        checked_axes(target, spacing, where), where);
  return DirectSolve::suits(problem.op) ? solve_by_transforms(problem, options)
                                        : solve_by_cycles(problem, options);
}

}  // namespace heddle::detail
