// Numbers in host memory whose type is known only at run time.
#pragma once

#include <heddle/elements/type.hpp>

namespace heddle::detail {

/// A long double holds every value of every type.
long double load_number(Type type, const char* bytes);
/// Rounds to a floating type. Returns false if `value` overflows, or is no value of another type.
bool store_number(Type type, char* bytes, long double value);

}  // namespace heddle::detail
