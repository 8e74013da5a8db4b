// PNG through libpng. Without it, both functions throw. `path` is for errors.
#pragma once

#include <string>
#include <string_view>

#include "runtime/io/picture/image.hpp"

namespace heddle::detail {

inline constexpr std::int64_t max_picture_side = 1'000'000, max_picture_pixels = 1 << 30;

std::string encode_png(const Image& image, std::string_view path);

struct DecodedPng {
  Image on_white;
  /// Whether something stands out from a transparent ground.
  bool is_cut_out = false;
};
DecodedPng decode_png(std::string_view bytes, std::string_view path);

}  // namespace heddle::detail
