// The index of a VTK time series.
#pragma once

#include <functional>
#include <string>

namespace heddle::detail {

/// Calls `write_frame` with the path for the frame at `time`, and then lists it in the series.
void add_frame(const std::string& path, double time,
               const std::function<void(const std::string&)>& write_frame);

}  // namespace heddle::detail
