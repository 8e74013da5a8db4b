#include "runtime/io/png_format.hpp"

#include "runtime/io/file.hpp"

#ifdef HEDDLE_HAS_PNG

#include <png.h>

#include <algorithm>
#include <csetjmp>

namespace heddle::detail {
namespace {

/// libpng's simpler interface is not used to read, since it treats 16 bits as another gamma.
class Decoder {
 public:
  Decoder(std::string_view bytes, std::string_view path) : rest_(bytes), path_(path) {
    if (info_ == nullptr) throw std::bad_alloc();
    png_set_read_fn(png_, this, supply);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  DecodedPng decode() {
    const auto file_size = std::ssize(rest_);
    guarded([&] { png_read_info(png_, info_); });
    const std::int64_t width = png_get_image_width(png_, info_);
    const std::int64_t height = png_get_image_height(png_, info_);
    constexpr std::int64_t best_compression = 1032;  // of deflate
    const auto row_bytes = static_cast<std::int64_t>(png_get_rowbytes(png_, info_));
    if (row_bytes * height > best_compression * file_size) {
      refuse(path_, "it is truncated: {} bytes cannot hold its {} x {} pixels", file_size, width,
             height);
    }
    if (width * height > max_picture_pixels) {
      refuse(path_, "it has {} x {} pixels, and the limit is {}", width, height,
             max_picture_pixels);
    }
    std::vector<png_byte> rgba(4 * width * height);
    std::vector<png_bytep> rows(height);
    for (std::int64_t y = 0; y < height; ++y) rows[y] = &rgba[4 * width * y];
    guarded([&] {
      png_set_expand(png_);
      png_set_scale_16(png_);
      png_set_gray_to_rgb(png_);
      png_set_add_alpha(png_, 255, PNG_FILLER_AFTER);
      png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      png_read_image(png_, rows.data());
      png_read_end(png_, nullptr);
    });
    Image image(static_cast<int>(width), static_cast<int>(height), {});
    png_byte least_alpha = 255, most_alpha = 0;
    for (std::size_t k = 0; k < image.pixels.size(); ++k) {
      least_alpha = std::min(least_alpha, rgba[4 * k + 3]);
      most_alpha = std::max(most_alpha, rgba[4 * k + 3]);
      for (std::size_t channel = 0; channel < 3; ++channel) {
        image.pixels[k][channel] = 255 - (255 - rgba[4 * k + channel]) * rgba[4 * k + 3] / 255;
      }
    }
    return {std::move(image), least_alpha < 128 && most_alpha > least_alpha};
  }

 private:
  /// libpng leaves by longjmp, so `calls` may own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) refuse(path_, "{}", error_);
    calls();
  }

  static void supply(png_structp png, png_bytep bytes, std::size_t count) {
    Decoder& self = *static_cast<Decoder*>(png_get_io_ptr(png));
    if (self.rest_.size() < count) {
      self.error_ = "it is truncated";
      png_longjmp(png, 1);
    }
    std::memcpy(bytes, self.rest_.data(), count);
    self.rest_.remove_prefix(count);
  }
  static void on_error(png_structp png, const char* message) {
    static_cast<Decoder*>(png_get_error_ptr(png))->error_ =
        fmt::format("it is damaged: {}", message);
    png_longjmp(png, 1);
  }
  static void on_warning(png_structp /*png*/, const char* /*message*/) {}

  std::string_view rest_, path_;
  std::string error_;
  png_structp png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, on_warning);
  png_infop info_ = png_create_info_struct(png_);
};

}  // namespace

std::string encode_png(const Image& image, std::string_view path) {
  png_image header{};
  header.version = PNG_IMAGE_VERSION;
  header.format = PNG_FORMAT_RGB;
  header.width = image.width;
  header.height = image.height;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(header);
  std::string bytes(size, '\0');
  if (!png_image_write_to_memory(&header, bytes.data(), &size, 0, image.pixels.data(), 0,
                                 nullptr)) {
    cannot_write(path, "{}", header.message);
  }
  bytes.resize(size);
  return bytes;
}

DecodedPng decode_png(std::string_view bytes, std::string_view path) {
  if (bytes.starts_with("\xff\xd8")) refuse(path, "it is a JPEG file: convert it to PNG");
  if (!bytes.starts_with("\x89PNG")) {
    refuse_start(path, "PNG", bytes);
  }
  return Decoder(bytes, path).decode();
}

}  // namespace heddle::detail

#else

namespace heddle::detail {

constexpr const char* absent = "Heddle was built without libpng: install it and build again";

std::string encode_png(const Image& /*image*/, std::string_view path) {
  cannot_write(path, "{}", absent);
}
DecodedPng decode_png(std::string_view /*bytes*/, std::string_view path) {
  refuse(path, "{}", absent);
}

}  // namespace heddle::detail

#endif
