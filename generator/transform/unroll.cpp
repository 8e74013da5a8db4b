#include "generator/transform/unroll.hpp"

#include <algorithm>
#include <map>

#include "generator/graph/term_walk.hpp"
#include "generator/transform/edge_selects.hpp"
#include "generator/transform/site_terms.hpp"

namespace heddle::detail {
namespace {

class Unroller {
  using Guard = std::optional<Cascade::Guard>;

 public:
  Unroller(const Stencils& stencils, int steps, bool passes_inputs, bool has_points)
      : stencils_(stencils),
        graph_(stencils.step->graph),
        from_(stencils.step->formula),
        sites_(*stencils.sites),
        passes_inputs_(passes_inputs),
        has_points_(has_points) {
    cascade_.passes_inputs = passes_inputs;
    cascade_.steps = steps;
    static_cast<TiledCells&>(cascade_) = stencils;
  }

  Cascade unroll() {
    const int begin = stencils_.span.begin, end = stencils_.span.end;
    for (step_ = 0; step_ < cascade_.steps; ++step_) {
      for (std::size_t index = 0; index < stencils_.nodes.size(); ++index) {
        if (stencils_.nodes[index].is_over_cells())
          add(stencils_.nodes[index], sites_.nodes[index]);
      }
      std::map<Version, Held> next;
      for (const Grid* grid : stencils_.written)
        next[graph_.version_at(*grid, begin)] = last_[grid] = held(graph_.version_at(*grid, end));
      held_ = std::move(next);
    }
    for (const Grid* grid : stencils_.written) add_result(*grid);
    cascade_.keep_what_is_needed();
    return std::move(cascade_);
  }

 private:
  /// A version: as it is in memory, or a value, or a Scalar's term.
  struct Held {
    Version input = no_version;
    int value = -1;
    TermId bits = no_term;
    Type stored = Type::u8;
  };

  Held held(Version version) const {
    const auto found = held_.find(version);
    return found != held_.end() ? found->second : Held{version};
  }

  int add_level(bool is_load) {
    cascade_.levels.push_back({is_load});
    return static_cast<int>(cascade_.levels.size()) - 1;
  }

  Cascade::Part& part_in(int level, const Guard& guard) {
    std::vector<Cascade::Part>& parts = cascade_.levels[level].parts;
    if (parts.empty() || parts.back().guard != guard) parts.push_back({guard});
    return parts.back();
  }

  int add_value(TermId bits, int level, const Guard& guard = {}) {
    cascade_.values.push_back({bits, level});
    return part_in(level, guard).values.emplace_back(static_cast<int>(cascade_.values.size()) - 1);
  }

  int loaded(const Access& input) {
    const TermId bits = formula_.read(input);
    const auto [entry, is_new] = loads_.try_emplace(bits, -1);
    if (is_new) entry->second = add_value(bits, add_level(true));
    return entry->second;
  }

  Access whole_in_domain(const Grid& grid, Version version, Type stored) const {
    const Access whole = whole_access(grid, version, stored);
    return grid.shape.rank == 0 ? whole : in_domain(whole, *sites_.of(&grid));
  }

  /// The grid that has the version when the tile starts. A swap may have moved it to `now` since.
  const Grid& first_holder(const Grid& now, Version input) const {
    const auto found = std::ranges::find(stencils_.written, input, [&](const Grid* grid) {
      return graph_.version_at(*grid, stencils_.span.begin);
    });
    return found != stencils_.written.end() ? **found : now;
  }

  int value_of(const Grid& grid, const Held& held, Type stored) {
    if (held.value >= 0) return held.value;
    return loaded(whole_in_domain(first_holder(grid, held.input), held.input, stored));
  }

  TermId read(int value, const Coordinates& offsets) {
    const auto [bits, level] = cascade_.values[value];
    return level == open_level_ ? bits : cascade_.read(value, offsets);
  }

