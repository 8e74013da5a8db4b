#include <heddle/solvers/poisson.hpp>

#include "elements/fail.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/poisson/dense_transforms.hpp"
#include "runtime/poisson/direct.hpp"
#include "runtime/poisson/fast_transforms.hpp"
#include "runtime/poisson/gradients.hpp"

namespace heddle::detail {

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
  const Problem problem(target, terms, checked_axes(target, spacing, where), where);
  if (!terms.wants_multigrid && FastTransforms::suits(problem.op))
    return solve_directly(problem, FastTransforms(problem.op, where), options);
  if (!terms.wants_multigrid && DenseTransforms::suits(problem.op))
    return solve_directly(problem, DenseTransforms(problem.op, where), options);
  return solve_by_cycles(problem, options);
}

}  // namespace heddle::detail
