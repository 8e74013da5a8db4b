#include "generator/transform/sites.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

/// Staggered fields, and those without their walls, differ by no more.
constexpr std::int64_t max_stagger = 4;

Site site_at_origin(const Grid& grid) { return {grid.shape, whole_access(grid, 0).placement.axes}; }

/// A broadcast has several cells at one place.
bool has_a_place_for_each_cell(const Site& site) {
  for (int axis = 0; axis < site.shape.rank; ++axis) {
    if (site.shape[axis] > 1 && site.axis_of(axis) < 0) return false;
  }
  return true;
}

class SiteFinder {
 public:
  SiteFinder(Sites& sites, const CellStep& step, std::span<const CellNode> nodes,
             const std::set<const Grid*>& written, const std::set<const Grid*>& read)
      : sites_(sites), step_(step), nodes_(nodes), written_(written), read_(read) {}

  void find() {
    for (const CellNode& node : nodes_) {
      for (const Access& write : node.writes) note(write, node);
      for (const TermId id : node.reads) note(step_.formula.access(id), node);
    }
    if (main_ == nullptr) return;
    sites_.domain = main_->shape;
    for (const Grid* grid : fields_) {
      if (is_like_main(*grid)) sites_.grids[grid] = site_at_origin(*grid);
    }
    while (place_by_targets() || place_one_by_reads() || place_one_at_origin()) {
    }
  }

 private:
  void note(const Access& access, const CellNode& node) {
    const Grid* grid = access.grid;
    if (grid->shape.rank == 0 || grid->shape.rank > 3) return;
    if (node.offset != no_term && grid == node.target().grid) {
      unplaceable_.insert(grid);
      return;
    }
    if (std::ranges::count(fields_, grid) == 0) fields_.push_back(grid);
    const bool is_mostly_used =
        node.kind == GraphNode::Kind::swap ||
        (access.keeps_axes(node.shape.rank) && 2 * node.shape.cells() > grid->shape.cells()) ||
        (written_.contains(grid) && read_.contains(grid));
    const auto merit = [&](const Grid* each) {
      return std::pair(!step_.graph.is_scratch(*each), each->shape.cells());
    };
    if (is_mostly_used && (main_ == nullptr || merit(grid) > merit(main_))) main_ = grid;
  }

  bool is_like_main(const Grid& grid) const {
    const std::int64_t most = step_.graph.is_scratch(grid) ? 0 : max_stagger;
    for (int axis = 0; axis < max_rank; ++axis) {
      if (std::abs(grid.shape[axis] - main_->shape[axis]) > most) return false;
    }
    return grid.shape.rank == main_->shape.rank && !unplaceable_.contains(&grid);
  }

  /// So that the node finds its own cells there. Along an axis that it fills, it stays at 0.
  bool place_grid(const Access& access, const Site& node) {
    const Grid& grid = *access.grid;
    if (grid.shape.rank == 0 || sites_.grids.contains(&grid) || unplaceable_.contains(&grid))
      return false;
    Site site{grid.shape};
    const auto& own = access.placement.axes;
    for (int axis = 0; axis < sites_.domain.rank; ++axis) {
      const AxisMap& map = node.axes[axis];
      auto along =
          static_cast<int>(std::ranges::find(own, map.source, &AxisMap::source) - own.begin());
      if (map.source < 0) along = grid.shape.rank == sites_.domain.rank ? axis : max_rank;
      if (along >= grid.shape.rank) {
        site.axes[axis] = {-1, map.origin, 0};
        continue;
      }
      const bool fills = grid.shape[along] == sites_.domain[axis];
      site.axes[axis] = {along, fills ? 0 : map.origin - own[along].origin, 1};
    }
    if (!has_a_place_for_each_cell(site) || !node.offset_to(site.through(access, node.shape)))
      return false;
    sites_.grids[&grid] = site;
    return true;
  }

  bool place_node(std::size_t index, const Site& site) {
    if (!has_a_place_for_each_cell(site)) return false;
    sites_.nodes[index] = site;
    return true;
  }

