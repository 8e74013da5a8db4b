#include <algorithm>
#include <cmath>
#include <heddle/io/png.hpp>

#include "elements/shape.hpp"
#include "elements/types.hpp"
#include "runtime/device/device_state.hpp"
#include "runtime/io/cells.hpp"
#include "runtime/io/extensions.hpp"
#include "runtime/io/file.hpp"
#include "runtime/io/numbers.hpp"
#include "runtime/io/pending_file.hpp"
#include "runtime/io/picture/figure.hpp"
#include "runtime/io/png_format.hpp"
#include "runtime/io/ranks.hpp"

namespace heddle {
namespace detail {
namespace {

/// `picture`, checked and with its zoom chosen.
Picture settled(const std::string& path, const Named& field, Picture picture) {
  const Dimensions extents = extents_of(field);
  if (extents.size() != 2 || count_of(extents) == 0) {
    cannot_write(path, "{} has the extents {}, and a picture needs cells along 2 axes{}",
                 label_of(field), tuple_text(extents), extents.size() > 2 ? ": take a slice" : "");
  }
  if (field.form.types.size() != 1) {
    cannot_write(path, "{} has {} numbers in a cell: draw one component, or their norm",
                 label_of(field), field.form.types.size());
  }
  for (const auto& end : {picture.low, picture.high}) {
    if (end && !std::isfinite(*end)) cannot_write(path, "the colour bar cannot end at {}", *end);
  }
  if (picture.low && picture.high && *picture.low >= *picture.high) {
    cannot_write(path, "low, {}, is not below high, {}", *picture.low, *picture.high);
  }
  const std::int64_t side = std::max(extents[0], extents[1]);
  if (picture.zoom == 0) picture.zoom = static_cast<int>(ceil_div(512, side));
  const std::int64_t zoom = picture.zoom;
  if (zoom < 0) cannot_write(path, "the zoom, {}, is negative", zoom);
  if (zoom > max_picture_side / side || count_of(extents) * zoom * zoom > max_picture_pixels) {
    cannot_write(path, "{} x {} cells at zoom {} pass the limit of {} pixels, or {} along a side",
                 extents[0], extents[1], zoom, max_picture_pixels, max_picture_side);
  }
  return picture;
}

std::vector<double> values_of(Snapshot& snapshot) {
  const Type type = snapshot.form.types[0];
  std::vector<double> values;
  values.reserve(count_of(snapshot.extents));
  snapshot.stream([&](std::string_view numbers) {
    for (std::size_t at = 0; at < numbers.size(); at += size_of(type))
      values.push_back(static_cast<double>(load_number(type, &numbers[at])));
  });
  return values;
}

WriteFile begin_png(const Path& path, const Named& field, const Picture& picture, Where where) {
  check_extension(path.text, "png");
  const Picture look = settled(path.text, field, picture);
  auto draw = [path, look, snapshot = Snapshot(field, where)]() mutable {
    const auto columns = static_cast<int>(snapshot.extents[0]);
    write_file(path.text, encode_png(draw_figure(values_of(snapshot), columns, snapshot.name, look),
                                     path.text));
  };
  Ranks* ranks = ranks_of(FieldList{field});
  if (ranks == nullptr) return draw;
  FirstRank first(*ranks, where);
  first.attempt([&] { draw(); });
  first.finish();
  return {};
}

/// By the luma of BT.601.
bool is_dark(const Colour& colour) {
  const auto [red, green, blue] = colour;
  return 299 * red + 587 * green + 114 * blue < 127'500;
}

Image read_mask(const std::string& path) {
  DecodedPng picture = decode_png(InputFile(path).bytes(), path);
  if (picture.is_cut_out && std::ranges::none_of(picture.on_white.pixels, is_dark)) {
    refuse(path,
           "it has a white or pale shape on a transparent ground, and a mask takes only what is "
           "darker than middle grey when laid on white: paint the shape black");
  }
  return std::move(picture.on_white);
}

}  // namespace

PendingFileRef pending_png(const Path& path, const Named& field, const Picture& picture,
                           Where where) {
  return pending(path, FieldList{field}, where,
                 [&] { return begin_png(path, field, picture, where); });
}

}  // namespace detail

Field<bool, 2> load_png_mask(const Device& device, const detail::Path& path, detail::Where where) {
  detail::Image image(0, 0, {});
  detail::at_line(where, [&] {
    detail::on_every_rank(detail::state_of(device).ranks.get(), "reading a PNG file",
                          [&] { image = detail::read_mask(path.text); });
  });
  std::vector<bool> dark;
  dark.reserve(image.pixels.size());
  for (int y = image.height - 1; y >= 0; --y) {
    for (int x = 0; x < image.width; ++x) dark.push_back(detail::is_dark(image.at(x, y)));
  }
  Field<bool, 2> mask(device, {image.width, image.height});
  mask.write(dark);
  return mask;
}

}  // namespace heddle
