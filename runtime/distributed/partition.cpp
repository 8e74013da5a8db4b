#include "runtime/distributed/partition.hpp"

#include <cmath>
#include <numeric>

namespace heddle::detail {
namespace {

/// Lower is better: first the ranks left without cells, then the cost of the faces between ranks.
std::pair<double, double> cost_of(const Shape& shape, const Coordinates& along) {
  // A face across x is the slowest to copy, and one across z the fastest.
  constexpr std::array cost_per_cell{4.0, 1.1, 1.0};
  double busy = 1, faces = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const auto extent = static_cast<double>(std::max<std::int64_t>(shape[axis], 1));
    const auto ranks = static_cast<double>(along[axis]);
    busy *= std::min(extent, ranks);
    // Rounding gives staggered grids, and the levels of a multigrid, one lattice.
    faces += cost_per_cell[axis] * (ranks - 1) / std::exp2(std::round(std::log2(extent)));
  }
  return {-busy, faces};
}

Coordinates lattice_for(const Shape& shape, const Ranks& ranks) {
  const bool is_weighted = std::ranges::min(ranks.weights) != std::ranges::max(ranks.weights);
  const auto rating = [&](const Coordinates& along) {
    bool defies_wish = false;
    for (int axis = 0; axis < 3; ++axis) {
      defies_wish = defies_wish || (ranks.along[axis] != 0 && ranks.along[axis] != along[axis]);
    }
    // Only slabs can follow any weights exactly.
    const bool blurs_weights = is_weighted && std::ranges::max(along) != ranks.count;
    return std::tuple(defies_wish, blurs_weights, cost_of(shape, along));
  };
  Coordinates best{ranks.count, 1, 1, 1};
  for (int z = 1; z <= (shape.rank > 2 ? ranks.count : 1); ++z) {
    for (int y = 1; y <= (shape.rank > 1 ? ranks.count / z : 1); ++y) {
      const Coordinates along{ranks.count / y / z, y, z, 1};
      if (ranks.count % (y * z) == 0 && rating(along) < rating(best)) best = along;
    }
  }
  return best;
}

Coordinates place_of(std::int64_t rank, const Coordinates& along) {
  return {rank % along[0], rank / along[0] % along[1], rank / along[0] / along[1], 0};
}

}  // namespace

Partition::Partition(const Shape& shape, const Ranks& ranks) : shape_(shape), boxes_(ranks.count) {
  const Coordinates along = lattice_for(shape, ranks);
  for (int axis = 0; axis < max_rank; ++axis) {
    splits_[axis] =
        along[axis] > 1 || (axis < std::min(shape.rank, 3) && ranks.self_exchange[axis]);
    std::vector<double> before(along[axis] + 1);
    for (int rank = 0; rank < ranks.count; ++rank) {
      before[place_of(rank, along)[axis] + 1] += ranks.weights[rank];
    }
    std::partial_sum(before.begin(), before.end(), before.begin());
    std::vector<std::int64_t> cuts;
    for (const double weight : before) {
      const double share = weight / before.back();
      cuts.push_back(std::llround(share * static_cast<double>(shape[axis])));
    }
    for (int rank = 0; rank < ranks.count; ++rank) {
      const std::int64_t place = place_of(rank, along)[axis];
      boxes_[rank][axis] = {cuts[place], cuts[place + 1]};
    }
  }
}

std::int64_t Partition::thinnest(int axis) const {
  std::int64_t cells = shape_[axis];
  for (const Box& box : boxes_) cells = std::min(cells, box[axis].size());
  return cells;
}

Boxes Partition::parts_of(const Shape& shape, const Placement& placement) const {
  Boxes parts(boxes_.size());
  for (std::size_t rank = 0; rank < parts.size(); ++rank) {
    Box part = is_empty(boxes_[rank]) ? Box{} : box_of(shape);
    for (int axis = 0; axis < shape_.rank; ++axis) {
      const auto [source, origin, step] = placement.axes[axis];
      const auto [begin, end] = boxes_[rank][axis];
      const bool has_low_end = begin > 0, has_high_end = end < shape_[axis];
      if (source < 0) {
        if ((has_low_end && origin < begin) || (has_high_end && origin >= end)) part = {};
        continue;
      }
      Interval& cells = part[source];
      if (has_low_end) cells.begin = std::max(cells.begin, ceil_div(begin - origin, step));
      if (has_high_end) cells.end = std::min(cells.end, ceil_div(end - origin, step));
    }
    if (!is_empty(part)) parts[rank] = part;
  }
  return parts;
}

}  // namespace heddle::detail
