#pragma once

#include <array>
#include <cstdint>

namespace example {

using Colour = std::array<std::uint8_t, 3>;  // sRGB

// From near black at 0, through violet, red and orange, to pale yellow at 1. Perceived lightness
// rises evenly, so equal steps look equal, also in grey.
Colour glow(double level);

}  // namespace example
