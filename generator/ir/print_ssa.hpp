#pragma once

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

/// The instructions that have an effect and the values that they need, one to a line, for people.
std::string to_text(const Kernel& kernel);

}  // namespace heddle::detail
