#pragma once

#include "runtime/memory/storage.hpp"

namespace heddle::detail {

/// As `map_cells`, for the start of the view's whole buffer. Any device's adopted host memory will
/// do.
std::shared_ptr<void> map_grid(const ViewRef& view);

/// If the storage has a home only while it is mapped, makes that lasting and returns true. It needs
/// the device's lock.
bool keep_mapped_home(const GridStorage& storage);

}  // namespace heddle::detail
