// tests/io_exchange has masks of every colour type and depth, and reads the pictures with Pillow.
#include <boost/algorithm/hex.hpp>
#include <cmath>

#include "runtime/io/picture/colour_map.hpp"
#include "runtime/io/scratch.hpp"

namespace heddle::test {
namespace {

using Png = Scratch;

#ifdef HEDDLE_HAS_PNG

TEST_F(Png, APictureReadsBackAsAMask) {
  save_png(path("u.png"), counting<int, 2>({2, 3}), {.high = 3, .zoom = 1, .colour_bar = false});
  const auto mask = load_png_mask(device(), path("u.png"));
  EXPECT_THAT(mask.shape(), ::testing::ElementsAre(2, 3));
  EXPECT_THAT(mask.read(), ::testing::ElementsAre(true, true, false, false, false, false));
}

TEST_F(Png, AWhiteShapeOnATransparentGroundIsRefused) {
  // Each has two pixels of grey and alpha.
  const auto load = [&](const std::string& chunks) {
    const std::string bytes = "\x89PNG\r\n\x1a\n" + boost::algorithm::unhex(chunks);
    return load_png_mask(device(), file_with("shape.png", bytes)).read();
  };
  const char* const white_and_clear =
      "0000000d49484452000000020000000108040000005e2bb7010000000d494441"
      "54789c63f8ff9f81010006fe01fff58255e50000000049454e44ae426082";
  const char* const black_and_clear =
      "0000000d49484452000000020000000108040000005e2bb7010000000d494441"
      "54789c6360f8cfc0000003020100999b3b940000000049454e44ae426082";
  const char* const all_white =
      "0000000d49484452000000020000000108040000005e2bb7010000000b494441"
      "54789c63f80f040009fb03fdfb5e6b2b0000000049454e44ae426082";
  EXPECT_TRUE(
      throws_with([&] { load(white_and_clear); }, "shape.png", "transparent", "png_test.cpp:"));
  EXPECT_THAT(load(black_and_clear), ::testing::ElementsAre(true, false));
  EXPECT_THAT(load(all_white), ::testing::ElementsAre(false, false));
}

TEST_F(Png, AnyRangeCanBeDrawn) {
  SKIP_WITHOUT_DOUBLE();
  Field<double, 2> u(device(), {2, 1});
  for (const auto& values : std::vector<std::vector<double>>{{0, 0},
                                                             {NAN, INFINITY},
                                                             {-1.7e308, 1.7e308},
                                                             {1.7e308, 1.7e308},
                                                             {0, 5e-324},
                                                             {1, 1 + 3e-16}}) {
    u.write(values);
    for (const Colours colours : {Colours::glow, Colours::diverging}) {
      save_png(path("u.png"), {"\xcf\x81\n~", u}, {.colours = colours, .zoom = 1});
      EXPECT_GT(load_png_mask(device(), path("u.png")).shape()[0], 40) << values[1];
    }
  }
}

TEST_F(Png, BadFilesAreRefused) {
  save_png(path("u.png"), counting<int, 2>({9, 7}), {.zoom = 1, .colour_bar = false});
  std::string bytes = contents("u.png");
  const auto refuses = [&](std::string_view file, const char* cause) {
    return throws_with([&] { load_png_mask(device(), file_with("b.png", file)); }, "b.png", cause);
  };
  for (std::size_t size = 4; size < bytes.size(); ++size) {
    EXPECT_TRUE(refuses(bytes.substr(0, size), "truncated"));
  }
  bytes[bytes.size() - 30] ^= 1;
  EXPECT_TRUE(refuses(bytes, "damaged"));
  EXPECT_TRUE(refuses("\xff\xd8\xff\xe0", "JPEG"));
  EXPECT_TRUE(refuses("GIF89a", "no PNG file"));
}

#else

TEST_F(Png, SaysThatItIsAbsent) {
  EXPECT_TRUE(throws_with([&] { save_png(path("u.png"), counting<int, 2>({2, 2})); }, "libpng"));
  EXPECT_THAT(files(), ::testing::IsEmpty());
  GTEST_SKIP() << "built without libpng";
}

#endif

TEST_F(Png, RefusesWhatCannotBeDrawn) {
  const auto u = counting<int, 2>({2, 2});
  const auto file = path("u.png");
  EXPECT_TRUE(throws_with([&] { save_png(file, counting<int, 3>({2, 2, 2})); }, "slice"));
  EXPECT_TRUE(throws_with(
      [&] {
        save_png(file, Field<Vec<float, 2>, 2>(device(), {2, 2}));
      },
      "norm"));
  EXPECT_TRUE(throws_with([&] { save_png(file, u, {.low = 2, .high = 1}); }, "not below"));
  EXPECT_TRUE(throws_with([&] { save_png(file, u, {.zoom = 2'000'000'000}); }, "limit"));
}

// CIELAB's lightness, which is not the measure that the maps were made with.
double lightness(const detail::Colour& colour) {
  const auto linear = [&](int k) {
    const double c = colour[k] / 255.0;
    return c <= 0.04045 ? c / 12.92 : std::pow((c + 0.055) / 1.055, 2.4);
  };
  const double y = 0.2126 * linear(0) + 0.7152 * linear(1) + 0.0722 * linear(2);
  return y > 0.008856 ? 116 * std::cbrt(y) - 16 : 903.3 * y;
}

TEST_F(Png, LightnessChangesEvenly) {
  const auto glow = detail::palette_of(Colours::glow),
             ends = detail::palette_of(Colours::diverging);
  for (int k = 31; k + 16 < 255; k += 16) {
    EXPECT_NEAR(lightness(glow[k + 16]) - lightness(glow[k]), 6.2, 1.3) << k;
  }
  for (int k = 15; k < 127; k += 16) {
    EXPECT_NEAR(lightness(ends[k + 16]) - lightness(ends[k]), 9, 1.3) << k;
    EXPECT_NEAR(lightness(ends[k]), lightness(ends[254 - k]), 4) << k;
  }
}

}  // namespace
}  // namespace heddle::test
