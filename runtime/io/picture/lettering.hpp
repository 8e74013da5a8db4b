// Text in a small stroke font, so that a picture needs no font file.
#pragma once

#include <string_view>

#include "runtime/io/picture/image.hpp"

namespace heddle::detail {

/// A capital is 6 `unit`s high. Characters beyond ASCII are drawn as boxes.
int text_width(std::string_view text, double unit);
/// Darkens the image. `middle` is half way up a capital; what lies outside is cut off.
void draw_text(Image& image, std::string_view text, int left, int middle, double unit);

}  // namespace heddle::detail
