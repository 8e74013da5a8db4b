#include "generator/transform/stencils.hpp"

#include <algorithm>
#include <map>

#include "elements/fail.hpp"
#include "generator/graph/term_walk.hpp"

namespace heddle::detail {
namespace {

/// A halo of more than this for each step leaves little of any tile.
constexpr std::int64_t max_reach = 16;
/// Beyond these a step is bound by its arithmetic, and rating tiles would take long.
constexpr int max_tiled_nodes = 1024;
constexpr int max_terms = 20000;

bool crosses(const Access& read, int axis, const Shape& node) {
  const Interval reach = read.reach(axis, box_of(node));
  return reach.begin < 0 || reach.end > read.grid->shape[axis];
}

bool folds_once(const Access& read, int axis, const Shape& node) {
  const Interval reach = read.reach(axis, box_of(node));
  const std::int64_t extent = read.grid->shape[axis];
  const auto [low, high] = read.folds[axis];
  return (!reflects(low) || reflection_sum(low, Side::low, extent) - reach.begin < extent) &&
         (!reflects(high) || reflection_sum(high, Side::high, extent) >= reach.end - 1);
}

/// Whether two stores that a tile makes in place might reach one element.
bool may_collide(const CellNode& a, const CellNode& b) {
  const Placement &p = a.target().placement, &q = b.target().placement;
  if (p.byte_offset >= q.byte_offset + size_of(q.type) ||
      q.byte_offset >= p.byte_offset + size_of(p.type))
    return false;
  for (int axis = 0; axis < a.target().grid->shape.rank; ++axis) {
    if (a.moving_axes[axis] || b.moving_axes[axis]) continue;
    if (overlap(a.target().reach(axis, box_of(a.shape)), b.target().reach(axis, box_of(b.shape)))
            .size() <= 0)
      return false;
  }
  return true;
}

const char* obstacle_of(const Handover& handover) {
  if (handover.role == Handover::Role::before)
    return "the points have amounts of their own, which depend on what the step changes";
  if (handover.role == Handover::Role::after)
    return "the step uses the series of a probe at points";
  return "it has points in a field that is blocked or distributed, or has four axes";
}

/// Each check gives an obstacle, or nothing.
class Survey : public Stencils {
 public:
  Survey(const CellStep& of, NodeSpan times, const Context& context)
      : graph_(of.graph), formula_(of.formula), context_(context) {
    step = &of;
    span = times;
    const auto from = [&](int time) {
      return std::ranges::lower_bound(of.nodes, time, {}, &CellNode::time);
    };
    nodes = {from(span.begin), from(span.end)};
  }

  std::string check_step() {
    if (context_.target.architecture > Architecture::cpu)
      return "the device is neither a GPU nor a CPU";
    if (context_.options.checked) return "it is checked";
    if (std::ssize(nodes) > max_tiled_nodes) return "it has too many statements";
    if (std::string found = check_each(&Survey::check_uses); !found.empty()) return found;
    if (std::ssize(written_) + std::ssize(read_) > context_.max_buffers())
      return "it has too many fields";
    if (terms_ > max_terms) return "it has too many operations";
    if (table_bytes_ > context_.target.constant_memory_bytes) return "its tables are too large";
    Sites& placed = sites.emplace(*step, nodes, written_, read_);
    if (placed.domain.rank == 0) return "it writes no field";
    const bool on_gpu = context_.target.architecture == Architecture::gpu;
    placed.fit_domain(written_, std::max(context_.options.vector_width, on_gpu ? 4 : 16));
    domain = placed.domain;
    interior = box_of(domain);
    for (const auto check : {&Survey::check_target, &Survey::check_reads, &Survey::check_waits}) {
      if (std::string found = check_each(check); !found.empty()) return found;
    }
    choose_loaded();
    may_be_repaired =
        on_gpu && domain.rank > 1 &&
        std::ranges::any_of(nodes, [](const CellNode& node) { return node.listed.has_value(); }) &&
        std::ranges::all_of(nodes, [&](const CellNode& node) { return can_be_redone(node); });
    return "";
  }

 private:
  std::string check_each(std::string (Survey::*check)(const CellNode&)) {
    for (const CellNode& node : nodes) {
      if (const std::string found = (this->*check)(node); !found.empty())
        return located(found, node.where);
    }
    return "";
  }

