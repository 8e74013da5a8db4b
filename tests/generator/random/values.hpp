// What each element-wise operation means, computed on the host one value at a time.
#pragma once

#include <limits>

#include "elements/node.hpp"

namespace heddle::oracle {

using namespace detail;  // NOLINT(google-build-using-namespace)

/// A value, held as a node holds a literal.
using Bits = std::uint64_t;
using Arguments = std::array<Bits, 3>;

/// Holds every value of every type exactly.
using Exact = long double;
static_assert(std::numeric_limits<Exact>::digits >= 64);

Exact exact_value(Type type, Bits value);
/// An integer type saturates, and takes NaN as 0.
Bits rounded(Type type, Exact value, Rounding rounding = Rounding::usual);

std::uint16_t encode_half(Exact value);
Bits decode_half(std::uint16_t half_bits);

/// `op` on operands of `type`. Not for a conversion.
Bits compute(Op op, Type type, const Arguments& arguments);
/// Any element-wise node.
Bits compute(const Node& node, const Arguments& arguments);

/// The maths functions whose result is a real number, well beyond the precision of a double.
Exact maths_function(Op op, Exact x, Exact y);

std::string text_of(Type type, Bits value);

}  // namespace heddle::oracle
