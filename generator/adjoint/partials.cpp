#include "generator/adjoint/partials.hpp"

#include <numbers>

#include "elements/fail.hpp"
#include "elements/op_table.hpp"

namespace heddle::detail::autodiff {
namespace {

using std::numbers::ln10;
using std::numbers::ln2;
using std::numbers::pi;

/// A floating term, for the rules to read as formulas.
struct Real {
  Formula* formula;
  TermId id;

  Type type() const { return (*formula)[id].type; }
  Real number(double value) const { return {formula, formula->constant(type(), Number(value))}; }
  Real with(Op op, Real other) const { return {formula, formula->apply(op, id, other.id)}; }
  Real call(Op op) const { return {formula, formula->add({op, type(), {id}})}; }
  Real converted(TermId other) const {
    return {formula, formula->add({Op::convert, type(), {other}})};
  }
  TermId is(Op op, double value) const { return with(op, number(value)).id; }
  Real where(TermId condition, Real otherwise) const {
    return {formula, formula->select(condition, id, otherwise.id)};
  }

  Real operator+(Real other) const { return with(Op::add, other); }
  Real operator-(Real other) const { return with(Op::subtract, other); }
  Real operator*(Real other) const { return with(Op::multiply, other); }
  Real operator/(Real other) const { return with(Op::divide, other); }
  friend Real operator+(double a, Real b) { return b.number(a) + b; }
  friend Real operator-(double a, Real b) { return b.number(a) - b; }
  friend Real operator*(double a, Real b) { return b.number(a) * b; }
  friend Real operator/(double a, Real b) { return b.number(a) / b; }
};

/// By reflection, ten steps of its recurrence, and the asymptotic series.
Real digamma(Real x) {
  const TermId is_reflected = x.is(Op::less, 0.5);
  const Real right = (1 - x).where(is_reflected, x), far = 10 + right, q = 1 / (far * far);
  Real series = x.number(0);
  for (const double term :
       {1. / 12, -691. / 32760, 1. / 132, -1. / 240, 1. / 252, -1. / 120, 1. / 12})
    series = q * (term + series);
  Real value = far.call(Op::log) - 0.5 / far - series;
  for (int k = 0; k < 10; ++k) value = value - 1 / (k + right);
  return (value - pi / x.call(Op::tanpi)).where(is_reflected, value);
}

/// Of `r`, a function of `x` alone.
Real slope(Op op, Real x, Real r) {
  switch (op) {
    case Op::acos: return -1 * ((1 - x) * (1 + x)).call(Op::rsqrt);
    case Op::acosh: return ((-1 + x) * (1 + x)).call(Op::rsqrt);
    case Op::acospi: return 1 / pi * slope(Op::acos, x, r);
    case Op::asin: return ((1 - x) * (1 + x)).call(Op::rsqrt);
    case Op::asinh: return 1 / x.with(Op::hypot, x.number(1));
    case Op::asinpi: return 1 / pi * slope(Op::asin, x, r);
    case Op::atan: return 1 / (1 + x * x);
    case Op::atanh: return 1 / ((1 - x) * (1 + x));
    case Op::atanpi: return 1 / pi / (1 + x * x);
    case Op::cbrt: return 1. / 3 / (r * r);
    case Op::cos: return -1 * x.call(Op::sin);
    case Op::cosh: return x.call(Op::sinh);
    case Op::cospi: return -pi * x.call(Op::sinpi);
    case Op::erf: return 2 * std::numbers::inv_sqrtpi * (-1 * x * x).call(Op::exp);
    case Op::erfc: return -1 * slope(Op::erf, x, r);
    case Op::exp: return r;
    case Op::exp2: return ln2 * r;
    case Op::exp10: return ln10 * r;
    case Op::expm1: return x.call(Op::exp);
    case Op::fabs: return x.number(0).where(x.is(Op::equal, 0), x.number(1).with(Op::copysign, x));
    case Op::lgamma: return digamma(x);
    case Op::log: return 1 / x;
    case Op::log2: return 1 / ln2 / x;
    case Op::log10: return 1 / ln10 / x;
    case Op::log1p: return 1 / (1 + x);
    case Op::rsqrt: return -0.5 * r / x;
    case Op::sin: return x.call(Op::cos);
    case Op::sinh: return x.call(Op::cosh);
    case Op::sinpi: return pi * x.call(Op::cospi);
    case Op::sqrt: return 0.5 / r;
    case Op::tan: return 1 + r * r;
    case Op::tanh: return (1 - r) * (1 + r);
    case Op::tanpi: return pi * (1 + r * r);
    case Op::tgamma: return r * digamma(x);
    default: internal_error("a function has no derivative");
  }
}

/// Of `r`, a function of `x` and the integer `n`.
Real slope_with_exponent(Op op, Real x, TermId n, Real r) {
  Formula& formula = *x.formula;
  if (op == Op::ldexp) return {&formula, formula.apply(op, x.number(1).id, n)};
  const Real power = x.converted(n);
  if (op == Op::rootn) return r / (power * x);
  const TermId lower = formula.apply(Op::subtract, n, formula.constant(formula[n].type, Number(1)));
  return x.number(0).where(power.is(Op::equal, 0), power * x.with(op, {&formula, lower}));
}

/// Of `r`, a function of `a` and `b`.
Partial binary_partial(Op op, Real a, Real b, Real r, bool by_first) {
  const Real own = by_first ? a : b, other = by_first ? b : a, one = a.number(1);
  switch (op) {
    case Op::add: return {};
    case Op::subtract: return {no_term, !by_first};
    case Op::multiply: return {other.id};
    case Op::divide: return {(by_first ? 1 / b : r * (1 / b)).id, !by_first};
    case Op::modulo:
    case Op::fmod:
    case Op::remainder:
      return by_first ? Partial{} : Partial{((a - r) / b).call(Op::rint).id, true};
    case Op::min:
    case Op::max:
    case Op::fmin:
    case Op::fmax:
    case Op::minmag:
    case Op::maxmag:
      return {a.number(0.5).where(a.with(Op::equal, b).id, one).id, false,
              r.with(Op::equal, own).id};
    case Op::atan2: return {(other / (a * a + b * b)).id, !by_first};
    case Op::atan2pi: return {(other / (pi * (a * a + b * b))).id, !by_first};
    case Op::copysign: return {(slope(Op::fabs, a, r) * one.with(op, b)).id};
    case Op::fdim: return {no_term, !by_first, b.with(Op::less, a).id};
    case Op::hypot: return {(own / r).id, false, r.is(Op::not_equal, 0)};
    case Op::nextafter: return {};
    case Op::pow:
    case Op::powr:
      return by_first ? Partial{(b * a.with(op, -1 + b)).id, false, b.is(Op::not_equal, 0)}
                      : Partial{(r * a.call(Op::log)).id, false, a.is(Op::not_equal, 0)};
    default: internal_error("a function has no derivative");
  }
}

}  // namespace

bool passes_changes(const Formula& formula, const Term& term, std::size_t operand) {
  switch (term.op) {
    case Op::ceil:
    case Op::floor:
    case Op::ilogb:
    case Op::logb:
    case Op::rint:
    case Op::round:
    case Op::trunc: return false;
    case Op::select: return operand > 0;
    case Op::load: return operand == 0 && term.operands.size() == 2;
    case Op::copysign:
    case Op::nextafter:
    case Op::ldexp:
    case Op::pown:
    case Op::rootn: return operand == 0;
    case Op::convert: return is_floating(term.type) || !is_floating(formula[term.operands[0]].type);
    default: return term.type != Type::boolean;
  }
}

bool hides_changes(const Formula& formula, const Term& term) {
  return term.op == Op::bit_cast ||
         (term.op == Op::convert && !is_floating(formula[term.operands[0]].type));
}

Partial partial_of(Formula& formula, TermId term, std::size_t operand) {
  const auto [op, type, operands, bits] = Term(formula[term]);
  const Real a{&formula, operands[0]}, r{&formula, term};
  switch (op) {
    case Op::convert:
    case Op::to_half:
    case Op::from_half: return {};
    case Op::negate: return {no_term, true};
    case Op::fma: return {operand < 2 ? operands[1 - operand] : no_term};
    case Op::select:
      return {.condition = operand == 1 ? a.id : formula.add({Op::bit_not, Type::boolean, {a.id}})};
    case Op::ldexp:
    case Op::pown:
    case Op::rootn: return {slope_with_exponent(op, a, operands[1], r).id};
    default:
      return operands.size() == 1 ? Partial{slope(op, a, r).id}
                                  : binary_partial(op, a, {&formula, operands[1]}, r, operand == 0);
  }
}

}  // namespace heddle::detail::autodiff