  const std::optional<Site>& site_of(const CellNode& node) const {
    return sites->nodes[static_cast<std::size_t>(&node - nodes.data())];
  }

  /// A tile holds a grid's cells in one type.
  bool changes_type(const Access& access) {
    const Type type = access.placement.type;
    return access.has_whole_cells() && types_.emplace(access.grid, type).first->second != type;
  }

  std::string check_uses(const CellNode& node) {
    if (node.items != nullptr && node.items->handover) return obstacle_of(*node.items->handover);
    if (node.listed) most_steps = std::min(most_steps, node.listed->handover->most_steps);
    if (node.items != nullptr)
      return "a for_each has a loop, or touches cells that are not known when it is recorded";
    if (node.callee != nullptr) return fmt::format("it has a {}", node.callee);
    if (node.body) return "it runs another Program many times, or with other options";
    if (node.shape.cells() == 0) return "it reduces no cells";
    for (const Access& write : node.writes) {
      const Grid& grid = *write.grid;
      if (grid.shape.rank > 3) return describe(grid) + " has four axes";
      if (grid.shape.cells() == 0) return describe(grid) + " has no cells";
      if (grid.layout.is_blocked()) return describe(grid) + " is blocked";
      if (written_.insert(&grid).second) written.push_back(&grid);
      if (node.kind == GraphNode::Kind::swap) read_.insert(&grid);
      const bool is_kept = write.version >= graph_.versions() || span.repeats ||
                           write.version == graph_.version_at(grid, span.end) ||
                           graph_.last_read(write.version) < span.end;
      if (!is_kept) return "an earlier value of " + describe(grid) + " is needed later";
    }
    if (node.kind != GraphNode::Kind::swap && changes_type(node.target()))
      return describe(*node.target().grid) + " is copied to another layout";
    for (const TermId id : node.reads) {
      const Access& read = formula_.access(id);
      if (changes_type(read)) return describe(*read.grid) + " is copied to another layout";
      read_.insert(read.grid);
    }
    for (const TermId id : walk_.new_terms(formula_, node.roots())) {
      ++terms_;
      const Term& term = formula_[id];
      if (term.op != Op::load) continue;
      if (const Scratch* table = table_of(term); table == nullptr) {
        gathered_.insert(formula_.access(term.operands[0]).grid);
      } else if (tables_.insert(table).second) {
        table_bytes_ += table->size * size_of(table->stored);
      }
    }
    return "";
  }

  bool is_scalar_update(const CellNode& node) const {
    return node.target().grid->shape.rank == 0 && !site_of(node);
  }

  std::string check_outlet(const CellNode& node) {
    const Grid& grid = *node.target().grid;
    if (read_.contains(&grid)) {
      return describe(grid) + (node.offset != no_term
                                   ? " is written at cells that only the device knows"
                                   : " has no place beside the largest field");
    }
    if ((!site_of(node) && node.shape.cells() > 1) || graph_.is_scratch(grid))
      return describe(grid) + " has no place beside the largest field";
    const auto collides = [&](const CellNode& other) {
      return &other != &node && other.target().grid == &grid &&
             (grid.shape.rank == 0 || may_collide(node, other));
    };
    if (std::ranges::any_of(nodes, collides))
      return "two statements may write one cell of " + describe(grid);
    outlets.insert(&grid);
    return "";
  }

  std::string check_target(const CellNode& node) {
    const Access& target = node.target();
    const Grid& grid = *target.grid;
    const Site* placed = sites->of(&grid);
    const std::optional<Site>& site = site_of(node);
    if (node.kind == GraphNode::Kind::swap) {
      const Site* other = sites->of(node.writes[1].grid);
      const bool lie_alike = placed != nullptr && other != nullptr && *placed == *other;
      if (grid.cell_bytes != size_of(widest_word(grid)))
        return "the components of " + describe(grid) + " are interleaved";
      return lie_alike || grid.shape.rank == 0
                 ? ""
                 : "it swaps " + describe(grid) + ", which lies apart from the largest field";
    }
    if (site && !node.listed) {
      const Box box = site->box();
      for (int axis = 0; axis < domain.rank && !is_sparse(box); ++axis)
        narrow_interior(axis, box[axis]);
    }
    is_plain = is_plain &&
               (grid.shape.rank == 0 || (placed != nullptr && target.keeps_axes(domain.rank) &&
                                         placed->axes == whole_access(grid, 0).placement.axes));
    if (node.kind == GraphNode::Kind::reduce) {
      is_plain = false;
      return site ? "" : "it reduces cells that have no place beside the largest field";
    }
    if (is_scalar_update(node) && node.shape.cells() == 1) return "";
    if (placed == nullptr) return check_outlet(node);
    if (!target.has_whole_cells())
      return "the components of " + describe(grid) + " are interleaved";
    return site ? "" : "it assigns a broadcast view of " + describe(grid);
  }

