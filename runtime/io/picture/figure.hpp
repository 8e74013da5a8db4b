// A field as colours, beside a labelled colour bar.
#pragma once

#include <heddle/io/png.hpp>

#include "runtime/io/picture/image.hpp"

namespace heddle::detail {

/// `values` has rows of `columns`, the bottom row first. The picture's zoom is at least 1.
Image draw_figure(const std::vector<double>& values, int columns, std::string_view name,
                  const Picture& picture);

}  // namespace heddle::detail
