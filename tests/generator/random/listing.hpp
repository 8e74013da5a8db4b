#pragma once

#include "elements/statement.hpp"
#include "values.hpp"

namespace heddle::oracle {

/// The grids and statements as text, one operation a line. `u@2` is `u` before statement 2.
std::string listing_of(const Recording& program);
/// The operation alone, such as `add` or `to_int8_t_saturate_up`.
std::string name_of_operation(const Node& node);

}  // namespace heddle::oracle