  /// Where most of the axis is inside `cells`, keeps to them; where a little at one end is, avoids
  /// them.
  void narrow_interior(int axis, Interval cells) {
    Interval& inner = interior[axis];
    const std::int64_t extent = domain[axis];
    if (2 * cells.size() > extent) {
      inner = overlap(inner, cells);
    } else if (4 * cells.end <= extent) {
      inner.begin = std::max(inner.begin, cells.end);
    } else if (4 * cells.begin >= 3 * extent) {
      inner.end = std::min(inner.end, cells.begin);
    }
  }

  void keep_interior_inside(const Access& read, const Site& site) {
    for (int axis = 0; axis < read.grid->shape.rank; ++axis) {
      const AxisMap& map = read.placement.axes[axis];
      const int along = map.source < 0 ? -1 : site.axis_of(map.source);
      if (along < 0 || site.axes[along].step != map.step) continue;
      narrow_interior(along, moved(read.plain_cells(axis), site.axes[along].origin - map.origin));
    }
  }

  /// Notes in `wrapped` the axes that it goes round.
  std::string check_stencil(const Access& read, const Site& site,
                            std::array<bool, max_rank>& wrapped) const {
    const Grid& grid = *read.grid;
    const Site* placed = sites->of(&grid);
    const auto offsets =
        placed != nullptr ? site.offset_to(placed->through(read, site.shape)) : std::nullopt;
    if (!offsets || gathered_.contains(&grid))
      return "it reads " + describe(grid) + " at cells that are not near those that it writes";
    if (!read.has_whole_cells()) return "the components of " + describe(grid) + " are interleaved";
    for (int axis = 0; axis < domain.rank; ++axis) {
      const int own = placed->axes[axis].source;
      const std::int64_t distance = std::abs((*offsets)[axis]);
      if (distance > max_reach)
        return fmt::format("it reads {} at a distance of {}, and the limit is {}", describe(grid),
                           distance, max_reach);
      if (own < 0 || !crosses(read, own, site.shape)) continue;
      if (!folds_once(read, own, site.shape))
        return "a read of " + describe(grid) + " is reflected more than once";
      if (read.folds[own][0] != Fold::wrap) continue;
      if (grid.shape[own] != domain[axis])
        return describe(grid) + " is periodic, and not the largest field";
      wrapped[axis] = true;
    }
    for (int own = 0; own < grid.shape.rank; ++own) {
      if (placed->axis_of(own) < 0 && crosses(read, own, site.shape))
        return "it reads beyond " + describe(grid) + ", which is one cell thick";
    }
    return "";
  }

  std::string check_constant(const Access& read, const Site& site) const {
    if (!needs_gather(read, site, domain)) return "";
    if (read.grid->layout.is_blocked()) return describe(*read.grid) + " is blocked";
    for (int axis = 0; axis < read.grid->shape.rank; ++axis) {
      if (!folds_once(read, axis, site.shape))
        return "a read of " + describe(*read.grid) + " is reflected more than once";
    }
    return "";
  }

  std::string check_reads(const CellNode& node) {
    const std::optional<Site>& site = site_of(node);
    for (const TermId id : node.reads) {
      const Access& read = formula_.access(id);
      if (read.grid->shape.rank == 0) continue;
      const bool evolves = written_.contains(read.grid);
      if (!site) {
        if (evolves) return describe(*read.grid) + " has no place beside the largest field";
        continue;
      }
      if (std::string found =
              evolves ? check_stencil(read, *site, wraps) : check_constant(read, *site);
          !found.empty())
        return found;
      if (is_sparse(site->box())) continue;
      keep_interior_inside(read, *site);
      if (!evolves) constant_reads_[read.grid].emplace_back(read, &*site);
    }
    return "";
  }

