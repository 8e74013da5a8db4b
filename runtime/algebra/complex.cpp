#include <heddle/algebra/complex.hpp>

#include "runtime/algebra/term.hpp"

namespace heddle::detail {

Nodes conjugate_of(const Nodes& number) {
  Nodes result = number;
  for (std::size_t k = 1; k < result.size(); ++k) result[k] = -result[k];
  return result;
}

Nodes hypercomplex_product(const Nodes& a, const Nodes& b) {
  if (a.size() == 2) return {a[0] * b[0] - a[1] * b[1], a[0] * b[1] + a[1] * b[0]};
  return {a[0] * b[0] - a[1] * b[1] - a[2] * b[2] - a[3] * b[3],
          a[0] * b[1] + a[1] * b[0] + a[2] * b[3] - a[3] * b[2],
          a[0] * b[2] - a[1] * b[3] + a[2] * b[0] + a[3] * b[1],
          a[0] * b[3] + a[1] * b[2] - a[2] * b[1] + a[3] * b[0]};
}

Nodes hypercomplex_quotient(const Nodes& a, const Nodes& b) {
  // The square of the divisor could overflow or vanish, so one of its factors is scaled to about 1.
  NodeRef largest = magnitude(b[0]);
  for (std::size_t k = 1; k < b.size(); ++k) largest = combine(Op::fmax, largest, magnitude(b[k]));
  const Nodes scaled = elementwise(Op::divide, b, {largest});
  const Nodes divisor = matrix_product({scaled, false}, {b, false}, static_cast<int>(b.size()));
  return elementwise(Op::divide, hypercomplex_product(a, conjugate_of(scaled)), divisor);
}

}  // namespace heddle::detail
