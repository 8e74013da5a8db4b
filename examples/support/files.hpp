#pragma once

#include <filesystem>
#include <span>
#include <string_view>

namespace example {

void write_text(const std::filesystem::path& path, std::string_view text);

// Draws rows of `width` values, the first row at the bottom, from dark (least) to light (greatest).
void write_png(const std::filesystem::path& path, std::span<const float> values, int width);

}  // namespace example
