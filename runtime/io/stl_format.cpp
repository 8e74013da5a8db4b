#include "runtime/io/stl_format.hpp"

#include <algorithm>
#include <cfloat>
#include <charconv>
#include <cmath>

#include "runtime/io/file.hpp"

namespace heddle {
namespace detail {
namespace {

// A binary file has 80 bytes of text and a count. A record has a normal, corners and two bytes.
constexpr std::size_t header_bytes = 84, record_bytes = 50;

std::uint64_t claimed_triangles(std::string_view bytes) {
  return value_at<std::uint32_t>(&bytes[header_bytes - 4]);
}

bool has_claimed_size(std::string_view bytes) {
  return bytes.size() >= header_bytes &&
         bytes.size() == header_bytes + record_bytes * claimed_triangles(bytes);
}

bool equals_in_any_case(char a, char lower) { return (a | 0x20) == lower; }

/// Binary files may start with "solid" too, and a text's name may be padded with zero bytes.
bool is_binary(std::string_view bytes) {
  if (has_claimed_size(bytes)) return true;
  const std::string_view after_header = bytes.substr(std::min(bytes.size(), header_bytes), 4096);
  return bytes.substr(0, header_bytes + record_bytes).find('\0') != std::string_view::npos &&
         std::ranges::search(after_header, std::string_view("endfacet"), equals_in_any_case)
             .empty();
}

void refuse_wrapped(std::string_view bytes, std::string_view path) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
    refuse(path, "it is UTF-16 text: save it as ASCII or UTF-8");
  }
  constexpr std::pair<std::string_view, const char*> packers[] = {{"\x1f\x8b", "gzip"},
                                                                  {"PK\x03\x04", "zip"},
                                                                  {"BZh", "bzip2"},
                                                                  {"\xfd"
                                                                   "7zXZ",
                                                                   "xz"},
                                                                  {"\x28\xb5\x2f\xfd", "zstd"},
                                                                  {"7z\xbc\xaf", "7-Zip"}};
  for (const auto& [start, packer] : packers) {
    if (bytes.starts_with(start)) refuse(path, "it is compressed with {}: unpack it first", packer);
  }
}

/// Rounding leaves traces: a mesh whose numbers are all round, as whole metres are at 5,400,000,
/// was drawn so.
FileRounding rounding_of(const Mesh& mesh) {
  const Mesh::Box box = mesh.bounds();
  FileRounding rounding{.diagonal = diagonal_of(box)};
  for (int axis = 0; axis < 3; ++axis)
    rounding.spacing[axis] = float_spacing(std::max(-box.low[axis], box.high[axis]));
  const double round_unit = 2 * std::ranges::max(rounding.spacing);
  for (const Mesh::Triangle& triangle : mesh.triangles) {
    for (std::size_t n = 0; n < 9; ++n) {
      const double units = triangle[n / 3][n % 3] / round_unit;
      if (units != std::trunc(units)) return rounding;
    }
  }
  return {};
}

Mesh parse_binary(std::string_view bytes, std::string_view path) {
  if (bytes.size() < header_bytes) {
    refuse(path, "it is truncated in its header, at byte {}", bytes.size());
  }
  const std::uint64_t held = (bytes.size() - header_bytes) / record_bytes;
  std::uint64_t count = claimed_triangles(bytes);
  // A program that writes as it goes leaves the count at 0. The file may end with a line's end.
  if (count == 0) count = (bytes.size() - header_bytes + record_bytes - 3) / record_bytes;
  if (count != held) {
    refuse(path, "it is {}, or no STL file: its header claims {} triangles, and it holds {}",
           count > held ? "truncated" : "too long", claimed_triangles(bytes), held);
  }
  Mesh mesh{std::vector<Mesh::Triangle>(count)};
  for (std::size_t k = 0; k < count; ++k) {
    // The normal comes first.
    const auto numbers = value_at<std::array<float, 12>>(&bytes[header_bytes + k * record_bytes]);
    for (std::size_t n = 0; n < 9; ++n) {
      const float x = numbers[3 + n];
      if (!std::isfinite(x)) refuse(path, "triangle {} has the coordinate {}", k + 1, x);
      mesh.triangles[k][n / 3][n % 3] = x;
    }
  }
  mesh.rounding = rounding_of(mesh);
  return mesh;
}

class TextParser {
 public:
  TextParser(std::string_view text, std::string_view path) : text_(text), path_(path) {
    if (text.starts_with("\xef\xbb\xbf")) at_ = 3;
    advance();
  }

  Mesh parse() {
    if (!is("solid")) refuse(path_, "it is no STL file: it starts with \"{}\"", excerpt(text_));
    Mesh mesh;
    while (!word_.empty()) {
      if (!is("solid")) unexpected("'solid'");
      skip_name("facet");
      while (is("facet")) mesh.triangles.push_back(facet());
      if (!is("endsolid") && !is("end")) unexpected("'facet' or 'endsolid'");
      skip_name("solid");
    }
    check_commas();
    return mesh;
  }

