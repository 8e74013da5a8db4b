// Which items of a `for_each` each rank runs, and which cells it needs for them.
//
// A rank runs every item that may write one of its cells, and drops what those write elsewhere. So
// no result travels, and an item at a border may run on both sides. Where it costs less, atomics go
// into a tally of each rank's own instead, or rank 0 runs all the items.
#pragma once

#include "generator/graph/step_graph.hpp"
#include "runtime/distributed/distribution.hpp"

namespace heddle::detail {

/// The atomics on one member of a grid's cells.
struct TalliedMember {
  Type type = Type::u8;
  std::int64_t byte_offset = 0;
  AtomicKind kind = AtomicKind::add;

  bool operator==(const TalliedMember&) const = default;
};

struct GridShare {
  enum class Way : std::uint8_t {
    held,    // a rank has all the cells that its items touch
    kept,    // no item needs a cell but to write it, so a rank keeps to its own
    tallied  // a rank's atomics start from nothing, and are combined with the grid afterwards
  };

  Way way = Way::held;
  /// For each rank, some boxes that hold the cells which its items touch.
  std::vector<Boxes> touched = {};
  /// The cells for whose new values each rank answers.
  Boxes written = {};
  std::vector<TalliedMember> members = {};
  bool follows_data = false;
};

struct ItemShares {
  /// For each rank. They may go on from the last item to the first.
  Boxes items;
  std::vector<GridShare> grids;  // by the inventory's places
  /// Set if rank 0 runs them all.
  const char* why_alone = nullptr;
  /// Raw text takes a field's address, so it needs the field as one device has it.
  bool needs_addresses = false;
};

/// The segment is one `for_each`. A grid that `program` does not write travels only once.
ItemShares share_items(const StepGraph& segment, const Inventory& program, const Ranks& ranks,
                       bool is_checked);

/// All of it, if every rank has a copy.
Box box_owned(const Grid& grid, int rank);
/// Of the rank's touched cells, those of other ranks.
std::int64_t bytes_from_others(const Grid& grid, const GridShare& share, int rank);

}  // namespace heddle::detail
