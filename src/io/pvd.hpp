// The index of a VTK time series.
#pragma once

#include <string>

namespace heddle::detail {

struct Frame {
  std::string path;
  /// What the .pvd file should hold once the frame is written. Frames at this time or later are
  /// dropped, as after a restart.
  std::string series;
};

Frame next_frame(const std::string& path, double time, std::string_view extension);

}  // namespace heddle::detail
