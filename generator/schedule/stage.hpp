// A stage is one sweep over a shape: the work of one kernel, before it is given to work-items.
#pragma once

#include <heddle/elements/op.hpp>

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// The version of `target` is the one that the stage produces.
struct Store {
  Access target;
  TermId bits = no_term;
};

struct Reduction {
  ReductionKind kind = ReductionKind::sum;
  TermId value = no_term;
  std::vector<Access> targets;
};

/// A grid that the stage changes.
struct Output {
  enum class Mode : std::uint8_t {
    in_place,
    /// Into a second buffer. Cells that no store covers are carried over.
    separate,
    /// In place, after the old version has been copied to where its readers will find it.
    after_copy,
  };
  const Grid* grid = nullptr;
  Version before = no_version;  // none for a temporary
  Version after = no_version;
  Mode mode = Mode::in_place;
};

/// Of a stage that owns rows; an unaligned start may add one. More would run short of registers.
inline constexpr std::int64_t max_row_items = 256;

struct Stage {
  Shape shape;
  /// Along an axis where it has any cells, nothing reads what is stored for the others.
  Box wanted = {};
  Formula formula;
  std::vector<Store> stores;
  std::vector<Reduction> reductions;
  std::vector<CellCheck> checks;
  std::vector<Output> outputs;
  int first_node = 0;
  int last_node = 0;
  /// It adds up the partial results of the stage before it.
  bool finishes_reductions = false;
  /// It overwrites what other cells of a row read, so a group must take each row and wait in
  /// between.
  bool owns_rows = false;
  /// The reads of blocked fields whose rings must be fresh before it runs.
  std::vector<Access> ring_reads;
  Where where;
  std::string why_it_ends;  // if another assignment follows

  std::vector<TermId> roots() const {
    std::vector<TermId> roots;
    std::ranges::transform(stores, std::back_inserter(roots), &Store::bits);
    std::ranges::transform(reductions, std::back_inserter(roots), &Reduction::value);
    for (const CellCheck& check : checks) check.add_roots_to(roots);
    return roots;
  }
  /// In order, the terms that its stores, reductions and checks need.
  std::vector<TermId> needed_terms() const { return formula.needed_by(roots()); }
  std::vector<Access> reads() const {
    std::vector<Access> accesses;
    for (const TermId term : needed_terms()) {
      if (formula[term].op == Op::read) accesses.push_back(formula.access(term));
    }
    return accesses;
  }
};

/// Which nodes share a kernel, and where each value lives.
struct StepSchedule {
  StepGraph graph;            // with the stages' temporaries
  std::vector<Stage> stages;  // in order. Swaps, items and calls run as they are, in between
  std::vector<const Grid*> streamed = {};  // in place
  bool runs_other_nodes = true;
};

}  // namespace heddle::detail
