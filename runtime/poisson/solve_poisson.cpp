#include <heddle/solvers/poisson.hpp>

#include "elements/fail.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/poisson/dense_transforms.hpp"
#include "runtime/poisson/direct.hpp"
#include "runtime/poisson/fast_transforms.hpp"
#include "runtime/poisson/gradients.hpp"
#include "runtime/poisson/substitute.hpp"

namespace heddle::detail {

ViewRef algorithms::poisson::solve(const Problem& problem, bool wants_multigrid,
                                   const SolveOptions& options) {
  if (!wants_multigrid && FastTransforms::suits(problem.op))
    return solve_directly(problem, FastTransforms(problem.op, problem.where), options);
  if (!wants_multigrid && DenseTransforms::suits(problem.op))
    return solve_directly(problem, DenseTransforms(problem.op, problem.where), options);
  return solve_by_cycles(problem, options);
}

ViewRef submit_poisson(const ViewRef& x, const PoissonTerms& terms, const Spacing& spacing,
                       const SolveOptions& options, Where where) {
  using namespace algorithms::poisson;
  algorithms::require_outside_kernel("solve_poisson", where);
  const View& target = algorithms::writable(x, where);
  if (!(options.tolerance >= 0 && options.tolerance <= 1) || options.max_iterations < 0) {
    fail(where,
         "solve_poisson needs a tolerance from 0 to 1, and a limit of 0 or more iterations; not {} "
         "and {}",
         options.tolerance, options.max_iterations);
  }
  if (target.shape.cells() == 0) return Inside::handle(Scalar<std::int64_t>(device_of(x)));
  const Axes axes = checked_axes(target, spacing, where);
  ViewRef iterations;
  record_with(substitute_for(x, terms, axes, options, where), [&] {
    iterations = solve(Problem(target, terms, axes, where), terms.wants_multigrid, options);
  });
  return iterations;
}

}  // namespace heddle::detail