 private:
  Mesh::Triangle facet() {
    advance();
    // Exporters write anything as the normal of a thin triangle, and the corners' order tells it.
    for (int skipped = 0; skipped < 4 && !is("outer"); ++skipped) advance();
    expect("outer");
    expect("loop");
    Mesh::Triangle triangle{};
    for (Mesh::Point& corner : triangle) {
      expect("vertex");
      for (double& x : corner) x = number();
    }
    expect("endloop");
    expect("endfacet");
    return triangle;
  }

  double number() {
    std::string digits(word_.substr(word_.starts_with('+') ? 1 : 0));
    has_point_ = has_point_ || digits.find('.') != std::string::npos;
    if (const std::size_t comma = digits.find(','); comma != std::string::npos) {
      if (first_comma_.empty()) first_comma_ = word_;
      has_decimal_comma_ = has_decimal_comma_ || !could_part_thousands(digits, comma);
      digits[comma] = '.';
    }
    const char* const last = digits.data() + digits.size();
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error != std::errc() || end != last || !std::isfinite(static_cast<float>(value))) {
      unexpected("a finite number");
    }
    advance();
    return value;
  }

  static bool could_part_thousands(std::string_view digits, std::size_t comma) {
    const std::size_t first = digits.starts_with('-') ? 1 : 0;
    return digits.size() == comma + 4 && comma <= first + 3 && digits[first] != '0';
  }

  void check_commas() const {
    if (first_comma_.empty() || (has_decimal_comma_ && !has_point_)) return;
    refuse(path_,
           "line {} has \"{}\", which may have a decimal comma or a comma between thousands: write "
           "numbers with a decimal point",
           line_at(first_comma_.data() - text_.data()), excerpt(first_comma_));
  }

  /// A name is the rest of the line, unless the whole file is on one line.
  void skip_name(std::string_view next_keyword) {
    if (is_one_line_) {
      do advance();
      while (!word_.empty() && !is(next_keyword));
    } else {
      at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      advance();
    }
  }

  /// Some programs put a line such as "color 1 0 0" after the name or into a facet.
  void advance() {
    next_word();
    while (is("color") || is("colour")) {
      do next_word();
      while (!word_.empty() &&
             word_.find_first_not_of("0123456789+-.,eE") == std::string_view::npos);
    }
  }
  void next_word() {
    const auto is_space = [&] { return static_cast<unsigned char>(text_[at_]) <= ' '; };
    while (at_ < text_.size() && is_space()) ++at_;
    const std::size_t start = at_;
    while (at_ < text_.size() && !is_space()) ++at_;
    word_ = text_.substr(start, at_ - start);
  }
  bool is(std::string_view keyword) const {
    return std::ranges::equal(word_, keyword, equals_in_any_case);
  }
  void expect(std::string_view keyword) {
    if (!is(keyword)) unexpected(fmt::format("'{}'", keyword));
    advance();
  }
  std::int64_t line_at(std::size_t place) const {
    const std::string_view before = text_.substr(0, place);
    return 1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
  }
  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::int64_t line = line_at(at_);
    if (at_ == text_.size()) {
      refuse(path_, "it is truncated: it ends at line {}, where {} should be", line, wanted);
    }
    refuse(path_, "line {} has \"{}\" where {} should be", line, excerpt(word_), wanted);
  }

  std::string_view text_, path_, word_, first_comma_;
  bool has_point_ = false, has_decimal_comma_ = false;
  std::size_t at_ = 0;
  bool is_one_line_ = text_.find_first_of("\r\n") > text_.find_last_not_of(" \t\r\n");
};

}  // namespace

double float_spacing(double place) {
  return std::ldexp(double{FLT_EPSILON}, std::ilogb(std::max(std::abs(place), double{FLT_MIN})));
}

double diagonal_of(const Mesh::Box& box) {
  return std::hypot(box.high[0] - box.low[0], box.high[1] - box.low[1], box.high[2] - box.low[2]);
}

Mesh parse_stl(std::string_view bytes, std::string_view path) {
  if (!has_claimed_size(bytes)) refuse_wrapped(bytes, path);
  Mesh mesh = is_binary(bytes) ? parse_binary(bytes, path) : TextParser(bytes, path).parse();
  if (mesh.triangles.empty()) refuse(path, "it holds no triangles");
  return mesh;
}

}  // namespace detail

Mesh load_stl(const detail::Path& path, detail::Where where) try {
  return detail::parse_stl(detail::InputFile(path.text).bytes(), path.text);
} catch (const Error& error) {
  detail::fail(where, "{}", error.what());
}

}  // namespace heddle
