#pragma once

#include <heddle/io/png.hpp>

#include "runtime/io/picture/image.hpp"

namespace heddle::detail {

/// 255 colours, from the lowest value's to the highest's. The count is odd so that one is central.
std::vector<Colour> palette_of(Colours colours);

}  // namespace heddle::detail
