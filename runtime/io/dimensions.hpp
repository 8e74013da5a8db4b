#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace heddle::detail {

using Dimensions = std::vector<std::int64_t>;

std::int64_t count_of(const Dimensions& dimensions);
/// As Python prints a tuple.
std::string tuple_text(const Dimensions& dimensions);

}  // namespace heddle::detail
