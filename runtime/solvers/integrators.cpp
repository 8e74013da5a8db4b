// The integrators with a given step.
#include <heddle/solvers/integrators.hpp>

#include "runtime/algebra/term.hpp"
#include "runtime/solvers/stepper.hpp"

namespace heddle::detail {
namespace {

/// Each stage is a mean of the start and of an Euler step from the last stage, which has this
/// share. The form keeps a steady state exact, as two rounded weights would not.
void step_by_means(Stepper& stepper, std::span<const double> shares) {
  const auto [start, first_rates] = stepper.begin();
  Nodes next = stepper.moved(start, 1, first_rates);
  for (const double share : shares) {
    stepper.enter_stage(next);
    const Nodes rates = stepper.rates();
    next = stepper.moved(stepper.values(), 1, rates);
    for (std::size_t k = 0; k < next.size(); ++k)
      next[k] = start[k] + weighted(share, next[k] - start[k]);
  }
  stepper.store(next);
}

void step_classically(Stepper& stepper) {
  const auto [start, first] = stepper.begin();
  stepper.enter_stage(stepper.moved(start, 0.5, first));
  const Nodes second = stepper.lasting_rates();
  stepper.enter_stage(stepper.moved(start, 0.5, second));
  const Nodes third = stepper.lasting_rates();
  stepper.enter_stage(stepper.moved(start, 1, third));
  Nodes sum = stepper.rates();
  for (std::size_t k = 0; k < sum.size(); ++k)
    sum[k] = first[k] + weighted(2, second[k] + third[k]) + sum[k];
  stepper.store(stepper.moved(start, 1.0 / 6, sum));
}

void step_in_two_registers(Stepper& stepper, const Equations& equations) {
  struct Weights {
    double kept;     // of the last increment, in this one
    double applied;  // of this increment, to the unknowns
  };
  constexpr std::array<Weights, 5> carpenter_kennedy{
      {{0, 1432997174477.0 / 9575080441755},
       {-567301805773.0 / 1357537059087, 5161836677717.0 / 13612068292357},
       {-2404267990393.0 / 2016746695238, 1720146321549.0 / 2090206949498},
       {-3550918686646.0 / 2091501179385, 3134564353537.0 / 4481467310338},
       {-1275806237668.0 / 842570457699, 2277821191437.0 / 14882151754819}}};
  std::vector<ViewRef> increments;
  for (const ViewRef& unknown : equations.unknowns) increments.push_back(make_field_like(unknown));
  const auto add_increments = [&](Nodes sums, double weight) {
    for (std::size_t k = 0; k < sums.size(); ++k)
      sums[k] = sums[k] + weighted(weight, make_read(increments[k]));
    return sums;
  };
  for (const auto [kept, applied] : carpenter_kennedy) {
    const Nodes change = stepper.change(1, stepper.rates());
    assign_each(increments, kept == 0 ? change : add_increments(change, kept), equations.where);
    stepper.store(add_increments(stepper.values(), applied));
  }
}

}  // namespace

void take_step(Integrator integrator, const Equations& equations, const TimeValue& dt) {
  Stepper stepper(equations, dt);
  switch (integrator) {
    case Integrator::heun: return step_by_means(stepper, std::array{0.5});
    case Integrator::ssp_rk3: return step_by_means(stepper, std::array{0.25, 2.0 / 3});
    case Integrator::rk4: return step_classically(stepper);
    case Integrator::low_storage_rk4: return step_in_two_registers(stepper, equations);
  }
}

}  // namespace heddle::detail
