#include "io/pvd.hpp"

#include <charconv>
#include <cmath>
#include <filesystem>

#include "io/file.hpp"
#include "io/xml.hpp"

namespace heddle::detail {
namespace {

constexpr std::string_view opening = R"(<?xml version="1.0"?>
<!-- Heddle time series 1 -->
<VTKFile type="Collection" version="1.0" byte_order="LittleEndian">
  <Collection>
)";
constexpr std::string_view entry = "    <DataSet timestep=\"";
constexpr std::string_view closing = "  </Collection>\n</VTKFile>\n";

struct Frames {
  std::string lines;
  int count = 0;
};

Frames frames_before(const std::string& path, double time) {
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
    double listed = 0;
    require(rest.starts_with(entry) &&
            std::from_chars(&rest[entry.size()], &rest.back(), listed).ec == std::errc());
    if (listed >= time) break;
    const std::string_view line = rest.substr(0, rest.find('\n') + 1);
    frames.lines += line;
    ++frames.count;
    rest.remove_prefix(line.size());
  }
  return frames;
}

}  // namespace

Frame next_frame(const std::string& path, double time, std::string_view extension) {
  if (!std::isfinite(time)) cannot_write(path, "the frame's time is {}", time);
  const Frames earlier = frames_before(path, time);
  std::filesystem::path frame = path;
  const std::string name =
      fmt::format("{}_{:06}.{}", frame.stem().string(), earlier.count, extension);
  const std::string text = fmt::format("{}{}{}{}\" file=\"{}\"/>\n{}", opening, earlier.lines,
                                       entry, time, xml_attribute(name, path), closing);
  return {frame.replace_filename(name).string(), text};
}

}  // namespace heddle::detail
