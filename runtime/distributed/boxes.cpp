#include "runtime/distributed/boxes.hpp"

#include <utility>

namespace heddle::detail {
namespace {

void add_cells_outside(const Box& hole, Box box, Boxes& pieces) {
  if (is_empty(overlap(box, hole))) return pieces.push_back(box);
  for (int axis = max_rank; axis-- > 0;) {
    const Interval all = box[axis];
    for (const Interval side :
         {Interval{all.begin, hole[axis].begin}, Interval{hole[axis].end, all.end}}) {
      box[axis] = side;
      if (!is_empty(box)) pieces.push_back(box);
    }
    box[axis] = overlap(all, hole[axis]);
  }
}

Boxes without_overlaps(Boxes boxes) {
  std::erase_if(boxes, [](const Box& box) { return is_empty(box); });
  std::ranges::stable_sort(boxes, std::greater(), cells_in);
  Boxes apart;
  for (const Box& box : boxes) {
    Boxes pieces{box};
    for (const Box& earlier : apart) {
      for (const Box& piece : std::exchange(pieces, {})) add_cells_outside(earlier, piece, pieces);
    }
    apart.insert(apart.end(), pieces.begin(), pieces.end());
  }
  return apart;
}

}  // namespace

std::vector<Boxes> in_rounds(const std::vector<Boxes>& lists) {
  std::vector<Boxes> rounds;
  for (std::size_t rank = 0; rank < lists.size(); ++rank) {
    const Boxes boxes = without_overlaps(lists[rank]);
    rounds.resize(std::max(rounds.size(), boxes.size()), Boxes(lists.size()));
    for (std::size_t k = 0; k < boxes.size(); ++k) rounds[k][rank] = boxes[k];
  }
  return rounds;
}

std::vector<Coordinates> turns_into(const Box& window, const Box& cells, const Shape& grid) {
  if (is_empty(window) || is_empty(cells)) return {};
  std::vector<Coordinates> turns{{}};
  for (int axis = 0; axis < grid.rank; ++axis) {
    const std::int64_t n = grid[axis];
    const std::int64_t first = floor_div(window[axis].begin - cells[axis].end, n) + 1;
    const std::int64_t last = ceil_div(window[axis].end - cells[axis].begin, n) - 1;
    for (Coordinates turn : std::exchange(turns, {})) {
      for (turn[axis] = first * n; turn[axis] <= last * n; turn[axis] += n) turns.push_back(turn);
    }
  }
  return turns;
}

}  // namespace heddle::detail
