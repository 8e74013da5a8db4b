// PNG through libpng. Without it, both functions throw. `path` is for errors.
#pragma once

#include <string>
#include <string_view>

#include "io/picture/image.hpp"

namespace heddle::detail {

inline constexpr std::int64_t max_picture_side = 1'000'000, max_picture_pixels = 1 << 30;

std::string encode_png(const Image& image, std::string_view path);
/// The picture as it looks on white.
Image decode_png(std::string_view bytes, std::string_view path);

}  // namespace heddle::detail
