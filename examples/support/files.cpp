#include "files.hpp"

#include <fmt/core.h>
#include <png.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <system_error>
#include <vector>

#include "colour_map.hpp"

namespace example {

void write_text(const std::filesystem::path& path, std::string_view text) {
  std::ofstream file(path);
  file << text << std::flush;
  if (!file)
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

void write_png(const std::filesystem::path& path, std::span<const float> values, int width) {
  if (values.empty() || !std::ranges::all_of(values, [](float v) { return std::isfinite(v); }))
    throw std::runtime_error(
        fmt::format("cannot draw {}: the field is empty or not finite", path.string()));
  const auto [least, greatest] = std::ranges::minmax(values);
  const double range = greatest > least ? greatest - least : 1;

  constexpr int levels = 1024;
  std::vector<Colour> palette(levels);
  for (int i = 0; i < levels; ++i) palette[i] = glow(i / (levels - 1.0));
  std::vector<Colour> pixels;
  pixels.reserve(values.size());
  for (const float value : values)
    pixels.push_back(palette[std::lround((value - least) / range * (levels - 1))]);

  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.format = PNG_FORMAT_RGB;
  image.width = width;
  image.height = values.size() / width;
  const int bottom_up_stride = -3 * width;
  if (!png_image_write_to_file(&image, path.c_str(), 0, pixels.data(), bottom_up_stride, nullptr))
    throw std::runtime_error(fmt::format("cannot write {}: {}", path.string(), image.message));
}

}  // namespace example