  /// Finds the versions that exist only once every tile has given its part of a reduction.
  void find_late_versions() {
    for (std::size_t known = SIZE_MAX; std::exchange(known, late_.size()) != late_.size();) {
      for (const CellNode& node : nodes) {
        if (node.kind == GraphNode::Kind::reduce || (node.is_over_cells() && is_late(node)))
          late_.insert(node.target().version);
      }
      for (const Grid* grid : written) {
        if (span.repeats && late_.contains(graph_.version_at(*grid, span.end)))
          late_.insert(graph_.version_at(*grid, 0));
      }
    }
  }

  bool is_late(const CellNode& node) const {
    return (node.condition != no_term && is_scalar_update(node) && late_.contains(node.before)) ||
           std::ranges::any_of(
               node.reads, [&](TermId id) { return late_.contains(formula_.access(id).version); });
  }

  std::string check_waits(const CellNode& node) {
    if (&node == nodes.data()) find_late_versions();
    return site_of(node) && is_late(node) ? "a field needs the result of a reduction" : "";
  }

  /// Nothing takes back a term of a total, a failed check, or a store at the wrong place.
  bool can_be_redone(const CellNode& node) const {
    if (!node.is_over_cells()) return true;
    std::vector<TermId> decisions;
    for (const CellCheck& check : node.checks) decisions.push_back(check.fails);
    if (outlets.contains(node.target().grid))
      decisions.insert(decisions.end(), {node.condition, node.offset});
    std::erase(decisions, no_term);
    return node.kind != GraphNode::Kind::reduce &&
           std::ranges::none_of(formula_.reads_needed_by(decisions), [&](TermId id) {
             const Grid* grid = formula_.access(id).grid;
             return grid->shape.rank > 0 && written_.contains(grid);
           });
  }

  /// A GPU gains from loading a constant field once, as it does a field that changes.
  void choose_loaded() {
    for (const Grid* grid : written) {
      const Site* site = sites->of(grid);
      if (site != nullptr && !is_sparse(site->box())) loaded.insert(grid);
    }
    if (context_.target.architecture != Architecture::gpu) return;
    for (const auto& [grid, reads] : constant_reads_) {
      std::array<bool, max_rank> wrapped = wraps;
      const Access& first = reads.front().first;
      const auto is_stencil = [&](const auto& read) {
        return read.first.version == first.version &&
               check_stencil(read.first, *read.second, wrapped).empty();
      };
      const auto is_elsewhere = [&](const auto& read) { return read.first != first; };
      const Site* site = sites->of(grid);
      if (site != nullptr && hull(site->box(), box_of(domain)) == box_of(domain) &&
          std::ranges::any_of(reads, is_elsewhere) && std::ranges::all_of(reads, is_stencil)) {
        loaded.insert(grid);
        wraps = wrapped;
      }
    }
  }

  const StepGraph& graph_;
  const Formula& formula_;
  const Context& context_;
  std::map<const Grid*, Type> types_;
  TermWalk walk_;
  int terms_ = 0;
  std::int64_t table_bytes_ = 0;
  std::set<const Scratch*> tables_;
  std::set<const Grid*> written_, read_, gathered_;
  std::set<Version> late_;
  std::map<const Grid*, std::vector<std::pair<Access, const Site*>>> constant_reads_;
};

}  // namespace

bool needs_gather(const Access& read, const Site& site, const Shape& domain) {
  for (int axis = 0; axis < read.grid->shape.rank; ++axis) {
    const AxisMap& map = read.placement.axes[axis];
    const int along = map.source < 0 ? -1 : site.axis_of(map.source);
    if (along < 0) continue;
    // A row's fold would have to go round many times, for the cells that throw their values away.
    if (map.step % site.axes[along].step != 0 ||
        (crosses(read, axis, site.shape) &&
         map.step * domain[along] > 4 * read.grid->shape[axis])) {
      return true;
    }
  }
  return false;
}

Stencils stencils_of(const CellStep& step, NodeSpan span, const Context& context) {
  Survey survey(step, span, context);
  survey.obstacle = survey.check_step();
  survey.wanted = context.wanted;
  return std::move(static_cast<Stencils&>(survey));
}

}  // namespace heddle::detail
