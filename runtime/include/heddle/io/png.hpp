// Pictures, with x to the right and y upwards. Both functions throw in a build without libpng.
#pragma once

#include <heddle/io/named.hpp>
#include <optional>

namespace heddle {

/// In both maps, equal steps in value are equal steps in perceived lightness.
enum class Colours : std::uint8_t {
  /// From black through violet and orange to pale yellow.
  glow,
  /// From blue through white to red, for signed values.
  diverging
};

struct Picture {
  Colours colours = Colours::glow;
  /// The ends of the colour bar. By default it spans the finite values, and a diverging one has
  /// zero in its middle.
  std::optional<double> low = {}, high = {};
  /// Pixels along a cell's edge. With 0, a small field is enlarged to at least 512 pixels.
  int zoom = 0;
  /// It is labelled with values and the field's name.
  bool colour_bar = true;
};

namespace detail {
PendingFileRef pending_png(const Path& path, const Named& field, const Picture& picture,
                           Where where);
}

/// Draws a field of numbers with two axes, such as a slice. NaN is grey.
inline void save_png(const detail::Path& path, const detail::Named& field,
                     const Picture& picture = {}, detail::Where where = detail::Where::current()) {
  detail::write_now(detail::pending_png(path, field, picture, where));
}

/// A cell for each pixel: true where the picture, laid on white, is darker than middle grey.
Field<bool, 2> load_png_mask(const Device& device, const detail::Path& path,
                             detail::Where where = detail::Where::current());

}  // namespace heddle
