// The operations of the element tree.
#pragma once

#include <cstdint>

// Functions whose operands and result have one floating type. The names are OpenCL C's.
// clang-format off
#define HEDDLE_DETAIL_UNARY_MATHS(X) \
  X(acos) X(acosh) X(acospi) X(asin) X(asinh) X(asinpi) X(atan) X(atanh) X(atanpi) X(cbrt) \
  X(ceil) X(cos) X(cosh) X(cospi) X(erf) X(erfc) X(exp) X(exp2) X(exp10) X(expm1) X(fabs) \
  X(floor) X(lgamma) X(log) X(log2) X(log10) X(log1p) X(logb) X(rint) X(round) X(rsqrt) X(sin) \
  X(sinh) X(sinpi) X(sqrt) X(tan) X(tanh) X(tanpi) X(tgamma) X(trunc)
#define HEDDLE_DETAIL_BINARY_MATHS(X) \
  X(atan2) X(atan2pi) X(copysign) X(fdim) X(fmax) X(fmin) X(fmod) X(hypot) X(maxmag) X(minmag) \
  X(nextafter) X(pow) X(powr) X(remainder)
// A floating operand and an int, with a floating result.
#define HEDDLE_DETAIL_EXPONENT_MATHS(X) X(ldexp) X(pown) X(rootn)
// A floating operand, with a bool result.
#define HEDDLE_DETAIL_FLOAT_TESTS(X) X(isfinite) X(isinf) X(isnan) X(isnormal) X(signbit)
// Operands and result have one integer type.
#define HEDDLE_DETAIL_UNARY_INTEGER(X) X(clz) X(popcount)
#define HEDDLE_DETAIL_BINARY_INTEGER(X) X(add_sat) X(sub_sat) X(hadd) X(rhadd) X(mul_hi) X(rotate)
// Everything that is printed as a call to the function of the same name.
#define HEDDLE_DETAIL_CALLS(X) \
  HEDDLE_DETAIL_UNARY_MATHS(X) HEDDLE_DETAIL_BINARY_MATHS(X) HEDDLE_DETAIL_EXPONENT_MATHS(X) \
  HEDDLE_DETAIL_FLOAT_TESTS(X) HEDDLE_DETAIL_UNARY_INTEGER(X) HEDDLE_DETAIL_BINARY_INTEGER(X) \
  X(fma) X(ilogb) X(mad_sat)
// clang-format on

namespace heddle::detail {

enum class Op : std::uint8_t {
  // Leaves.
  constant,    // always part of the kernel's text
  number,      // a host number: a constant in a Program, otherwise an argument
  read,        // a field at the statement's cell, or a Scalar
  coordinate,  // of the statement's cell
  step_index,
  shift,  // its operand, at an offset

  // Only in a kernel written for one work-item.
  item_id,
  group_id,
  has_warps,  // whether the kernel is CUDA, with one item to a thread
  counter,    // of a for_ loop
  load,       // operands: subscripts
  store,      // operands: subscripts, value
  atomic,     // operands: subscripts, value; before it the expected value of a compare-exchange
  barrier,
  print,
  raw,

  // Element-wise. Operands have one type, except for the condition of `select`.
  convert,
  bit_cast,
  to_half,    // float to the u16 that holds the nearest half
  from_half,  // and back
  require,    // the first operand, which is wrong unless the second holds
  negate,
  add,
  subtract,
  multiply,
  divide,
  modulo,
  min,
  max,
  bit_not,  // on bool, these four are the logical operations
  bit_and,
  bit_or,
  bit_xor,
  shift_left,
  shift_right,
  less,
  less_equal,
  equal,
  not_equal,
  select,
#define HEDDLE_DETAIL_ENUMERATOR(name) name,
  HEDDLE_DETAIL_CALLS(HEDDLE_DETAIL_ENUMERATOR)
#undef HEDDLE_DETAIL_ENUMERATOR
};

enum class AtomicKind : std::uint8_t {
  add,
  min,
  max,
  bit_and,
  bit_or,
  bit_xor,
  exchange,
  compare_exchange
};

enum class ReductionKind : std::uint8_t { sum, product, min, max };

}  // namespace heddle::detail
