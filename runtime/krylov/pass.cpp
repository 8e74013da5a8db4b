#include "runtime/krylov/pass.hpp"

#include <algorithm>
#include <heddle/runtime/control.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/krylov/methods.hpp"

namespace heddle::detail::algorithms::krylov {
namespace {

/// The iterations after which a residual that has not fallen has stalled. It may rightly stay
/// level while news of the boundary crosses the field.
std::int64_t patience_of(const LinearSystem& system) {
  if (system.options.max_iterations > 0) return most_iterations(system.options);
  const std::int64_t longest = std::ranges::max(system.unknowns.front()->shape.used());
  return std::min<std::int64_t>(500 + 10 * longest, 20'000);
}

/// Watches the sums of the residual's squares, and ends the rounds.
class Watch {
 public:
  Watch(const LinearSystem& system, const Register& iterations, const Value& start,
        const Value& target, const Value& doubt)
      : system_(system),
        iterations_(iterations),
        deadline_(system, iterations.get() + patience_of(system)),
        target_(system, target),
        doubt_(system, doubt),
        least_(system, start),
        last_(system, start),
        proven_(system, start) {}

  void repeat(Callback<RoundSums()> round) const {
    repeat_at_most(
        most_iterations(system_.options), [&] { return as_condition(is_last(round)); },
        system_.where);
  }

  Value least_sum() const { return least_.get(); }
  Value last_sum() const { return last_.get(); }
  Value proven_sum() const { return proven_.get(); }

 private:
  Value is_last(Callback<RoundSums()> round) const {
    // With copies, the last kernel does not read the scalars that it writes.
    const Register count(system_, iterations_.get() + 1), old_deadline(system_, deadline_.get()),
        old_least(system_, least_.get()), old_proven(system_, proven_.get());
    const auto [sum, length] = round();
    const Value has_fallen = sum < power_of_two_near(old_least.get());
    iterations_.set(count.get());
    deadline_.set(choose(has_fallen, count.get() + patience_of(system_), old_deadline.get()));
    least_.set(Value::arithmetic(Op::fmin, sum, old_least.get()));
    last_.set(sum);
    proven_.set(
        Value::arithmetic(Op::fmin, greatest(sum, doubt_.get() * length), old_proven.get()));
    // After such growth, rounding has swamped all that was gained. NaN counts too.
    const double growth = 0.01 / epsilon_of(sum.type());
    const Value has_diverged = ~(sum <= least_.get() * (growth * growth));
    const Value end = least(deadline_.get(), most_iterations(system_.options));
    return (sum <= target_.get()) | has_diverged | (end <= count.get());
  }

  const LinearSystem& system_;
  Register iterations_, deadline_, target_, doubt_, least_, last_, proven_;
};

Value inverse_scale_of(const Vector& v, Where where) {
  return 1 / power_of_two_near(largest_magnitude(v, where));
}

}  // namespace

std::int64_t most_iterations(const SolveOptions& options) {
  constexpr std::int64_t endless = 1'000'000'000;
  return options.max_iterations > 0 ? std::min(options.max_iterations, endless) : endless;
}

Vector mapped_by(LinearMap map, const Vector& v, const char* what, Where where) {
  const View& argument = *v.leaves.front()->shaped;
  Vector result{map(v.leaves)};
  for (const NodeRef& leaf : result.leaves) {
    check_origin(*leaf, where);
    if (leaf->shaped == nullptr || leaf->shaped->shape == argument.shape) continue;
    fail(where, "shapes differ: solve_linear solves for {} cells, but {} gives an expression of {}",
         describe(argument.shape), what, describe(*leaf->shaped));
  }
  return result;
}

PassResult run_pass(const LinearSystem& system, const Pass& pass) {
  const Where where = system.where;
  const auto apply = [&](const Vector& v) { return mapped_by(system.apply, v, "apply", where); };
  const auto precondition = [&](const Vector& v) {
    return mapped_by(*system.precondition, v, "the preconditioner", where);
  };

  // The first products give the scales, without which sums of squares would overflow in float.
  const Value unit = power_of_two_near(pass.size);
  const WorkVector& r = pass.residual;
  r.set(1 / unit * r);
  const WorkVector z = system.precondition ? WorkVector(system) : r, correction(system);
  std::optional<Register> preconditioner_scale;
  if (system.precondition) {
    pass.equation.preconditioner = record_and_copy([&] { z.set(precondition(r)); });
    pass.equation.preconditioned = z.views();
    preconditioner_scale.emplace(system, inverse_scale_of(z, where));
    z.set(preconditioner_scale->get() * z);
  }
  correction.set(apply(z));
  const Register operator_scale(system, inverse_scale_of(correction, where));
  correction.clear();

  const auto sum_for = [&](const Value& size) { return size / unit * (size / unit) * count_of(r); };
  const Value doubt = pass.doubt * operator_scale.get();
  const Watch watch(system, pass.iterations, sum_for(pass.size), sum_for(pass.target),
                    doubt * doubt);
  const auto multiply = [&](const WorkVector& v) {
    const Vector product = apply(v);
    return operator_scale.get() * product;
  };
  const auto improve = [&](const WorkVector& v) {
    const Vector improved = precondition(v);
    return preconditioner_scale->get() * improved;
  };
  const ScaledSystem scaled{system, multiply, improve, correction, r, z, pass.seed};
  const auto repeat = [&](Callback<RoundSums()> round) { watch.repeat(round); };
  if (system.options.conjugate_gradients) {
    conjugate_gradients(scaled, repeat);
  } else {
    heddle::when(
        as_condition(~pass.is_cautious), [&] { stabilised_biconjugate_gradients(scaled, repeat); },
        where);
    heddle::when(
        as_condition(pass.is_cautious), [&] { conjugate_residuals(scaled, repeat); }, where);
  }

  const auto size_for = [&](const Value& sum) { return root_of(sum / count_of(r)) * unit; };
  return {operator_scale.get() * unit * correction, size_for(watch.least_sum()),
          size_for(watch.last_sum()), size_for(watch.proven_sum())};
}

}  // namespace heddle::detail::algorithms::krylov
