// Several steps of a Program as a cascade of levels over one domain. Each level computes values at
// a cell from earlier levels' values at nearby cells, so a tile with a halo needs nothing from
// others.
//
// Every value has its meaning at every cell: views have become selects on the coordinates, and so
// have boundary rules. Along a periodic axis the domain goes on, and a cell is its wrapped self.
#pragma once

#include <optional>

#include "generator/plan.hpp"
#include "generator/transform/stencils.hpp"

namespace heddle::detail {

struct Cascade : TiledCells {
  /// One version of one field.
  struct Value {
    TermId bits = no_term;
    int level = 0;
  };
  /// A value at an offset from the cell.
  struct Read {
    int value = 0;
    Coordinates offsets{};
  };
  /// It counts at the cells of `box` that a tile owns.
  struct StepCheck : CellCheck {
    int step = 0;
    Box box;
  };
  struct Level {
    /// It only brings a field in from memory.
    bool is_load = false;
    std::vector<int> values = {};
    std::vector<StepCheck> checks = {};
    std::vector<TermId> terms = {};
    std::vector<Read> reads = {};
    /// How far before and beyond a tile's own cells its values are needed.
    Coordinates halo_before{};
    Coordinates halo_after{};
  };
  /// What a grid holds after the last step: a value, or for a Scalar a term.
  struct Result {
    int place = 0;
    Access target;
    int value = -1;
    TermId bits = no_term;
  };

  int steps = 0;
  /// A read's version is a grid's place in the inventory; or, counting on from those, a value.
  Formula formula;
  int first_value_version = 0;
  std::vector<Value> values;
  std::vector<Level> levels;  // in the order that they run, loads first
  std::vector<Result> results;
  std::vector<StepCheck> scalar_checks;

  /// Tiles move along this axis. A domain of one axis has a second one, of one cell.
  int stream_axis() const { return std::max(domain.rank - 1, 1); }
  /// Nothing if the term reads memory.
  std::optional<Read> read_of(TermId read) const;
  /// Whether the read reaches across a plane of the stream, not only along it.
  bool is_sideways(const Read& read) const {
    return read.offsets[0] != 0 || (domain.rank == 3 && read.offsets[1] != 0);
  }
  std::vector<TermId> roots_of(const Level& level) const;
  KernelWork work() const;
  /// Drops the values that no result needs, and finds the terms, reads and halo of each level.
  void keep_what_is_needed();
};

}  // namespace heddle::detail