  /// Near a face, a folded read is a plain one at another offset.
  TermId read_folded(const Access& access, const Box& box, int value, Coordinates offsets,
                     int axis) {
    if (axis == cascade_.domain.rank) return read(value, offsets);
    TermId bits = read_folded(access, box, value, offsets, axis + 1);
    const auto [own, corner, step] = sites_.of(access.grid)->axes[axis];
    if (own < 0) return bits;
    const std::int64_t offset = offsets[axis] - corner, extent = access.grid->shape[own];
    for (std::int64_t cell = box[axis].begin; cell < box[axis].end; ++cell) {
      if (cell + offset >= 0) cell = std::max(cell, extent - offset);
      if (cell >= box[axis].end) break;
      const std::int64_t beyond = cell + offset, edge = beyond < 0 ? 0 : extent - 1;
      const Side side = beyond < 0 ? Side::low : Side::high;
      const Fold fold = access.folds[own][beyond < 0 ? 0 : 1];
      if (fold != Fold::clamp && !reflects(fold)) continue;
      offsets[axis] =
          corner + (reflects(fold) ? reflection_sum(fold, side, extent) - beyond : edge) - cell;
      const TermId is_there = formula_.apply(Op::equal, formula_.cell(axis), formula_.index(cell));
      bits = formula_.select(is_there, read_folded(access, box, value, offsets, axis + 1), bits);
    }
    return bits;
  }

  Coordinates offsets_of(const Access& access, const Site& site) const {
    return site.offset_to(sites_.of(access.grid)->through(access, site.shape))
        .value_or(Coordinates{});
  }

  TermId read_memory(const Access& access, const Site& site) {
    if (needs_gather(access, site, cascade_.domain))
      return formula_.gather(first_element_of(access), elements_to_cell(formula_, access, site));
    const Access row = in_domain(access, site);
    // A GPU asks early for a constant field, and keeps it in registers.
    const bool fills = row.bytes_per_cell(cascade_.domain) == size_of(row.placement.type) &&
                       row.grid->shape.rank == cascade_.domain.rank && row.moves_along(0);
    const bool is_worth_loading = passes_inputs_ && fills && !cascade_.is_sparse(site.box()) &&
                                  std::ranges::count(stencils_.written, row.grid) == 0 &&
                                  is_read_at_one_place(access);
    return is_worth_loading ? read(loaded(row), {}) : formula_.read(row);
  }

  bool is_read_at_one_place(const Access& constant) const {
    const auto is_elsewhere = [&](TermId id) {
      return from_.access(id).grid == constant.grid && from_.access(id) != constant;
    };
    for (std::size_t index = 0; index < stencils_.nodes.size(); ++index) {
      const std::optional<Site>& site = sites_.nodes[index];
      if (site && !cascade_.is_sparse(site->box()) &&
          std::ranges::any_of(stencils_.nodes[index].reads, is_elsewhere))
        return false;
    }
    return true;
  }

  TermId translate_read(Access access, const Site& site) {
    const Grid& grid = *access.grid;
    const Held version = held(access.version);
    if (version.bits != no_term) return version.bits;
    access.version = version.input;
    const bool is_constant = std::ranges::count(stencils_.written, &grid) == 0;
    const bool is_loaded =
        passes_inputs_ && stencils_.loaded.contains(&grid) &&
        !(is_constant && (site.axes == Site{}.axes || cascade_.is_sparse(site.box())));
    if (version.value < 0 && !is_loaded) {
      access.grid = &first_holder(grid, version.input);
      return read_memory(access, site);
    }
    return read_folded(access, site.box(), value_of(grid, version, access.placement.type),
                       offsets_of(access, site), 0);
  }

  TermId translate_term(TermId id, const Term& term, const Site& site) {
    switch (term.op) {
      case Op::read: return translate_read(from_.access(id), site);
      case Op::coordinate: return own_coordinate(formula_, site, static_cast<int>(term.bits));
      case Op::step_index:
        if (term.bits == within_pass) return formula_.index(step_);
        return formula_.apply(Op::add, formula_.add(term),
                              formula_.index(term.bits == 0 ? step_ : 0));
      case Op::select: return add_edge_select(formula_, term, site.box());
      default: return formula_.add(term);
    }
  }