  /// A small field lies under the node that uses it, which then needs nothing from a neighbour.
  bool place_by_targets() {
    bool has_placed = false;
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const CellNode& node = nodes_[index];
      if (node.kind != GraphNode::Kind::assign) continue;
      const Site* target = sites_.of(node.target().grid);
      const std::optional<Site>& site = sites_.nodes[index];
      // One that has been placed by its reads must move, if its target has come to lie elsewhere.
      if (target != nullptr && site != target->through(node.target(), node.shape))
        has_placed |= place_node(index, target->through(node.target(), node.shape));
      if (!site) continue;
      for (const TermId id : node.reads) {
        const Access& read = step_.formula.access(id);
        if (written_.contains(read.grid) && !step_.graph.is_scratch(*read.grid))
          has_placed |= place_grid(read, *site);
      }
    }
    return has_placed;
  }

  /// In the middle of what it reads: of the fields that change, if it reads any.
  std::optional<Site> middle_of_reads(const CellNode& node, bool of_written) const {
    std::optional<Site> middle;
    Box spread = box_of(Shape{});
    for (const TermId id : node.reads) {
      const Access& read = step_.formula.access(id);
      const Site* grid = sites_.of(read.grid);
      if (grid == nullptr || written_.contains(read.grid) != of_written) continue;
      const Site site = grid->through(read, node.shape);
      if (!middle && has_a_place_for_each_cell(site)) middle = site;
      if (const auto offset = middle ? middle->offset_to(site) : std::nullopt)
        spread = hull(spread, moved(box_of(Shape{}), *offset));
    }
    for (int axis = 0; middle && axis < sites_.domain.rank; ++axis) {
      AxisMap& map = middle->axes[axis];
      const bool fills = map.source >= 0 && node.shape[map.source] == sites_.domain[axis];
      map.origin = fills ? 0 : map.origin + floor_div(spread[axis].begin + spread[axis].end - 1, 2);
    }
    return middle;
  }

  bool place_one_by_reads() {
    for (std::size_t index = 0; index < nodes_.size(); ++index) {
      const CellNode& node = nodes_[index];
      if (sites_.nodes[index] || !node.is_over_cells()) continue;
      std::optional<Site> site = middle_of_reads(node, true);
      if (!site && node.shape.cells() > 1) site = middle_of_reads(node, false);
      if (!site) continue;
      place_node(index, *site);
      const Access& target = node.target();
      if (node.kind == GraphNode::Kind::assign &&
          (read_.contains(target.grid) || target.covers(node.shape))) {
        place_grid(target, *site);
      }
      return true;
    }
    return false;
  }

  bool place_one_at_origin() {
    const auto lost = std::ranges::find_if(fields_, [&](const Grid* grid) {
      return written_.contains(grid) && read_.contains(grid) && !unplaceable_.contains(grid) &&
             grid->shape.rank == sites_.domain.rank && !sites_.grids.contains(grid);
    });
    if (lost != fields_.end()) sites_.grids[*lost] = site_at_origin(**lost);
    return lost != fields_.end();
  }

  Sites& sites_;
  const CellStep& step_;
  std::span<const CellNode> nodes_;
  const std::set<const Grid*>&written_, &read_;
  std::vector<const Grid*> fields_;  // by first use
  std::set<const Grid*> unplaceable_;
  const Grid* main_ = nullptr;
};

}  // namespace

Box Site::box() const {
  Box box;
  for (int axis = 0; axis < max_rank; ++axis) {
    const auto [source, origin, step] = axes[axis];
    box[axis] = {origin, origin + 1 + (source < 0 ? 0 : step * (shape[source] - 1))};
  }
  return box;
}

int Site::axis_of(int own) const {
  const auto* found = std::ranges::find(axes, own, &AxisMap::source);
  return found != axes.end() ? static_cast<int>(found - axes.begin()) : -1;
}

Site Site::through(const Access& access, const Shape& node) const {
  Site site{node, axes};
  for (AxisMap& map : site.axes) {
    if (map.source < 0) continue;
    const auto [source, origin, step] = access.placement.axes[map.source];
    const bool moves = source >= 0 && node[source] > 1;
    map = {moves ? source : -1, map.origin + origin, moves ? step : 0};
  }
  return site;
}

std::optional<Coordinates> Site::offset_to(const Site& other) const {
  Coordinates offset{};
  for (int axis = 0; axis < max_rank; ++axis) {
    const AxisMap &from = axes[axis], &to = other.axes[axis];
    if (from.source != to.source || from.step != to.step) return std::nullopt;
    offset[axis] = to.origin - from.origin;
  }
  return offset;
}

bool Site::is_strided() const {
  return std::ranges::any_of(axes, [](const AxisMap& map) { return map.step > 1; });
}

Sites::Sites(const CellStep& step, std::span<const CellNode> of_nodes,
             const std::set<const Grid*>& written, const std::set<const Grid*>& read)
    : nodes(of_nodes.size()) {
  SiteFinder(*this, step, of_nodes, written, read).find();
}

void Sites::fit_domain(const std::set<const Grid*>& written, std::int64_t unit) {
  Box all = box_of(Shape{});
  for (const auto& [grid, site] : grids) {
    if (written.contains(grid)) all = hull(all, site.box());
  }
  for (const auto& site : nodes) {
    if (site) all = hull(all, site->box());
  }
  for (int axis = 0; axis < domain.rank; ++axis) {
    const std::int64_t lead = round_up(-all[axis].begin, axis == 0 ? unit : 1);
    domain.extents[axis] = lead + all[axis].end;
    for (auto& [grid, site] : grids) site.axes[axis].origin += lead;
    for (auto& site : nodes) {
      if (site) site->axes[axis].origin += lead;
    }
  }
}

}  // namespace heddle::detail
