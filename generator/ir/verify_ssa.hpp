#pragma once

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

/// The first rule of the SSA form that the kernel breaks; or empty.
std::string fault_in(const Kernel& kernel);

}  // namespace heddle::detail
