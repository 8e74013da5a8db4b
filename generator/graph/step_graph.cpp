#include "generator/graph/step_graph.hpp"

#include <algorithm>

namespace heddle::detail {

bool GraphNode::replaces_target() const {
  return is_over_cells() && target().has_whole_cells() &&
         (kind == Kind::reduce || target().covers(shape));
}

std::vector<TermId> GraphNode::roots() const {
  if (!is_over_cells()) return reads;
  std::vector<TermId> roots{value};
  for (const CellCheck& check : checks) check.add_roots_to(roots);
  return roots;
}

bool reduces_in_order(const StepGraph& graph) {
  return std::ranges::any_of(graph.nodes(), [&](const GraphNode& node) {
    return node.kind == GraphNode::Kind::reduce && is_floating(graph.formula()[node.value].type);
  });
}

GridRef plan_grid(std::string name, Type type, const Shape& shape) {
  auto grid = std::make_shared<Grid>();
  grid->cell_bytes = size_of(type);
  grid->shape = shape;
  grid->layout = address_cells(shape, grid->cell_bytes);
  grid->name = std::move(name);
  return grid;
}

StepGraph::StepGraph(std::shared_ptr<const Inventory> inventory,
                     std::shared_ptr<const Formula> formula, bool runs_at_once)
    : inventory_(std::move(inventory)), formula_(std::move(formula)), runs_at_once_(runs_at_once) {
  for (const auto& entry : inventory_->grids) {
    places_.emplace(entry.grid.get(), versions());
    uses_.emplace_back().changes.emplace_back(0, new_version());
  }
}

Version StepGraph::new_version(int last_read) {
  last_read_.push_back(last_read);
  return versions() - 1;
}

void StepGraph::append(GraphNode node) {
  const int now = size();
  const auto note = [now](std::vector<int>& users) {
    if (users.empty() || users.back() != now) users.push_back(now);
  };
  for (const TermId read : node.reads) {
    last_read_[edge(read).version] = now;
    Uses& uses = uses_[place_of(*edge(read).grid)];
    note(uses.all);
    if (!node.is_over_cells()) note(uses.direct);
  }
  for (const Access& write : node.writes) {
    Uses& uses = uses_[place_of(*write.grid)];
    uses.changes.emplace_back(now + 1, write.version);
    note(uses.all);
    note(uses.direct);
  }
  nodes_.push_back(std::move(node));
}

void StepGraph::add_scratch(GridRef grid) {
  places_.emplace(grid.get(), static_cast<int>(uses_.size()));
  uses_.emplace_back().changes.emplace_back(0, no_version);
  scratch_.push_back({std::move(grid), true, true});
}

StepGraph StepGraph::with_nodes(std::vector<GraphNode> nodes,
                                std::shared_ptr<const Formula> formula) const {
  if (!formula) formula = formula_;
  StepGraph graph(inventory_, std::move(formula), runs_at_once_);
  for (const auto& entry : scratch_) graph.add_scratch(entry.grid);
  graph.last_read_.resize(last_read_.size(), -1);
  for (GraphNode& node : nodes) graph.append(std::move(node));
  return graph;
}

StepGraph StepGraph::with_inventory(Inventory inventory) const {
  StepGraph graph = *this;
  graph.inventory_ = std::make_shared<const Inventory>(std::move(inventory));
  return graph;
}

int StepGraph::place_of(const Grid& grid) const {
  const auto found = places_.find(&grid);
  return found != places_.end() ? found->second : -1;
}

Version StepGraph::version_at(const Grid& grid, int time) const {
  const auto& changes = uses_[place_of(grid)].changes;
  return std::prev(std::ranges::upper_bound(changes, time, {}, &std::pair<int, Version>::first))
      ->second;
}

int StepGraph::last_held(const Access& access, int time) const {
  const auto& changes = uses_[place_of(*access.grid)].changes;
  auto change = std::ranges::upper_bound(changes, time, {}, &std::pair<int, Version>::first);
  for (; change != changes.begin(); time = change->first - 1) {
    if ((--change)->second == access.version) return time;
  }
  return -1;
}

bool StepGraph::is_unseen_from(const Grid& grid, int time) const {
  if (runs_at_once_ && !is_scratch(grid)) return false;
  const std::vector<int>& users = uses_[place_of(grid)].direct;
  const auto next = std::ranges::lower_bound(users, time);
  return next == users.end() ? entry_of(grid).is_private : nodes_[*next].replaces_target();
}

bool StepGraph::must_keep_order(const GraphNode& a, const GraphNode& b) const {
  const auto disturbs = [this](const GraphNode& writer, const GraphNode& user) {
    return std::ranges::any_of(writer.writes, [&](const Access& write) {
      const auto is_of_it = [&](TermId read) { return edge(read).grid == write.grid; };
      return std::ranges::any_of(user.reads, is_of_it) ||
             std::ranges::count(user.writes, write.grid, &Access::grid) > 0;
    });
  };
  return disturbs(a, b) || disturbs(b, a);
}

Access StepGraph::add_temporary(std::string name, Type type, const Shape& shape, int time) {
  const GridRef& grid = temporaries_.emplace_back(plan_grid(std::move(name), type, shape));
  return whole_access(*grid, new_version(time), type);
}

const Grid& StepGraph::slots_of(const Grid& blocked) {
  GridRef& grid = slot_grids_[&blocked];
  if (grid) return *grid;
  grid = std::make_shared<Grid>();
  grid->cell_bytes = blocked.cell_bytes;
  grid->shape = blocked.shape;
  const BlockInfo& blocks = blocked.layout.blocks;
  grid->shape.extents[0] = (blocks.count - 1) * blocks.size + blocks.last_size;
  grid->layout = blocked.layout;
  grid->layout.blocks = {};
  grid->name = blocked.name;
  places_.emplace(grid.get(), place_of(blocked));
  return *grid;
}

}  // namespace heddle::detail
