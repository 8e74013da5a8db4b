// Copies views into and out of the boxes that they travel in.
#pragma once

#include "generator/lower/packing.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {

struct BoxedView {
  ViewRef view;
  BufferRef box;
  std::int64_t first_byte = 0;    // a multiple of `packing_alignment`
  bool is_part_of_array = false;  // as in a `Parcel`
};

/// Under the device's lock. One launch takes all but the parts of arrays.
void copy_boxed(DeviceState& device, std::span<const BoxedView> views, bool packs);

}  // namespace heddle::detail
