#pragma once

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

/// The same kernel with one scalar for each lane, for a dialect with no vector arithmetic. Only
/// aligned loads and stores stay vectors, since those are what makes a GPU fast.
Kernel scalarise(const Kernel& kernel);

}  // namespace heddle::detail
