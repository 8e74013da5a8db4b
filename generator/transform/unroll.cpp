#include "generator/transform/unroll.hpp"

#include <algorithm>
#include <map>

#include "generator/graph/term_walk.hpp"
#include "generator/transform/edge_selects.hpp"

namespace heddle::detail {
namespace {

class Unroller {
 public:
  Unroller(const StepGraph& graph, const Stencils& stencils, int steps, const Target& target)
      : graph_(graph), loads_constants_(target.architecture == Architecture::gpu) {
    cascade_.steps = steps;
    static_cast<TiledCells&>(cascade_) = stencils;
    cascade_.first_value_version = grids_;
    for (int place = 0; place < grids_; ++place) held_[place] = {place};
  }

  Cascade unroll() {
    for (step_ = 0; step_ < cascade_.steps; ++step_) {
      for (int time = 0; time < graph_.size(); ++time) {
        if (graph_[time].is_over_cells()) add(graph_[time], time);
      }
      std::map<Version, Held> next;
      for (int place = 0; place < grids_; ++place)
        next[place] = held_.at(graph_.version_at(grid_at(place), graph_.size()));
      held_ = std::move(next);
    }
    add_results();
    cascade_.keep_what_is_needed();
    return std::move(cascade_);
  }

 private:
  /// A version: as it is in a grid's memory, or a value, or a Scalar's term.
  struct Held {
    int input = -1;
    int value = -1;
    TermId bits = no_term;
    Type stored = Type::u8;
  };

  const Grid& grid_at(int place) const { return *graph_.inventory().grids[place].grid; }

  int add_value(TermId bits, int level) {
    cascade_.values.push_back({bits, level});
    cascade_.levels[level].values.push_back(static_cast<int>(cascade_.values.size()) - 1);
    return cascade_.levels[level].values.back();
  }

  int add_level(bool is_load) {
    cascade_.levels.push_back({is_load});
    return static_cast<int>(cascade_.levels.size()) - 1;
  }

  int loaded(const Access& input) {
    const TermId bits = formula_.read(input);
    const auto [entry, is_new] = loads_.try_emplace(bits, -1);
    if (is_new) entry->second = add_value(bits, add_level(true));
    return entry->second;
  }

  int value_of(const Held& held, Type stored) {
    return held.input < 0 ? held.value
                          : loaded(whole_access(grid_at(held.input), held.input, stored));
  }

  TermId read(int value, const Coordinates& offsets) {
    const auto [bits, level] = cascade_.values[value];
    if (level == open_level_) return bits;
    Access access{nullptr, grids_ + value, {.axes = {}, .type = formula_[bits].type}, {}};
    for (int axis = 0; axis < max_rank; ++axis) access.placement.axes[axis].origin = offsets[axis];
    return formula_.read(access);
  }

  /// Near a face, a folded read is a plain one at another offset.
  TermId read_folded(const Access& access, const Box& box, int value, Coordinates offsets,
                     int axis) {
    if (axis == cascade_.domain.rank) return read(value, offsets);
    TermId bits = read_folded(access, box, value, offsets, axis + 1);
    const std::int64_t offset = offsets[axis], extent = access.grid->shape[axis];
    for (std::int64_t cell = box[axis].begin; cell < box[axis].end; ++cell) {
      if (cell + offset >= 0) cell = std::max(cell, extent - offset);
      if (cell >= box[axis].end) break;
      const std::int64_t beyond = cell + offset, edge = beyond < 0 ? 0 : extent - 1;
      const std::int64_t mirrored = beyond < 0 ? -1 - beyond : 2 * extent - 1 - beyond;
      const Fold fold = access.folds[axis][beyond < 0 ? 0 : 1];
      if (fold != Fold::clamp && fold != Fold::mirror) continue;
      offsets[axis] = (fold == Fold::mirror ? mirrored : edge) - cell;
      const TermId is_there = formula_.apply(Op::equal, formula_.cell(axis), formula_.index(cell));
      bits = formula_.select(is_there, read_folded(access, box, value, offsets, axis + 1), bits);
    }
    return bits;
  }

  static Box box_in_grid(const GraphNode& node) {
    return moved(box_of(node.shape), node.target().origins());
  }

  /// In terms of the target's grid, where the statement counts from its view's corner.
  static Access in_grid(Access access, const GraphNode& node) {
    for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
      const Interval reach = access.reach(axis, box_of(node.shape));
      if (reach.begin >= 0 && reach.end <= access.grid->shape[axis]) access.folds[axis] = {};
    }
    start_at(access.placement, negated(node.target().origins()));
    return access;
  }

  /// A GPU asks early for a constant field that it reads at one place, and keeps it in registers.
  bool is_worth_loading(const Access& constant) const {
    const auto is_elsewhere = [&](TermId read) {
      return graph_.edge(read).grid == constant.grid && graph_.edge(read) != constant;
    };
    const auto reads_elsewhere = [&](const GraphNode& node) {
      return std::ranges::any_of(node.reads, is_elsewhere);
    };
    return loads_constants_ && constant.grid->shape.rank == cascade_.domain.rank &&
           std::ranges::none_of(graph_.nodes(), reads_elsewhere);
  }

