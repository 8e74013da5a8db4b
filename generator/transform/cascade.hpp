// Some nodes of a step, or several steps, as a cascade of levels over one domain. Each level
// computes values at a cell from earlier levels' values at nearby cells, so a tile with a halo
// needs nothing from others.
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
  // These three count at the cells that a tile owns, where `counts` holds.
  struct StepCheck : CellCheck {
    int step = 0;
    TermId counts = no_term;
  };
  /// A store in place, so many elements after the target's first.
  struct Emission {
    Access target;
    TermId elements = no_term;
    TermId bits = no_term;
    TermId counts = no_term;
  };
  struct Total {
    ReductionKind kind = ReductionKind::sum;
    TermId value = no_term;
    TermId counts = no_term;
  };

  struct Guard {
    Box box;
    /// If set, the list's marks leave out most of the box too.
    std::optional<ListedCells> listed = {};

    bool operator==(const Guard& other) const {
      const auto list = [](const Guard& each) {
        return each.listed ? each.listed->handover : nullptr;
      };
      return box == other.box && list(*this) == list(other);
    }
  };

  struct Part {
    /// If set, other cells skip the part. Each of its values is then a select, whose last operand
    /// they take.
    std::optional<Guard> guard = {};
    std::vector<int> values = {};
    std::vector<StepCheck> checks = {};
    std::vector<Emission> emissions = {};
    std::vector<int> totals = {};
    /// What every cell computes first, and what only those in the guard do.
    std::vector<TermId> terms = {};
    std::vector<TermId> guarded_terms = {};
  };
  struct Level {
    /// It only brings a field in from memory.
    bool is_load = false;
    std::vector<Part> parts = {};  // the last has no guard
    std::vector<int> values = {};  // of them all
    std::vector<Read> reads = {};
    /// How far before and beyond a tile's own cells its values are needed.
    Coordinates halo_before{};
    Coordinates halo_after{};
  };
  /// What a grid holds at the end: a value over `box`, or for a Scalar a term.
  struct Result {
    Access target;
    Box box = {};
    int value = -1;
    TermId bits = no_term;
  };

  int steps = 0;
  bool passes_inputs = true;  // as in a `TileShape`
  /// A read of memory has the graph's version. One with no grid is of the value with that number,
  /// or of a total.
  Formula formula;
  std::vector<Value> values;
  std::vector<Level> levels;  // in the order that they run, loads first
  std::vector<Total> totals;
  Part tail;  // which one item runs, once the totals are known
  std::vector<Result> results;
  std::vector<Access> outlets;
  /// Of a tile: at least those of every level.
  Coordinates halo_before{};
  Coordinates halo_after{};
  /// The cells whose results must be right: the domain, or a rank's own.
  Box wanted;

  /// Tiles move along this axis. A domain of one axis has a second one, of one cell.
  int stream_axis() const { return std::max(domain.rank - 1, 1); }
  Interval wanted_planes() const { return wanted[stream_axis()]; }
  TermId read(int value, const Coordinates& offsets);
  TermId read_total(int total);
  /// Nothing unless the term reads a value.
  std::optional<Read> read_of(TermId term) const;
  /// Of a read with no grid that is no value.
  int total_of(TermId read) const { return no_version - 1 - formula.access(read).version; }
  /// Whether the read reaches across a plane of the stream, not only along it.
  bool is_sideways(const Read& read) const {
    return read.offsets[0] != 0 || (domain.rank == 3 && read.offsets[1] != 0);
  }
  Type type_of(int value) const { return formula[values[value].bits].type; }
  std::vector<TermId> roots_of(const Part& part) const;
  /// The share of the domain's cells that run it.
  double share_of(const Part& part) const;
  /// Whether it has a guard that few of the domain's rows meet.
  bool is_rare(const Part& part) const {
    return part.guard && 4 * (cells_in(part.guard->box) / part.guard->box[0].size()) <=
                             domain.cells() / domain[0];
  }
  KernelWork work() const;
  /// Drops the values that no result needs, and finds the terms, reads and halo of each level.
  void keep_what_is_needed();
};

}  // namespace heddle::detail
