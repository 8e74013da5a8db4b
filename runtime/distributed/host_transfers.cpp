#include "runtime/distributed/host_transfers.hpp"

#include <cstring>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/distributed/distribution.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/grid_use.hpp"

namespace heddle::detail {
namespace {

/// Copies `part` between dense arrays of the boxes `from_box` and `to_box`.
void copy_part(const Box& part, std::int64_t cell_bytes, const void* from, const Box& from_box,
               void* to, const Box& to_box) {
  if (is_empty(part)) return;
  Coordinates cell{part[0].begin};
  const auto offset_in = [&](const Box& box) {
    std::int64_t place = 0;
    for (int axis = max_rank; axis-- > 0;) {
      place = place * box[axis].size() + cell[axis] - box[axis].begin;
    }
    return place * cell_bytes;
  };
  for (cell[3] = part[3].begin; cell[3] < part[3].end; ++cell[3]) {
    for (cell[2] = part[2].begin; cell[2] < part[2].end; ++cell[2]) {
      for (cell[1] = part[1].begin; cell[1] < part[1].end; ++cell[1]) {
        std::memcpy(static_cast<char*>(to) + offset_in(to_box),
                    static_cast<const char*>(from) + offset_in(from_box),
                    part[0].size() * cell_bytes);
      }
    }
  }
}

void check_same_cells(const View& view, bool writes) {
  const std::uint64_t own = fingerprint_of(view, distribution_of(*view.grid).number);
  const auto all =
      ranks_of(*view.grid).gather({own}, {writes ? "writing a field" : "reading a field"});
  if (std::ranges::count(all, all.front()) == std::ssize(all)) return;
  fail(
      "the ranks {0} different fields or views; this one has {1}. Give all the same, and use "
      "mpi::{0}_local for a rank's own cells",
      writes ? "write" : "read", describe(view));
}

/// Calls `work` with the window, once the grid's values are all in it.
void use_window(const ViewRef& view, bool writes, Where where, Callback<void(const Window&)> work) {
  const Grid& grid = *view->grid;
  DeviceState& device = *storage_of(grid).device;
  Ranks& ranks = *device.ranks;
  const auto guard = device.lock();
  ranks.call(where, [&] {
    check_same_cells(*view, writes);
    use_grid(view->grid, writes, [&] {
      const Window& window = *window_of(grid);
      ranks.or_abort([&] {
        settle_window(grid);
        work(window);
      });
      if (writes) ++distribution_of(grid).version;
    });
  });
  // Only now, since a rank that has thrown the failure already needs the others' part in the call.
  writes ? ranks.throw_if_overdue() : device.check_results().throw_failure();
}

std::uint64_t fingerprint_of_cells(const View& view, const void* cells) {
  constexpr std::int64_t piece_cells = 4096;
  const std::vector<std::int64_t>& gaps = distribution_of(*view.grid).gaps;
  const std::size_t cell_bytes = view.element_bytes();
  std::string_view rest(static_cast<const char*>(cells), view.shape.cells() * cell_bytes);
  if (gaps.empty() || view.is_member) return fingerprint_of_bytes(rest);
  std::uint64_t digest = 0;
  for (std::string piece; !rest.empty(); rest.remove_prefix(piece.size())) {
    piece = rest.substr(0, piece_cells * cell_bytes);
    for (std::size_t cell = 0; cell < piece.size(); cell += cell_bytes) {
      for (const std::int64_t gap : gaps) piece[cell + gap] = 0;
    }
    digest = fingerprint_of_bytes(piece, digest);
  }
  return digest;
}

}  // namespace

Ranks* ranks_of(const ViewRef& view) { return storage_of(*live(view).grid).device->ranks.get(); }

Boxes owned_parts(const ViewRef& view, const Ranks& ranks) {
  if (is_distributed(*view->grid))
    return distribution_of(*view->grid).partition.parts_of(view->shape, view->placement);
  Boxes parts(ranks.count);
  parts[0] = box_of(view->shape);
  return parts;
}

void read_boxes(const ViewRef& view, const Boxes& wanted, void* cells, Where where) {
  Ranks& ranks = ranks_of(*view->grid);
  const Boxes owned = owned_parts(view, ranks);
  const Box& mine = wanted[ranks.rank];
  const std::int64_t cell_bytes = view->element_bytes();
  use_window(view, false, where, [&](const Window& window) {
    Box given{};
    for (const Box& box : wanted) given = hull(given, overlap(box, owned[ranks.rank]));
    // For each peer, and last all that this rank gives.
    const auto sent = std::make_shared<std::vector<std::vector<char>>>(ranks.count + 1);
    std::vector<char>& own = sent->back();
    own.resize(cells_in(given) * cell_bytes);
    if (!own.empty()) read_cells(window.view(*view, given), own.data(), {});
    copy_part(overlap(given, mine), cell_bytes, own.data(), given, cells, mine);

    std::vector<std::vector<char>> received(ranks.count);
    std::vector<Message> messages;
    for (int peer = 0; peer < ranks.count; ++peer) {
      if (peer == ranks.rank) continue;
      if (const Box out = overlap(given, wanted[peer]); !is_empty(out)) {
        std::vector<char>& bytes = out == given ? own : (*sent)[peer];
        if (out != given) {
          bytes.resize(cells_in(out) * cell_bytes);
          copy_part(out, cell_bytes, own.data(), given, bytes.data(), out);
        }
        messages.push_back({peer, true, bytes.data(), std::ssize(bytes), sent});
      }
      std::vector<char>& bytes = received[peer];
      bytes.resize(cells_in(overlap(owned[peer], mine)) * cell_bytes);
      if (!bytes.empty()) messages.push_back({peer, false, bytes.data(), std::ssize(bytes)});
    }
    ranks.pass(messages, {"reading a field"});
    for (int peer = 0; peer < ranks.count; ++peer) {
      const Box part = overlap(owned[peer], mine);
      if (peer != ranks.rank) copy_part(part, cell_bytes, received[peer].data(), part, cells, mine);
    }
  });
}

Box held_part(const ViewRef& view) {
  if (!is_distributed(*live(view).grid)) return box_of(view->shape);
  const Ranks& ranks = ranks_of(*view->grid);
  return owned_parts(view, ranks)[ranks.rank];
}

void read_held(const ViewRef& view, void* cells, Where where) {
  if (!is_distributed(*view->grid)) return read_cells(view, cells, where);
  require_not_recording("read()", where);
  read_boxes(view, owned_parts(view, ranks_of(*view->grid)), cells, where);
}

void write_held(const ViewRef& view, const void* cells, Where where) {
  if (!is_distributed(*view->grid)) return write_cells(view, cells, view->shape.cells(), where);
  require_not_recording("write()", where);
  check_one_cell_each(*view, where);
  const Box part = held_part(view);
  use_window(view, true, where, [&](const Window& window) {
    if (!is_empty(part)) write_cells(window.view(*view, part), cells, cells_in(part), {});
  });
}

void read_distributed(const ViewRef& view, void* cells, Where where) {
  read_boxes(view, Boxes(ranks_of(*view->grid).count, box_of(view->shape)), cells, where);
}

void write_distributed(const ViewRef& view, const void* cells, Where where) {
  ranks_of(*view->grid).note({"values to write", where}, fingerprint_of_cells(*view, cells));
  const Box part = held_part(view);
  std::vector<char> own(cells_in(part) * view->element_bytes());
  copy_part(part, view->element_bytes(), cells, box_of(view->shape), own.data(), part);
  write_held(view, own.data(), where);
}

}  // namespace heddle::detail
