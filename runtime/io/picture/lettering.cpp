#include "runtime/io/picture/lettering.hpp"

#include <algorithm>
#include <cmath>

namespace heddle::detail {
namespace {

// The glyphs from ' ' on. Spaces part the strokes, and a stroke is a run of points "xy" with x from
// 0 to 4. In y, descenders reach 0, the baseline is 2, small letters reach 6 and capitals 8.
// clang-format off
constexpr std::array<std::string_view, 96> glyphs{
    "", "2824 2222", "1817 3837", "1812 3832 0646 0444", "473818070615354443321203 2921",
    "0248 0818170708 3343423233", "4206071828372604031222 2244", "2827", "39272331", "19272311",
    "2723 0644 0446", "2723 0545", "2211", "1545", "2222", "0248",
    "120307183847433212", "172822 1232", "07183847460242", "07183847463525 354443321203",
    "32380444", "480805163645433203", "38180703123243453616 1605", "084812",
    "15060718384746351504031232434435", "12324347381807051434 3445",
    "2222 2626", "2626 2211", "470543", "0646 0444", "074503", "07183847462524 2222",
    "44361614344447381807031242",
    "022842 1434", "02083847463505 3544433202", "4738180703123243", "02082846442202",
    "48080242 0535", "480802 0535", "47381807031232434525", "0802 4842 0545", "1838 2822 1232",
    "4843321203", "0802 480442 1542", "080242", "0208244842", "02084248", "120307183847433212",
    "02083847463505", "120307183847433212 2341", "02083847463505 2542",
    "473818070615354443321203", "0848 2822", "080312324348", "082248", "0812263248", "0842 0248",
    "082548 2522", "08480242",
    "39191131", "0842", "19393111", "162836", "0141", "1827",
    "16364542 441403123243", "0802 0516364543321203", "4536160503123243", "4842 4536160503123243",
    "044445361605031242", "48382722 0646", "46413010 4536160503123243", "0802 0516364542",
    "162622 1232 2828", "2636312010 3838", "0802 4603 2442", "18282332",
    "0602 05162522 25364542", "0602 0516364542", "120305163645433212", "0600 0516364543321203",
    "4640 4536160503123243", "0602 04263645", "46160514344332 3202", "1813223243 0636",
    "0603123243 4642", "062246", "0612253246", "0642 0246", "0622 461000", "06460242",
    "39282615242231", "2921", "19282635242211", "05163445", "0208484202"};
// clang-format on

constexpr double advance = 6, capital_middle = 5, half_stroke = 0.36;

bool continues_character(char byte) { return (byte & 0xc0) == 0x80; }

struct Point {
  double x, y;
};

void draw_line(Image& image, Point a, Point b, double radius) {
  const auto span = [&](double p, double q, int size) {
    return std::pair{std::max(0, static_cast<int>(std::min(p, q) - radius - 1)),
                     std::min(size, static_cast<int>(std::max(p, q) + radius + 2))};
  };
  const auto [left, right] = span(a.x, b.x, image.width);
  const auto [top, bottom] = span(a.y, b.y, image.height);
  const double dx = b.x - a.x, dy = b.y - a.y, length_squared = dx * dx + dy * dy;
  if (length_squared == 0) radius *= 1.6;  // a dot
  for (int y = top; y < bottom; ++y) {
    for (int x = left; x < right; ++x) {
      const double along = ((x - a.x) * dx + (y - a.y) * dy) / std::max(length_squared, 1e-9);
      const double t = std::clamp(along, 0.0, 1.0);
      const double distance = std::hypot(x - a.x - t * dx, y - a.y - t * dy);
      const double cover = std::clamp(radius + 0.5 - distance, 0.0, 1.0);
      const auto grey = static_cast<std::uint8_t>(std::lerp(255, 32, cover));
      for (std::uint8_t& channel : image.at(x, y)) channel = std::min(channel, grey);
    }
  }
}

}  // namespace

int text_width(std::string_view text, double unit) {
  const auto characters = std::ssize(text) - std::ranges::count_if(text, continues_character);
  return static_cast<int>(std::ceil(static_cast<double>(characters) * advance * unit));
}

void draw_text(Image& image, std::string_view text, int left, int middle, double unit) {
  double pen = left;
  for (const char byte : text) {
    if (continues_character(byte)) continue;
    const std::size_t place = static_cast<unsigned char>(byte) - std::size_t{' '};
    const std::string_view glyph = glyphs[std::min(place, glyphs.size() - 1)];
    const auto point = [&](std::size_t at) {
      return Point{pen + unit * (glyph[at] - '0'),
                   middle - unit * (glyph[at + 1] - '0' - capital_middle)};
    };
    for (std::size_t at = 0; at + 2 < glyph.size(); at += 2) {
      if (glyph[at + 2] == ' ') {
        ++at;
      } else {
        draw_line(image, point(at), point(at + 2), half_stroke * unit);
      }
    }
    pen += advance * unit;
  }
}

}  // namespace heddle::detail
