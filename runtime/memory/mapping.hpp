#pragma once

#include "runtime/memory/storage.hpp"

namespace heddle::detail {

/// If the storage has a home only while it is mapped, makes that lasting and returns true. It needs
/// the device's lock.
bool keep_mapped_home(const GridStorage& storage);

}  // namespace heddle::detail
