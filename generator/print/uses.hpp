// Finds the dead instructions of a kernel, and the values that can be written where they are used.
#pragma once

#include "generator/ir/kernel.hpp"

namespace heddle::detail {

struct Use {
  bool is_live = false;
  int count = 0;
  /// No effect lies between the value and its uses, and none of them needs a name.
  bool may_inline = true;
};

/// One entry for each instruction.
std::vector<Use> find_uses(const Kernel& kernel);

}  // namespace heddle::detail
