#include "runtime/distributed/distribution.hpp"

#include "elements/fail.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/transfer.hpp"

namespace heddle::detail {
namespace {

thread_local int local_scopes = 0;

void check_agreement(const Grid& grid, Ranks& ranks, Where where) {
  const auto word = [](std::int64_t figure) { return static_cast<std::uint64_t>(figure); };
  const Shape& shape = grid.shape;
  const std::vector<Ranks::Words> all =
      ranks.gather({word(shape[0]), word(shape[1]), word(shape[2]), word(shape[3]),
                    word(shape.rank), word(grid.cell_bytes)},
                   {"making a field"});
  const auto text = [&](int rank) {
    Shape theirs{static_cast<int>(all[rank][4])};
    std::copy_n(all[rank].begin(), max_rank, theirs.extents.begin());
    return fmt::format("rank {} makes one of {} with {} bytes a cell", rank, describe(theirs),
                       all[rank][5]);
  };
  for (int rank = 1; rank < ranks.count; ++rank) {
    if (all[rank] == all[0]) continue;
    fail(where, "the ranks disagree on a field: {}, and {}. Give each the shape of the whole",
         text(0), text(rank));
  }
}

/// Plans that still name the old grid are made again before they run.
void move_cells(const Grid& grid, const Window& from, const Window& to) {
  if (const Box& own = own_box(grid); !is_empty(own) && distribution_of(grid).version > 0) {
    const Nameless source(from), target(to);
    copy_cells(from.view(own), to.view(own), {});
  }
  GridStorage& old = storage_of(*from.cells);
  const auto guard = old.device->lock();
  old.device->release(std::exchange(old.buffer, nullptr), false);
}

}  // namespace

LocalFields::LocalFields() { ++local_scopes; }
LocalFields::~LocalFields() { --local_scopes; }
bool LocalFields::are_wanted() { return local_scopes > 0; }

void Halo::include(const Halo& other) {
  for (int axis = 0; axis < max_rank; ++axis) {
    depth[axis] = std::max(depth[axis], other.depth[axis]);
    wraps[axis] = wraps[axis] || other.wraps[axis];
  }
}

std::uint64_t fingerprint_of(const View& view, std::uint64_t seed) {
  seed = fingerprint(view.shape.extents, seed);
  seed = fingerprint(std::array{view.placement.byte_offset, view.element_bytes()}, seed);
  for (const auto& [source, origin, step] : view.placement.axes) {
    seed = fingerprint(std::array<std::int64_t, 3>{source, origin, step}, seed);
  }
  return seed;
}

bool is_open(const Grid& grid, int axis) {
  return grid.rule(axis, Side::low).kind == BoundaryKind::none &&
         grid.rule(axis, Side::high).kind == BoundaryKind::none;
}

Boxes boxes_with(const Grid& grid, const Halo& halo) {
  Boxes boxes = distribution_of(grid).partition.boxes();
  for (Box& box : boxes) {
    for (int axis = 0; axis < grid.shape.rank && !is_empty(box); ++axis) {
      box[axis] = {box[axis].begin - halo.depth[axis], box[axis].end + halo.depth[axis]};
      const bool wraps = grid.is_periodic(axis) || (halo.wraps[axis] && is_open(grid, axis));
      if (!wraps) box[axis] = overlap(box[axis], {0, grid.shape[axis]});
    }
  }
  return boxes;
}

std::string need_for_whole(const Grid& grid, const Boxes& needed) {
  const std::int64_t cells = grid.shape.cells();
  const auto holders =
      std::ranges::count_if(needed, [&](const Box& box) { return 8 * cells_in(box) >= 7 * cells; });
  if (holders == 0) return "";
  return fmt::format("needs the whole of {}, {} bytes, on {} of the ranks", describe(grid),
                     cells * grid.cell_bytes, holders);
}

WindowRef far_window(const Grid& grid, Boxes boxes) {
  if (grid.bytes() > max_table_bytes ||
      std::ranges::count(boxes, box_of(grid.shape)) < std::ssize(boxes)) {
    return make_window(grid, std::move(boxes));
  }
  WindowRef& whole = distribution_of(grid).whole;
  if (!whole) whole = make_window(grid, std::move(boxes));
  return whole;
}

void distribute_grid(Grid& grid, const std::shared_ptr<DeviceState>& device, Where where) {
  const auto guard = device->lock();
  Ranks& ranks = *device->ranks;
  ranks.call(where, [&] { check_agreement(grid, ranks, where); });
  grid.residence = std::make_unique<GridStorage>(device, nullptr, false);
  storage_of(grid).distribution = std::make_shared<Distribution>(
      Distribution{Partition(grid.shape, ranks), ++ranks.fields_made});
  Distribution& distribution = distribution_of(grid);
  ranks.together("allocating a field",
                 [&] { distribution.window = make_window(grid, distribution.partition.boxes()); });
}

void mark_members(const Grid& grid, std::span<const ViewRef> members) {
  if (!is_distributed(grid)) return;
  std::vector<std::int64_t> gaps;
  for (std::int64_t byte = 0; byte < grid.cell_bytes; ++byte) {
    const auto has_it = [&](const ViewRef& member) {
      const std::int64_t start = member->placement.byte_offset;
      return start <= byte && byte < start + member->element_bytes();
    };
    if (std::ranges::none_of(members, has_it)) gaps.push_back(byte);
  }
  distribution_of(grid).gaps = std::move(gaps);
}

const WindowRef& window_of(const Grid& grid, const Halo& halo) {
  Distribution& distribution = distribution_of(grid);
  Halo wider = distribution.halo;
  wider.include(halo);
  if (wider == distribution.halo && distribution.revision == grid.revision)
    return distribution.window;

  settle_window(grid);
  Boxes boxes = boxes_with(grid, wider);
  const Window& old = *distribution.window;
  const bool stays = boxes[ranks_of(grid).rank] == old.box;
  WindowRef window;
  ranks_of(grid).together("making room for a halo", [&] {
    window = make_window(grid, std::move(boxes), stays ? old.cells : nullptr);
  });
  if (!stays) ranks_of(grid).or_abort([&] { move_cells(grid, old, *window); });
  distribution.columns = {};
  distribution.halo = wider;
  distribution.revision = grid.revision;
  return distribution.window = std::move(window);
}

void settle_window(const Grid& grid) {
  const GridRef& cells = distribution_of(grid).window->cells;
  if (storage_of(*cells).settle) use_grid(cells, false, [] {});
}

}  // namespace heddle::detail