  TermId translate_read(const Access& original, const GraphNode& node) {
    const Held& held = held_.at(original.version);
    if (held.bits != no_term) return held.bits;
    Access access = in_grid(original, node);
    if (access.grid->shape.rank == 0)
      return formula_.read(whole_access(grid_at(held.input), held.input, access.placement.type));
    if (!graph_.entry_of(*access.grid).written) {
      return is_worth_loading(original) ? read(loaded(access), {}) : formula_.read(access);
    }
    return read_folded(access, box_in_grid(node), value_of(held, access.placement.type),
                       access.origins(), 0);
  }

  TermId translate_term(TermId id, const Term& term, const GraphNode& node) {
    const auto plus = [&](std::int64_t amount) {
      const TermId value = formula_.add(term);
      return formula_.apply(Op::add, value, formula_.index(amount));
    };
    switch (term.op) {
      case Op::read: return translate_read(graph_.edge(id), node);
      case Op::coordinate: return plus(-node.target().placement.axes[term.bits].origin);
      case Op::step_index: return plus(step_);
      case Op::select: return add_edge_select(formula_, term, box_in_grid(node));
      default: return formula_.add(term);
    }
  }

  bool reads_neighbours_in_open_level(const GraphNode& node) const {
    return std::ranges::any_of(node.reads, [&](TermId read) {
      const int value = held_.at(graph_.edge(read).version).value;
      if (value < 0 || cascade_.values[value].level != open_level_) return false;
      // At no offset, a read of a smaller field may still pass a face and fold back.
      const Access moved = in_grid(graph_.edge(read), node);
      return moved.origins() != Coordinates{} || moved.folds != Access{}.folds;
    });
  }

  TermId is_inside(const Box& box, const Shape& grid) {
    TermId all = formula_.constant(Type::boolean, Number(1));
    const auto require = [&](Op op, TermId a, TermId b) {
      all = formula_.apply(Op::bit_and, all, formula_.apply(op, a, b));
    };
    for (int axis = grid.rank; axis-- > 0;) {
      const auto [begin, end] = box[axis];
      if (begin > 0) require(Op::less_equal, formula_.index(begin), formula_.cell(axis));
      if (end < grid[axis]) require(Op::less, formula_.cell(axis), formula_.index(end));
    }
    return all;
  }

  void add(const GraphNode& node, int time) {
    const Access& target = node.target();
    const Type stored = target.placement.type;
    const bool is_scalar = node.shape.rank == 0;
    if (!is_scalar && (open_level_ < 0 || reads_neighbours_in_open_level(node)))
      open_level_ = add_level(false);
    terms_.restart();
    terms_.copy(graph_.formula(), node.roots(),
                [&](TermId id, const Term& term) { return translate_term(id, term, node); });
    auto& checks = is_scalar ? cascade_.scalar_checks : cascade_.levels[open_level_].checks;
    for (const auto& [fails, check] : node.checks)
      checks.push_back({{terms_[fails], check}, step_, box_in_grid(node)});
    TermId bits = terms_[node.value];
    if (node.shape != target.grid->shape) {
      const TermId is_assigned = is_inside(box_in_grid(node), target.grid->shape);
      const Held& before = held_.at(graph_.version_at(*target.grid, time));
      bits = formula_.select(is_assigned, bits, read(value_of(before, stored), {}));
    }
    held_[target.version] = is_scalar
                                ? Held{.bits = bits, .stored = stored}
                                : Held{.value = add_value(bits, open_level_), .stored = stored};
  }

  void add_results() {
    for (int place = 0; place < grids_; ++place) {
      const Held held = held_.at(place);
      const Grid& grid = grid_at(place);
      if (held.input == place || graph_.entry_of(grid).is_private) continue;
      // What only a swap has moved is copied as bits.
      const Type stored = held.input < 0 ? held.stored : widest_word(grid);
      const Version version = grids_ + static_cast<int>(cascade_.results.size());
      Cascade::Result result{place, whole_access(grid, version, stored), -1, held.bits};
      if (grid.shape.rank > 0) {
        result.value = value_of(held, stored);
      } else if (held.input >= 0) {
        result.bits = formula_.read(whole_access(grid_at(held.input), held.input, stored));
      }
      cascade_.results.push_back(result);
    }
  }

  const StepGraph& graph_;
  bool loads_constants_;
  int grids_ = static_cast<int>(graph_.inventory().grids.size());
  Cascade cascade_;
  Formula& formula_ = cascade_.formula;
  TermCopier terms_;
  int step_ = 0;
  int open_level_ = -1;
  std::map<Version, Held> held_;
  std::map<TermId, int> loads_;
};

}  // namespace

Cascade unroll(const StepGraph& graph, const Stencils& stencils, int steps, const Target& target) {
  return Unroller(graph, stencils, steps, target).unroll();
}

}  // namespace heddle::detail
