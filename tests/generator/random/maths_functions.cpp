// The host's long double functions, and OpenCL's special cases for those that C++ lacks.
#include <cmath>
#include <numbers>
#include <stdexcept>

#include "values.hpp"

namespace heddle::oracle {
namespace {

constexpr Exact pi = std::numbers::pi_v<Exact>;
constexpr Exact not_a_number = std::numeric_limits<Exact>::quiet_NaN();

// The argument is reduced exactly before it meets pi, which keeps the zeros in their places.
Exact sine_of_turn(Exact x) {
  const Exact reduced = std::remainder(x, 2.0L);
  if (reduced == std::trunc(reduced)) return std::copysign(0.0L, x);
  const Exact folded = std::min(std::fabs(reduced), 1 - std::fabs(reduced));
  return std::copysign(std::sin(pi * folded), reduced);
}

Exact cosine_of_turn(Exact x) { return std::sin(pi * (0.5L - std::fabs(std::remainder(x, 2.0L)))); }

Exact power_of_positive(Exact x, Exact y) {
  const bool undefined = std::isunordered(x, y) || x < 0 || (x == 1 && std::isinf(y)) ||
                         (y == 0 && (x == 0 || std::isinf(x)));
  return undefined ? not_a_number : std::pow(std::fabs(x), y);
}

Exact root(Exact x, Exact n) {
  const bool odd = std::fmod(n, 2.0L) != 0;
  if (n == 0 || (x < 0 && !odd)) return not_a_number;
  return std::copysign(std::pow(std::fabs(x), 1 / n), odd ? x : 1.0L);
}

Exact by_magnitude(Exact x, Exact y, Exact if_larger, Exact if_smaller, Exact if_neither) {
  if (std::fabs(x) > std::fabs(y)) return if_larger;
  return std::fabs(x) < std::fabs(y) ? if_smaller : if_neither;
}

}  // namespace

// clang-format off
#define HEDDLE_STANDARD_UNARY(X) \
  X(acos) X(acosh) X(asin) X(asinh) X(atan) X(atanh) X(cbrt) X(ceil) X(cos) X(cosh) X(erf) \
  X(erfc) X(exp) X(exp2) X(expm1) X(fabs) X(floor) X(lgamma) X(log) X(log2) X(log10) X(log1p) \
  X(logb) X(rint) X(round) X(sin) X(sinh) X(tan) X(tanh) X(tgamma) X(trunc)
#define HEDDLE_STANDARD_BINARY(X) \
  X(atan2) X(copysign) X(fmax) X(fmin) X(fmod) X(hypot) X(remainder)
#define HEDDLE_UNARY_CASE(name) case Op::name: return std::name(x);
#define HEDDLE_BINARY_CASE(name) case Op::name: return std::name(x, y);
// clang-format on

Exact maths_function(Op op, Exact x, Exact y) {
  switch (op) {
    HEDDLE_STANDARD_UNARY(HEDDLE_UNARY_CASE)
    HEDDLE_STANDARD_BINARY(HEDDLE_BINARY_CASE)
    case Op::acospi: return std::acos(x) / pi;
    case Op::asinpi: return std::asin(x) / pi;
    case Op::atanpi: return std::atan(x) / pi;
    case Op::atan2pi: return std::atan2(x, y) / pi;
    case Op::sinpi: return sine_of_turn(x);
    case Op::cospi: return cosine_of_turn(x);
    case Op::tanpi: return sine_of_turn(x) / cosine_of_turn(x);
    case Op::exp10: return std::pow(10.0L, x);
    case Op::rsqrt: return 1 / std::sqrt(x);
    case Op::maxmag: return by_magnitude(x, y, x, y, std::fmax(x, y));
    case Op::minmag: return by_magnitude(x, y, y, x, std::fmin(x, y));
    case Op::ldexp: return std::ldexp(x, static_cast<int>(y));
    // glibc's long double pow is wrong for minus infinity to the power -2^63.
    case Op::pow:
    case Op::pown: return std::isinf(x) && y <= -0x1p63L ? 0 : std::pow(x, y);
    case Op::powr: return power_of_positive(x, y);
    case Op::rootn: return root(x, y);
    default: throw std::logic_error("this is not an operation on floating values");
  }
}

}  // namespace heddle::oracle
