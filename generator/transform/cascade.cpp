#include "generator/transform/cascade.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "generator/transform/edge_selects.hpp"

namespace heddle::detail {

std::optional<Cascade::Read> Cascade::read_of(TermId read) const {
  const Access& access = formula.access(read);
  if (access.version < first_value_version) return std::nullopt;
  Read result{access.version - first_value_version};
  for (int axis = 0; axis < domain.rank; ++axis)
    result.offsets[axis] = access.placement.axes[axis].origin;
  return result;
}

KernelWork Cascade::work() const {
  KernelWork work{domain.cells(), steps};
  std::set<Version> inputs;
  for (const Level& level : levels) {
    work.operations_per_cell += formula.operations(level.terms);
    for (const TermId term : level.terms) {
      if (formula[term].op != Op::read || read_of(term)) continue;
      const Access& input = formula.access(term);
      if (input.grid->shape.rank > 0 && inputs.insert(input.version).second)
        work.bytes_per_cell += input.bytes_per_cell(domain);
    }
  }
  for (const Result& result : results) {
    if (result.value >= 0) work.bytes_per_cell += result.target.bytes_per_cell(domain);
  }
  return work;
}

class Stencils::Unroller {
 public:
  Unroller(const Stencils& stencils, int steps)
      : stencils_(stencils), grids_(static_cast<int>(stencils.inventory_.grids.size())) {
    cascade_.steps = steps;
    cascade_.domain = stencils.domain_;
    cascade_.wraps = stencils.wraps_;
    cascade_.interior = stencils.interior_;
    cascade_.first_value_version = grids_;
    for (int place = 0; place < grids_; ++place) held_[place] = {place};
  }

  Cascade unroll() {
    for (step_ = 0; step_ < cascade_.steps; ++step_) {
      for (const Update& update : stencils_.updates_) add(update);
      std::map<Version, Held> next;
      for (int place = 0; place < grids_; ++place) {
        next[place] = held_.at(stencils_.history_.version_at(grid_at(place), stencils_.end_));
      }
      held_ = std::move(next);
    }
    add_results();
    keep_what_is_needed();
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

  const Grid& grid_at(int place) const { return *stencils_.inventory_.grids[place].grid; }

  static Access whole(const Grid& grid, Version version, Type stored) {
    Access access{&grid, version, {.axes = {}, .type = stored}, {}};
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      access.placement.axes[axis] = {axis, 0, 1};
    }
    return access;
  }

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
    return held.input < 0 ? held.value : loaded(whole(grid_at(held.input), held.input, stored));
  }

  TermId read(int value, const Coordinates& offsets) {
    const auto [bits, level] = cascade_.values[value];
    if (level == open_level_) return bits;
    Access access{nullptr, grids_ + value, {.axes = {}, .type = formula_[bits].type}, {}};
    for (int axis = 0; axis < max_rank; ++axis) access.placement.axes[axis].origin = offsets[axis];
    return formula_.read(access);
  }

