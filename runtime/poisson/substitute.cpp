// The operator is symmetric but for the cells' volumes, so its transpose is the same solve.
#include "runtime/poisson/substitute.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

PoissonTerms terms_of(const NodeRef& b, std::span<const NodeRef> coefficients) {
  return {b,
          coefficients[0],
          coefficients[1],
          coefficients[2],
          {coefficients.begin() + 3, coefficients.end()}};
}

}  // namespace

Substitute substitute_for(const ViewRef& x, const PoissonTerms& terms, const Axes& axes,
                          const SolveOptions& options, Where where) {
  const auto apply = [=,
                      wants_multigrid = terms.wants_multigrid](const Substitute::Application& map) {
    const Operator op{device_of(map.to[0]), map.to[0]->placement.type, axes};
    const Value volume = map.is_transposed ? op.times_volume(op.constant(1)) : op.constant(1);
    const ViewRef change = op.make_correction(where);
    assign(change, op.constant(0).node(), where);
    Problem problem(*change, terms_of((make_read(map.from[0]) / volume).node(), map.coefficients),
                    axes, where);
    problem.may_have_any_mean = true;
    solve(problem, wants_multigrid, options);
    assign(map.to[0], (make_read(change) * volume).node(), where);
  };
  const auto residual = [=](const Substitute& own) {
    return (-Problem(*own.results[0], terms_of(own.sources[0], own.coefficients), axes, where)
                 .residual())
        .node();
  };
  std::vector coefficients{terms.coefficient, terms.diagonal, terms.solid};
  coefficients.insert(coefficients.end(), terms.faces.begin(), terms.faces.end());
  return {{x}, {terms.b}, apply, x->shape, coefficients, residual, terms.solid};
}

}  // namespace heddle::detail::algorithms::poisson
