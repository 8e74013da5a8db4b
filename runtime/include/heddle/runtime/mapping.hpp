// A pointer to a field's cells that stays valid while kernels run, as ACL's `map` gives.
#pragma once

#include <heddle/runtime/view_ref.hpp>

namespace heddle::detail {

/// Waits, and gives cells that lie side by side as host memory. While a copy of the pointer lives,
/// the field is like one from `adopt_host`. A large field on a CPU is never copied.
std::shared_ptr<void> map_cells(const ViewRef& view);

/// Swaps two fields, and each pointer from `map_cells` goes with the values that it shows.
void swap_with_mappings(const ViewRef& a, const ViewRef& b);

}  // namespace heddle::detail
