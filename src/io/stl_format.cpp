#include "io/stl_format.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "io/file.hpp"

namespace heddle {
namespace detail {
namespace {

// A binary file has 80 bytes of text and a count. A record has a normal, corners and two bytes.
constexpr std::size_t header_bytes = 84, record_bytes = 50;

std::uint64_t claimed_triangles(std::string_view bytes) {
  return value_at<std::uint32_t>(&bytes[header_bytes - 4]);
}

/// Binary files may start with "solid" too, so the size decides, and failing that a zero byte.
bool is_binary(std::string_view bytes) {
  if (bytes.size() >= header_bytes &&
      bytes.size() == header_bytes + record_bytes * claimed_triangles(bytes)) {
    return true;
  }
  return bytes.substr(0, header_bytes + record_bytes).find('\0') != std::string_view::npos;
}

Mesh parse_binary(std::string_view bytes, std::string_view path) {
  if (bytes.size() < header_bytes) {
    refuse(path, "it is truncated in its header, at byte {}", bytes.size());
  }
  const std::uint64_t count = claimed_triangles(bytes);
  const std::uint64_t held = (bytes.size() - header_bytes) / record_bytes;
  if (count != held) {
    if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) {
      refuse(path, "it is UTF-16 text: save it as ASCII or UTF-8");
    }
    refuse(path, "it is {}, or no STL file: its header claims {} triangles, and it holds {}",
           count > held ? "truncated" : "too long", count, held);
  }
  Mesh mesh{std::vector<Mesh::Triangle>(count)};
  for (std::size_t k = 0; k < count; ++k) {
    mesh.triangles[k] =
        value_at<Mesh::Triangle>(&bytes[header_bytes + k * record_bytes + sizeof(Mesh::Point)]);
    for (const Mesh::Point& corner : mesh.triangles[k]) {
      for (const float x : corner) {
        if (!std::isfinite(x)) refuse(path, "triangle {} has the coordinate {}", k + 1, x);
      }
    }
  }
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
      for (float& x : corner) x = number();
    }
    expect("endloop");
    expect("endfacet");
    return triangle;
  }

  float number() {
    const std::string_view digits = word_.substr(word_.starts_with('+') ? 1 : 0);
    const char* const last = digits.data() + digits.size();
    double value = 0;
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error != std::errc() || end != last || !std::isfinite(static_cast<float>(value))) {
      unexpected(end != last && *end == ',' ? "a number with a decimal point" : "a finite number");
    }
    advance();
    return static_cast<float>(value);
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

  void advance() {
    const auto is_space = [&] { return static_cast<unsigned char>(text_[at_]) <= ' '; };
    while (at_ < text_.size() && is_space()) ++at_;
    const std::size_t start = at_;
    while (at_ < text_.size() && !is_space()) ++at_;
    word_ = text_.substr(start, at_ - start);
  }
  bool is(std::string_view keyword) const {
    return std::ranges::equal(word_, keyword, [](char a, char b) { return (a | 0x20) == b; });
  }
  void expect(std::string_view keyword) {
    if (!is(keyword)) unexpected(fmt::format("'{}'", keyword));
    advance();
  }
  [[noreturn]] void unexpected(std::string_view wanted) const {
    const std::string_view before = text_.substr(0, at_);
    const auto line =
        1 + std::max(std::ranges::count(before, '\n'), std::ranges::count(before, '\r'));
    if (at_ == text_.size()) {
      refuse(path_, "it is truncated: it ends at line {}, where {} should be", line, wanted);
    }
    refuse(path_, "line {} has \"{}\" where {} should be", line, excerpt(word_), wanted);
  }

  std::string_view text_, path_, word_;
  std::size_t at_ = 0;
  bool is_one_line_ = text_.find_first_of("\r\n") > text_.find_last_not_of(" \t\r\n");
};

}  // namespace

Mesh parse_stl(std::string_view bytes, std::string_view path) {
  Mesh mesh = is_binary(bytes) ? parse_binary(bytes, path) : TextParser(bytes, path).parse();
  if (mesh.triangles.empty()) refuse(path, "it holds no triangles");
  return mesh;
}

}  // namespace detail

Mesh load_stl(const detail::Path& path) {
  return detail::parse_stl(detail::InputFile(path.text).bytes(), path.text);
}

}  // namespace heddle
