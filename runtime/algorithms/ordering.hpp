#pragma once

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms {

inline Type bits_type(Type type) { return integer_type(size_of(type), false); }

/// Maps the bits of a `type` to an unsigned integer that has the value's order. The two zeros are
/// equal, and every NaN gives the highest integer.
Value ordinal(const Value& bits, Type type);

}  // namespace heddle::detail::algorithms
