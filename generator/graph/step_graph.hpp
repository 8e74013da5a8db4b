// One step of a Program: which values it makes, and which cells of which other values each reads.
// Whatever has to know who depends on whom asks here.
//
//   v = u(1) - u;        v.2 = over 8, reads u.1[x+1 wrap] u.1[x]
//   swap(u, v);          swap: u holds .2, v holds .1
#pragma once

#include <map>

#include "elements/inventory.hpp"
#include "generator/graph/check.hpp"
#include "generator/graph/formula.hpp"

namespace heddle::detail {

class StepGraph;
struct ItemPart;
struct TiledRun;
using StepGraphRef = std::shared_ptr<const StepGraph>;

struct CellCheck {
  TermId fails = no_term;
  Check check;
  /// That end its message. With none, the cell does.
  std::vector<TermId> numbers = {};

  void add_roots_to(std::vector<TermId>& roots) const {
    roots.push_back(fails);
    roots.insert(roots.end(), numbers.begin(), numbers.end());
  }
  /// With each term replaced, in the order of its roots.
  CellCheck with_terms(Callback<TermId(TermId)> other) const {
    CellCheck copy{other(fails), check};
    for (const TermId number : numbers) copy.numbers.push_back(other(number));
    return copy;
  }
};

struct GraphNode {
  enum class Kind : std::uint8_t { assign, reduce, swap, items, call, tile };

  Kind kind = Kind::assign;
  Where where = {};
  int statement = 0;  // its place in the Program
  /// What grids hold afterwards. A swap only moves its two versions, and the rest are new.
  std::vector<Access> writes = {};
  /// Its edges, as read terms of the graph's formula. Items and calls may read any cell.
  std::vector<TermId> reads = {};

  // An assignment or a reduction.
  Shape shape = {};
  Access domain = {};      // a field that has those cells: for an assignment, the target
  TermId value = no_term;  // for an assignment, the bits to store
  ReductionKind reduction = ReductionKind::sum;
  std::vector<CellCheck> checks = {};
  bool only_copies = false;
  bool starts_kernel = false;  // it must not fuse with the node before it

  /// Of a shared value, which has a scratch grid: how often a cell would be computed without that,
  /// and its share of the cost of doing so once.
  double copies = 0;
  double cost = 0;

  const ItemKernel* items = nullptr;
  std::shared_ptr<const ItemPart> part = {};  // set if only some of them run
  StepCount step_count = {};
  /// The edge for each View that the items subscript, and for each Node that reads a Scalar.
  std::map<const void*, TermId> operands = {};

  // A call is a loop over another graph.
  StepGraphRef body = {};
  std::int64_t steps = 0;        // or those of a time tile, for items that serve all at once
  bool may_be_inlined = false;   // since it asks for the same options
  const char* callee = nullptr;  // what it is, unless it is a Program

  /// Nodes that have become one kernel of overlapping tiles.
  std::shared_ptr<const TiledRun> tile = {};

  bool is_over_cells() const { return kind <= Kind::reduce; }
  const Access& target() const { return writes.front(); }
  /// Whether it is an assignment that leaves nothing of its grid's old values.
  bool replaces_target() const;
  /// The value and the checks.
  std::vector<TermId> roots() const;
};

/// Whether it has a floating reduction. The schedule then sets the rounding of a sum, and the sign
/// of a zero that is an extreme.
bool reduces_in_order(const StepGraph& graph);

/// A grid with no memory of its own.
GridRef plan_grid(std::string name, Type type, const Shape& shape);

/// A grid's first version is its place in the inventory. A time is a place among the nodes.
class StepGraph {
 public:
  StepGraph(std::shared_ptr<const Inventory> inventory, std::shared_ptr<const Formula> formula,
            bool runs_at_once);

  const Inventory& inventory() const { return *inventory_; }
  const Formula& formula() const { return *formula_; }
  /// It is of statements outside a Program.
  bool runs_at_once() const { return runs_at_once_; }
  const std::vector<GraphNode>& nodes() const { return nodes_; }
  const GraphNode& operator[](int time) const { return nodes_[time]; }
  int size() const { return static_cast<int>(nodes_.size()); }
  const Access& edge(TermId read) const { return formula_->access(read); }

  Version new_version(int last_read = -1);
  void append(GraphNode node);
  /// The same grids and versions, for these of its nodes.
  StepGraph with_nodes(std::vector<GraphNode> nodes,
                       std::shared_ptr<const Formula> formula = {}) const;
  /// The grids must be the same, in the same order.
  StepGraph with_inventory(Inventory inventory) const;
  /// A private grid that belongs to the plan, and that one node assigns. It has memory only from
  /// then until its last read.
  void add_scratch(GridRef grid);
  const std::vector<Inventory::Entry>& scratch() const { return scratch_; }
  bool is_scratch(const Grid& grid) const {
    return place_of(grid) >= std::ssize(inventory_->grids);
  }

  int versions() const { return static_cast<int>(last_read_.size()); }
  /// The grid's place in the inventory, or after that among the scratch; -1 for a temporary.
  int place_of(const Grid& grid) const;
  const Inventory::Entry& entry_of(const Grid& grid) const {
    const auto place = static_cast<std::size_t>(place_of(grid));
    const auto& grids = inventory_->grids;
    return place < grids.size() ? grids[place] : scratch_[place - grids.size()];
  }
  /// What the grid holds before that node.
  Version version_at(const Grid& grid, int time) const;
  /// The last time up to `time` at which the access's grid holds its version, or -1.
  int last_held(const Access& access, int time) const;
  /// The last node that needs the version, or -1.
  int last_read(Version version) const { return version == no_version ? -1 : last_read_[version]; }
  /// The nodes that read, write or swap the grid, in order.
  const std::vector<int>& users_of(const Grid& grid) const { return uses_[place_of(grid)].all; }
  /// Whether the grid's memory is replaced before anything but an edge can see it, from that time
  /// on.
  bool is_unseen_from(const Grid& grid, int time) const;
  /// Whether one of the two changes a grid that the other uses.
  bool must_keep_order(const GraphNode& a, const GraphNode& b) const;

  /// A grid that belongs to the plan, for one version that the node at `time` reads.
  Access add_temporary(std::string name, Type type, const Shape& shape, int time);
  /// The same memory as a blocked grid, with each slot of a row as a cell.
  const Grid& slots_of(const Grid& blocked);

 private:
  struct Uses {
    std::vector<std::pair<int, Version>> changes;  // with the time from which each holds
    std::vector<int> all;
    std::vector<int> direct;  // without the nodes over cells that only read
  };

  std::shared_ptr<const Inventory> inventory_;
  std::shared_ptr<const Formula> formula_;
  bool runs_at_once_;
  std::vector<GraphNode> nodes_;
  std::unordered_map<const Grid*, int> places_;
  std::vector<Uses> uses_;  // by place
  std::vector<int> last_read_;
  std::vector<Inventory::Entry> scratch_;
  std::vector<GridRef> temporaries_;
  std::unordered_map<const Grid*, GridRef> slot_grids_;
};

}  // namespace heddle::detail
