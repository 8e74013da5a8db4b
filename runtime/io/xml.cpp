#include "runtime/io/xml.hpp"

#include <boost/locale/utf.hpp>
#include <charconv>

#include "runtime/io/file.hpp"

namespace heddle::detail {

std::string xml_attribute(std::string_view text, std::string_view path) {
  std::string result;
  for (auto next = text.begin(); next != text.end();) {
    const auto start = next;
    const std::uint32_t code = boost::locale::utf::utf_traits<char>::decode(next, text.end());
    const bool is_space = code == '\t' || code == '\n' || code == '\r';
    if ((code < ' ' && !is_space) || code == 0xfffe || code == 0xffff || code > 0x10ffff) {
      cannot_write(path, "the name \"{}\" is not UTF-8 or has a control character", excerpt(text));
    }
    if (is_space || code == '&' || code == '<' || code == '>' || code == '"') {
      result += fmt::format("&#{};", code);
    } else {
      result.append(start, next);
    }
  }
  return result;
}

std::string xml_text(std::string_view attribute) {
  std::string text;
  const char* const end = attribute.data() + attribute.size();
  for (const char* next = attribute.data(); next < end; ++next) {
    char c = *next;
    if (std::string_view(next, end).starts_with("&#")) next = std::from_chars(next + 2, end, c).ptr;
    text += c;
  }
  return text;
}

}  // namespace heddle::detail
