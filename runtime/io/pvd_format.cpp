#include "runtime/io/pvd_format.hpp"

#include <charconv>
#include <filesystem>

#include "runtime/io/file.hpp"
#include "runtime/io/xml.hpp"

namespace heddle::detail {
namespace {

constexpr std::string_view opening = R"(<?xml version="1.0"?>
<!-- Heddle time series 1 -->
<VTKFile type="Collection" version="1.0" byte_order="LittleEndian">
  <Collection>
)";
constexpr std::string_view entry = "    <DataSet";
constexpr std::string_view closing = "  </Collection>\n</VTKFile>\n";
/// Between the names of fields, in which it is escaped.
constexpr char separator = '\t';

/// Empty if the line has none.
std::string_view attribute(std::string_view line, std::string_view name) {
  const std::size_t start = line.find(fmt::format(" {}=\"", name));
  if (start == std::string_view::npos) return {};
  line.remove_prefix(start + name.size() + 3);
  return line.substr(0, line.find('"'));
}

template <class Number>
bool parse(std::string_view text, Number& number) {
  return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc();
}

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view front = text.substr(0, text.find(end));
  text.remove_prefix(std::min(front.size() + 1, text.size()));
  return front;
}

}  // namespace

Frames read_series(const std::string& path) {
  if (std::error_code ignored; !std::filesystem::exists(path, ignored)) return {};
  const InputFile file(path);
  std::string_view rest = file.bytes();
  const auto require = [&](bool is_own) {
    if (!is_own) cannot_write(path, "it exists, and is no series as Heddle wrote it: remove it");
  };
  require(rest.starts_with(opening) && rest.ends_with(closing));
  rest.remove_prefix(opening.size());
  Frames frames;
  while (rest != closing) {
    const std::string_view line = take_until(rest, '\n');
    Frame& frame = frames.emplace_back();
    frame.file = xml_text(attribute(line, "file"));
    require(line.starts_with(entry) && parse(attribute(line, "timestep"), frame.time) &&
            !frame.file.empty());
    parse(attribute(line, "part"), frame.part);
    for (std::string_view names = attribute(line, "fields"); !names.empty();)
      frame.fields.insert(xml_text(take_until(names, separator)));
  }
  return frames;
}

void write_series(const std::string& path, const Frames& frames) {
  std::string text(opening);
  for (const Frame& frame : frames) {
    std::string names;
    for (const std::string& name : frame.fields) {
      if (!names.empty()) names += separator;
      names += xml_attribute(name, path);
    }
    text += fmt::format("{} timestep=\"{}\" file=\"{}\" part=\"{}\" fields=\"{}\"/>\n", entry,
                        frame.time, xml_attribute(frame.file, path), frame.part, names);
  }
  write_file(path, text.append(closing));
}

}  // namespace heddle::detail