  bool reads_neighbours_in_open_level(const CellNode& node, const Site& site) const {
    return std::ranges::any_of(node.reads, [&](TermId id) {
      const Access& read = from_.access(id);
      const int value = held(read.version).value;
      if (value < 0 || cascade_.values[value].level != open_level_) return false;
      // At no offset, a read of a smaller field may still pass a face and fold back.
      return offsets_of(read, site) != Coordinates{} ||
             in_domain(read, site).folds != Access{}.folds;
    });
  }

  TermId with_condition(TermId counts, const CellNode& node) {
    return node.condition == no_term ? counts
                                     : formula_.apply(Op::bit_and, counts, terms_[node.condition]);
  }

  void add_checks(const CellNode& node, const Site& site, TermId counts, Cascade::Part& part) {
    for (const CellCheck& each : node.checks) {
      CellCheck check = each.with_terms([&](TermId id) { return terms_[id]; });
      for (int axis = 0; each.numbers.empty() && axis < each.check.rank; ++axis)
        check.numbers.push_back(own_coordinate(formula_, site, axis));
      part.checks.push_back({std::move(check), step_, counts});
    }
  }

  void add_emission(const CellNode& node, const Site& site, TermId counts, Cascade::Part& part) {
    Access target = node.target();
    target.version = graph_.version_at(*target.grid, stencils_.span.end);
    TermId elements = elements_to_cell(formula_, target, site);
    if (node.offset != no_term) elements = formula_.apply(Op::add, elements, terms_[node.offset]);
    part.emissions.push_back(
        {first_element_of(target), elements, terms_[node.value], with_condition(counts, node)});
  }

  /// The target's bits at every cell of its grid.
  TermId assigned_bits(const CellNode& node, const Site& site, const Site& whole) {
    const Access& target = node.target();
    const bool is_whole = node.shape.cells() == whole.shape.cells() && node.condition == no_term;
    if (is_whole) return terms_[node.value];
    const TermId is_assigned = with_condition(is_at_site(formula_, site, whole.box()), node);
    const Access before = whole_access(*target.grid, node.before, target.placement.type);
    const Site all = whole.through(before, whole.shape);
    return formula_.select(is_assigned, terms_[node.value], translate_read(before, all));
  }

  void add_field_value(const CellNode& node, const Site& site, const Guard& guard) {
    const Site& whole = *sites_.of(node.target().grid);
    TermId bits = assigned_bits(node, site, whole);
    if (cascade_.is_sparse(whole.box())) {
      bits = formula_.select(is_at_site(formula_, whole, box_of(cascade_.domain)), bits,
                             formula_.constant(formula_[bits].type, {}));
    }
    held_[node.target().version] = {.value = add_value(bits, open_level_, guard),
                                    .stored = node.target().placement.type};
  }

  /// Its field still gets a value, and so is stored as it would have been.
  void leave_out(const CellNode& node) {
    const Access& target = node.target();
    if (sites_.of(target.grid) == nullptr) return;
    const Type stored = target.placement.type;
    held_[target.version] = {.value = value_of(*target.grid, held(node.before), stored),
                             .stored = stored};
  }

  Guard guard_of(const CellNode& node, const Site& site) const {
    const Site* whole = sites_.of(node.target().grid);
    if (whole != nullptr && cascade_.is_sparse(whole->box())) return {{whole->box()}};
    // Marks are laid out for a tile that has the list's own axes.
    bool has_marks = node.listed && site.shape.rank == cascade_.domain.rank && !site.is_strided();
    for (int axis = 0; axis < site.shape.rank; ++axis)
      has_marks = has_marks && (site.shape[axis] == 1 || site.axis_of(axis) == axis);
    if (has_marks) return {{site.box(), node.listed}};
    return cascade_.is_sparse(site.box()) ? Guard{{site.box()}} : std::nullopt;
  }

