#include "timings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>
#include <stdexcept>

namespace bench::fit {
namespace {

std::array<int*, 14> integers_of(Timing& timing) {
  auto& s = timing.shape;
  return {&s.depth,         &s.width,          &s.rows,           &s.items_x,           &s.items_y,
          &s.march,         &s.phases,         &s.unroll,         &s.prefetch,          &s.resident,
          &s.passes_inputs, &s.has_inner_loop, &timing.registers, &timing.spilled_bytes};
}

}  // namespace

std::string line_of(Timing timing) {
  std::string line = timing.step + ',' + timing.dialect;
  for (const int* integer : integers_of(timing)) line += fmt::format(",{}", *integer);
  return line + fmt::format(",{:.5g}", timing.microseconds);
}

std::vector<Timing> read_timings(std::istream& file) {
  std::vector<Timing> timings;
  for (std::string line; std::getline(file, line);) {
    if (line == timings_header) continue;
    std::ranges::replace(line, ',', ' ');
    std::istringstream fields(line);
    Timing& timing = timings.emplace_back();
    fields >> timing.step >> timing.dialect;
    for (int* integer : integers_of(timing)) fields >> *integer;
    if (!(fields >> timing.microseconds)) throw std::runtime_error("not a timing: " + line);
  }
  if (timings.empty()) throw std::runtime_error("there are no timings");
  return timings;
}

}  // namespace bench::fit
