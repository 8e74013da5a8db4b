#include "runtime/memory/unread_samples.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

/// The lowest and the highest coordinate that the cells of a shape have along an axis of the grid.
std::pair<std::int64_t, std::int64_t> reach(const AxisMap& map, const Shape& shape) {
  const std::int64_t last = map.origin + (map.source < 0 ? 0 : map.step * (shape[map.source] - 1));
  return std::minmax(map.origin, last);
}

}  // namespace

bool UnreadSamples::add(const View& series, std::int64_t slot) {
  auto found = std::ranges::find_if(series_, [&](const Series& each) {
    return each.shape == series.shape && each.placement == series.placement;
  });
  if (found == series_.end()) found = series_.insert(found, {series.shape, series.placement, {}});
  std::vector<Slots>& unread = found->unread;
  for (const auto& [begin, end] : unread) {
    if (begin <= slot && slot < end) return false;
  }
  if (unread.empty() || unread.back().end != slot) unread.push_back({slot, slot});
  ++unread.back().end;
  return true;
}

void UnreadSamples::remove(const View& read) {
  if (read.shape.cells() == 0) return;
  for (Series& series : series_) {
    const int time = series.shape.rank - 1;
    Slots seen{0, series.shape[time]};
    for (int axis = 0; axis < read.grid->shape.rank; ++axis) {
      const AxisMap& map = series.placement.axes[axis];
      const auto [low, high] = reach(read.placement.axes[axis], read.shape);
      if (const auto [first, last] = reach(map, series.shape); high < first || last < low) {
        seen = {};
        break;
      }
      if (map.source != time || map.step == 0) continue;
      const std::int64_t a = (low - map.origin) / map.step, b = (high - map.origin) / map.step;
      seen = {std::min(a, b), std::max(a, b) + 1};
    }
    if (seen.begin == seen.end) continue;
    std::vector<Slots> rest;
    for (const auto& [begin, end] : series.unread) {
      if (begin < seen.begin) rest.push_back({begin, std::min(end, seen.begin)});
      if (end > seen.end) rest.push_back({std::max(begin, seen.end), end});
    }
    series.unread = std::move(rest);
  }
}

}  // namespace heddle::detail