  void add(const CellNode& node, const std::optional<Site>& placed) {
    const Access& target = node.target();
    const Site site = placed.value_or(Site{node.shape});
    const Guard guard = placed ? guard_of(node, site) : std::nullopt;
    if (guard && guard->listed && !has_points_) return leave_out(node);
    if (placed && (open_level_ < 0 || reads_neighbours_in_open_level(node, site)))
      open_level_ = add_level(false);
    terms_.restart();
    terms_.copy(from_, node.roots(),
                [&](TermId id, const Term& term) { return translate_term(id, term, site); });

    const Site* whole = sites_.of(target.grid);

    const TermId counts = is_at_site(formula_, site, placed ? box_of(cascade_.domain) : site.box());
    Cascade::Part& part = placed ? part_in(open_level_, guard) : cascade_.tail;
    add_checks(node, site, counts, part);
    const Type stored = target.placement.type;
    if (node.kind == GraphNode::Kind::reduce) {
      cascade_.totals.push_back({node.reduction, terms_[node.value], counts});
      const int total = part.totals.emplace_back(static_cast<int>(cascade_.totals.size()) - 1);
      held_[target.version] = {.bits = cascade_.read_total(total), .stored = stored};
    } else if (stencils_.outlets.contains(target.grid)) {
      add_emission(node, site, counts, part);
    } else if (whole != nullptr) {
      add_field_value(node, site, guard);
    } else {
      TermId bits = terms_[node.value];
      if (node.condition != no_term) {
        bits =
            formula_.select(terms_[node.condition], bits,
                            translate_read(whole_access(*target.grid, node.before, stored), site));
      }
      held_[target.version] = {.bits = bits, .stored = stored};
    }
  }

  void add_result(const Grid& grid) {
    const auto [begin, end, repeats] = stencils_.span;
    const Version version = graph_.version_at(grid, end);
    if (stencils_.outlets.contains(&grid))
      return cascade_.outlets.push_back(whole_access(grid, version));
    const Held last = last_.at(&grid);
    const bool is_unseen = graph_.last_read(version) < end && graph_.is_unseen_from(grid, end);
    if (is_unseen || (last.input != no_version && last.input == graph_.version_at(grid, begin)))
      return;
    // What only a swap has moved is copied as bits.
    const Type stored = last.input == no_version ? last.stored : widest_word(grid);
    Cascade::Result result{whole_in_domain(grid, version, stored), {}, -1, last.bits};
    if (grid.shape.rank > 0) {
      result.box = sites_.of(&grid)->box();
      result.value = value_of(grid, last, stored);
    } else if (last.input != no_version) {
      result.bits = formula_.read(whole_access(first_holder(grid, last.input), last.input, stored));
    }
    cascade_.results.push_back(result);
  }

  const Stencils& stencils_;
  const StepGraph& graph_;
  const Formula& from_;
  const Sites& sites_;
  bool passes_inputs_;
  bool has_points_;
  Cascade cascade_;
  Formula& formula_ = cascade_.formula;
  TermCopier terms_;
  int step_ = 0;
  int open_level_ = -1;
  std::map<Version, Held> held_;
  std::map<const Grid*, Held> last_;
  std::map<TermId, int> loads_;
};

}  // namespace

Cascade unroll(const Stencils& stencils, int steps, const Target& target, bool passes_inputs,
               bool has_points) {
  // A CPU finds its neighbours' inputs in the cache, and computes while the next ones come.
  Cascade cascade = Unroller(stencils, steps,
                             passes_inputs && target.architecture == Architecture::gpu, has_points)
                        .unroll();
  cascade.wanted = box_of(cascade.domain);
  if (steps == stencils.wanted.steps && cascade.is_plain && cascade.outlets.empty() &&
      !stencils.may_be_repaired) {
    for (int axis = 0; axis < cascade.domain.rank; ++axis) {
      const Interval cells = overlap(cascade.wanted[axis], stencils.wanted.cells[axis]);
      if (cells.size() > 0) cascade.wanted[axis] = cells;
    }
  }
  return cascade;
}

}  // namespace heddle::detail