  TermId coordinate(int axis) {
    return formula_.add({Op::coordinate, Type::i64, {}, static_cast<std::uint64_t>(axis)});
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
      const TermId is_there = formula_.apply(Op::equal, coordinate(axis), formula_.index(cell));
      bits = formula_.select(is_there, read_folded(access, box, value, offsets, axis + 1), bits);
    }
    return bits;
  }

  static Box box_in_grid(const Update& update) {
    Box box = box_of(update.shape);
    for (int axis = 0; axis < update.shape.rank; ++axis) box[axis] = update.target.reach(axis, box);
    return box;
  }

  /// In terms of the target's grid, where the statement counts from its view's corner.
  static Access in_grid(Access access, const Update& update) {
    for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
      AxisMap& map = access.placement.axes[axis];
      const Interval reach = access.reach(axis, box_of(update.shape));
      if (reach.begin >= 0 && reach.end <= access.grid->shape[axis]) access.folds[axis] = {};
      if (map.source >= 0) map.origin -= map.step * update.target.placement.axes[map.source].origin;
    }
    return access;
  }

  static Coordinates offsets_of(const Access& access) {
    Coordinates offsets{};
    for (int axis = 0; axis < max_rank; ++axis) offsets[axis] = access.placement.axes[axis].origin;
    return offsets;
  }

  /// A GPU asks early for a constant field that it reads at one place, and keeps it in registers.
  bool is_worth_loading(const Access& constant) const {
    const Formula& step = stencils_.formula_;
    int reads = 0;
    for (TermId term = 0; term < step.size(); ++term) {
      reads += step[term].op == Op::read && step.access(term).grid == constant.grid ? 1 : 0;
    }
    return stencils_.loads_constants_ && reads == 1 &&
           constant.grid->shape.rank == cascade_.domain.rank;
  }

  TermId translate_read(const Access& original, const Update& update) {
    const Held& held = held_.at(original.version);
    if (held.bits != no_term) return held.bits;
    Access access = in_grid(original, update);
    if (access.grid->shape.rank == 0)
      return formula_.read(whole(grid_at(held.input), held.input, access.placement.type));
    if (!stencils_.is_written(*access.grid)) {
      return is_worth_loading(access) ? read(loaded(access), {}) : formula_.read(access);
    }
    return read_folded(access, box_in_grid(update), value_of(held, access.placement.type),
                       offsets_of(access), 0);
  }

  /// Returns the bits that it stores, and adds its checks to `checks`.
  TermId translate(const Update& update, std::vector<Cascade::StepCheck>& checks) {
    const Formula& step = stencils_.formula_;
    std::vector<TermId> moved(step.size(), no_term);
    for (const TermId id : update.terms) {
      Term term = step[id];
      for (TermId& operand : term.operands) operand = moved[operand];
      if (term.op == Op::read) {
        moved[id] = translate_read(step.access(id), update);
      } else if (term.op == Op::coordinate) {
        const std::int64_t corner = update.target.placement.axes[term.bits].origin;
        moved[id] = formula_.apply(Op::add, formula_.add(term), formula_.index(-corner));
      } else if (term.op == Op::step_index) {
        moved[id] = formula_.apply(Op::add, formula_.add(term), formula_.index(step_));
      } else if (term.op == Op::select) {
        moved[id] = add_edge_select(formula_, term, box_in_grid(update));
      } else {
        moved[id] = formula_.add(term);
      }
    }
    for (const auto& [fails, check] : update.checks)
      checks.push_back({{moved[fails], check}, step_, box_in_grid(update)});
    return moved[update.bits];
  }

  bool reads_neighbours_in_open_level(const Update& update) const {
    return std::ranges::any_of(update.terms, [&](TermId term) {
      if (stencils_.formula_[term].op != Op::read) return false;
      const Access& access = stencils_.formula_.access(term);
      const int value = held_.at(access.version).value;
      if (value < 0 || cascade_.values[value].level != open_level_) return false;
      // At no offset, a read of a smaller field may still pass a face and fold back.
      const Access moved = in_grid(access, update);
      return offsets_of(moved) != Coordinates{} || moved.folds != Access{}.folds;
    });
  }

  void add(const Update& update) {
    const Type stored = update.target.placement.type;
    if (update.shape.rank == 0) {
      held_[update.target.version] = {.bits = translate(update, cascade_.scalar_checks),
                                      .stored = stored};
      return;
    }
    if (open_level_ < 0 || reads_neighbours_in_open_level(update)) open_level_ = add_level(false);
    std::vector<Cascade::StepCheck> checks;  // since translating may add levels
    TermId bits = translate(update, checks);
    std::ranges::move(checks, std::back_inserter(cascade_.levels[open_level_].checks));
    if (update.shape != update.target.grid->shape) {
      const Box box = box_in_grid(update);
      TermId is_inside = formula_.constant(Type::boolean, Number(1));
      for (int axis = update.shape.rank; axis-- > 0;) {
        const auto require = [&](Op op, TermId a, TermId b) {
          is_inside = formula_.apply(Op::bit_and, is_inside, formula_.apply(op, a, b));
        };
        if (box[axis].begin > 0)
          require(Op::less_equal, formula_.index(box[axis].begin), coordinate(axis));
        if (box[axis].end < update.target.grid->shape[axis]) {
          require(Op::less, coordinate(axis), formula_.index(box[axis].end));
        }
      }
      bits = formula_.select(is_inside, bits, read(value_of(held_.at(update.before), stored), {}));
    }
    held_[update.target.version] = {.value = add_value(bits, open_level_), .stored = stored};
  }

  void add_results() {
    for (int place = 0; place < grids_; ++place) {
      const Held held = held_.at(place);
      const Grid& grid = grid_at(place);
      if (held.input == place || stencils_.history_.is_private(grid)) continue;
      // What only a swap has moved is copied as bits.
      const Type stored =
          held.input < 0 ? held.stored : integer_type(static_cast<int>(grid.cell_bytes), false);
      const Version version = grids_ + static_cast<int>(cascade_.results.size());
      Cascade::Result result{place, whole(grid, version, stored), -1, held.bits};
      if (grid.shape.rank > 0) {
        result.value = value_of(held, stored);
      } else if (held.input >= 0) {
        result.bits = formula_.read(whole(grid_at(held.input), held.input, stored));
      }
      cascade_.results.push_back(result);
    }
  }

  /// Drops the values that no result needs, and finds the halo of each level.
  void keep_what_is_needed() {
    std::vector<Cascade::Level>& levels = cascade_.levels;
    std::ranges::stable_partition(levels, &Cascade::Level::is_load);
    const auto renumber = [&] {
      for (int level = 0; level < std::ssize(levels); ++level) {
        for (const int value : levels[level].values) cascade_.values[value].level = level;
      }
    };
    renumber();
    std::vector<bool> is_needed(cascade_.values.size());
    for (const Cascade::Result& result : cascade_.results) {
      if (result.value >= 0) is_needed[result.value] = true;
    }
    for (auto level = levels.rbegin(); level != levels.rend(); ++level) {
      std::erase_if(level->values, [&](int value) { return !is_needed[value]; });
      std::vector<TermId> roots;
      for (const int value : level->values) roots.push_back(cascade_.values[value].bits);
      for (const Cascade::StepCheck& check : level->checks) roots.push_back(check.fails);
      level->terms = formula_.needed_by(roots);
      for (const TermId term : level->terms) {
        const auto read = formula_[term].op == Op::read ? cascade_.read_of(term) : std::nullopt;
        if (!read) continue;
        level->reads.push_back(*read);
        is_needed[read->value] = true;
        Cascade::Level& source = levels[cascade_.values[read->value].level];
        for (int axis = 0; axis < max_rank; ++axis) {
          const std::int64_t offset = read->offsets[axis];
          source.halo_before[axis] =
              std::max(source.halo_before[axis], level->halo_before[axis] - offset);
          source.halo_after[axis] =
              std::max(source.halo_after[axis], level->halo_after[axis] + offset);
        }
      }
    }
    std::erase_if(levels, [](const Cascade::Level& level) { return level.terms.empty(); });
    renumber();
  }

  const Stencils& stencils_;
  int grids_;
  Cascade cascade_;
  Formula& formula_ = cascade_.formula;
  int step_ = 0;
  int open_level_ = -1;
  std::map<Version, Held> held_;
  std::map<TermId, int> loads_;
};

Cascade Stencils::unroll(int steps) const { return Unroller(*this, steps).unroll(); }

}  // namespace heddle::detail
