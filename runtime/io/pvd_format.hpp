// The index of a VTK time series.
#pragma once

#include <set>
#include <string>
#include <vector>

namespace heddle::detail {

struct Frame {
  double time = 0;
  std::string file;
  /// Tells frames of one time apart.
  int part = 0;
  /// Empty in a series from version 0.1.
  std::set<std::string> fields;
};
/// In the order in which they were written.
using Frames = std::vector<Frame>;

/// None if there is no such file. Throws if it is not as `write_series` wrote it.
Frames read_series(const std::string& path);
void write_series(const std::string& path, const Frames& frames);

}  // namespace heddle::detail
