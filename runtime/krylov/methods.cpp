#include "runtime/krylov/methods.hpp"

namespace heddle::detail::algorithms::krylov {
namespace {

WorkVector holding(const ScaledSystem& system, const Vector& value) {
  WorkVector stored(system.original);
  stored.set(value);
  return stored;
}

WorkVector product_with(const ScaledSystem& system, const WorkVector& v) {
  return holding(system, system.multiply(v));
}

/// Without a preconditioner it is `v` itself.
WorkVector preconditioned(const ScaledSystem& system, const WorkVector& v) {
  return system.original.precondition ? holding(system, system.precondition(v)) : v;
}

/// The weights for which `r0 - first * r1 - second * r2` is least.
std::pair<Value, Value> best_quadratic(const Vector& r0, const Vector& r1, const Vector& r2,
                                       Where where) {
  const Values sums = dots({{r0, r1}, {r0, r2}, {r1, r1}, {r1, r2}, {r2, r2}}, where);
  const Value r0_along_r1 = ratio_or_zero(sums[0], sums[2]);
  const Value r2_along_r1 = ratio_or_zero(sums[3], sums[2]);
  const Value across = sums[4] - r2_along_r1 * sums[3];
  const Value is_independent = sums[4] * (8 * epsilon_of(across.type())) < across;
  const Value second =
      choose(is_independent, ratio_or_zero(sums[1] - r0_along_r1 * sums[3], across), 0);
  return {r0_along_r1 - second * r2_along_r1, second};
}

}  // namespace

void conjugate_gradients(const ScaledSystem& system, Repeat repeat) {
  const Where where = system.original.where;
  const WorkVector &x = system.correction, &r = system.residual;
  const WorkVector p = holding(system, system.preconditioned_residual);
  const Register carried(system.original, dots({{r, p}}, where)[0]);
  // The steps' lengths stand for that of `x`, which would cost a read.
  const Register travelled(system.original, Value(0).as(carried.get().type()));
  repeat([&] {
    // With copies, the last kernel does not read the scalars that it writes.
    const Register rho(system.original, carried.get()), way(system.original, travelled.get());
    const WorkVector q = product_with(system, p);
    const Values of_p = dots({{p, q}, {p, p}}, where);
    const Value &curvature = of_p[0], alpha = ratio_or_zero(rho.get(), curvature);
    const Value length = way.get() + magnitude(alpha) * root_of(of_p[1]);
    r.set(r - alpha * q);
    const WorkVector z = preconditioned(system, r);
    const bool is_plain = !system.original.precondition;
    const Values sums = is_plain ? dots({{r, r}}, where) : dots({{r, r}, {z, q}, {z, r}}, where);
    // The second form keeps the directions conjugate under a preconditioner that varies.
    const Value beta =
        is_plain ? ratio_or_zero(sums[0], rho.get()) : ratio_or_zero(-sums[1], curvature);
    x.set(x + alpha * p);
    p.set(z + beta * p);
    carried.set(sums.back());
    travelled.set(length);
    return RoundSums{sums[0], length * length};
  });
}

// `u1` is the product with `pu0`, which is `u0` preconditioned, and so on. The preconditioned
// vectors are updated alongside, so the residual stays true under a preconditioner that varies.
void stabilised_biconjugate_gradients(const ScaledSystem& system, Repeat repeat) {
  const LinearSystem& original = system.original;
  const Where where = original.where;
  const WorkVector &x = system.correction, &r0 = system.residual;
  // The usual choice, the first residual, breaks down under advection.
  const auto shadow = [&] { return r0.noise(system.seed.get()); };
  const WorkVector u0 = holding(system, r0);
  const Register rho(original, dots({{r0, shadow()}}, where)[0]);
  repeat([&] {
    const WorkVector pu0 = preconditioned(system, u0), u1 = product_with(system, pu0);
    const Value gamma1 = dots({{u1, shadow()}}, where)[0];
    const Value alpha1 = ratio_or_zero(rho.get(), gamma1);
    r0.set(r0 - alpha1 * u1);
    const WorkVector pr0 = preconditioned(system, r0), r1 = product_with(system, pr0);
    const Value rho1 = dots({{r1, shadow()}}, where)[0], beta = ratio_or_zero(rho1, gamma1);

    x.set(x + alpha1 * pu0);
    u0.set(r0 - beta * u0);
    if (original.precondition) pu0.set(pr0 - beta * pu0);
    u1.set(r1 - beta * u1);
    const WorkVector pu1 = preconditioned(system, u1), u2 = product_with(system, pu1);
    const Value gamma2 = dots({{u2, shadow()}}, where)[0], alpha2 = ratio_or_zero(rho1, gamma2);
    r0.set(r0 - alpha2 * u1);
    if (original.precondition) pr0.set(pr0 - alpha2 * pu1);
    r1.set(r1 - alpha2 * u2);
    const WorkVector pr1 = preconditioned(system, r1), r2 = product_with(system, pr1);

    const auto [first, second] = best_quadratic(r0, r1, r2, where);
    x.set(x + (alpha2 * pu0 + first * pr0 + second * pr1));
    r0.set(r0 - first * r1 - second * r2);
    u0.set(u0 - first * u1 - second * u2);
    const Values sums = dots({{r0, r0}, {r0, shadow()}, {x, x}}, where);
    u0.set(r0 + ratio_or_zero(sums[1], second * gamma2) * u0);
    rho.set(sums[1]);
    return RoundSums{sums[0], sums[2]};
  });
}

void conjugate_residuals(const ScaledSystem& system, Repeat repeat) {
  const Where where = system.original.where;
  const WorkVector &x = system.correction, &r = system.residual;
  const WorkVector p = holding(system, system.preconditioned_residual), q = product_with(system, p);
  repeat([&] {
    const Values sums = dots({{r, q}, {q, q}}, where);
    const Value alpha = ratio_or_zero(sums[0], sums[1]);
    x.set(x + alpha * p);
    r.set(r - alpha * q);
    const WorkVector z = preconditioned(system, r), w = product_with(system, z);
    const Values next = dots({{w, q}, {r, r}, {x, x}}, where);
    const Value beta = ratio_or_zero(next[0], sums[1]);
    p.set(z - beta * p);
    q.set(w - beta * q);
    return RoundSums{next[1], next[2]};
  });
}

}  // namespace heddle::detail::algorithms::krylov
