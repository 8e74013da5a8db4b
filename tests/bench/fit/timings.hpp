// The timings of tiles, as the lines of a CSV file.
#pragma once

#include <istream>
#include <string>
#include <vector>

#include "generator/schedule/tile_shape.hpp"

namespace bench::fit {

struct Timing {
  std::string step;
  std::string dialect;  // "cuda" or "opencl"
  heddle::detail::TileShape shape;
  int registers = 0;  // if the driver tells
  int spilled_bytes = 0;
  double microseconds = 0;  // a step
};

inline constexpr const char* timings_header =
    "step,dialect,depth,width,rows,items_x,items_y,march,phases,unroll,prefetch,resident,"
    "passes_inputs,has_inner_loop,registers,spilled_bytes,microseconds";

std::string line_of(Timing timing);
/// Throws if a line is not such a one.
std::vector<Timing> read_timings(std::istream& file);

}  // namespace bench::fit
