#include "generator/graph/history.hpp"

#include <algorithm>

#include "elements/node_walk.hpp"

namespace heddle::detail {

History::History(std::span<const Statement> statements, const Inventory& inventory,
                 bool simultaneous, std::span<const int> recorded_at)
    : statements_(statements),
      inventory_(inventory),
      simultaneous_(simultaneous),
      written_(statements.size()) {
  for (const auto& entry : inventory.grids) {
    places_.emplace(entry.grid.get(), static_cast<int>(changes_.size()));
    changes_.push_back({{0, new_version()}});
  }
  for (std::size_t position = 0; position < statements.size(); ++position) {
    add_writes(statements[position], position,
               recorded_at.empty() ? position : recorded_at[position]);
  }
  find_last_reads(statements);
}

Version History::new_version(int last_read) {
  last_read_.push_back(last_read);
  return static_cast<Version>(last_read_.size()) - 1;
}

void History::add_writes(const Statement& statement, std::size_t position,
                         std::size_t recorded_at) {
  const auto change = [&](const Grid& grid, Version version) {
    changes_[place_of(grid)].push_back({position + 1, version, recorded_at + 1});
  };
  std::vector<const Grid*>& written = written_[position];
  if (const auto* exchange = std::get_if<Exchange>(&statement.action)) {
    const Version a = version_at(*exchange->a, position), b = version_at(*exchange->b, position);
    change(*exchange->a, b);
    change(*exchange->b, a);
  } else if (const auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
    if (assignment->target->shape.cells() > 0) written.push_back(assignment->target->grid.get());
  } else {
    for (const auto& entry : inventory_of_program({&statement, 1}).grids) {
      if (entry.written) written.push_back(entry.grid.get());
    }
  }
  for (const Grid* grid : written) change(*grid, new_version());
}

void History::find_last_reads(std::span<const Statement> statements) {
  // Going backwards, the first statement to reach a node is the last to use it.
  NodeWalk nodes;
  for (auto position = static_cast<int>(statements.size()); position-- > 0;) {
    const auto note_read = [&](const Node& read, const Grid& grid) {
      int& last = last_read_[version_seen(read, grid)];
      last = std::max(last, position);
    };
    const auto visit = [&](const Node& node) {
      if (node.op != Op::read) return;
      const Grid& grid = *(*node.view())->grid;
      note_read(node, grid);
      grid.for_each_boundary_value([&](const View& value) { note_read(node, *value.grid); });
    };
    const auto walk = [&](const Node& root) { nodes.add(root, visit); };
    const auto& action = statements[position].action;
    if (const auto* assignment = std::get_if<FieldAssignment>(&action)) walk(*assignment->value);
    if (const auto* kernel = std::get_if<ItemKernel>(&action)) {
      for_each_action(kernel->body, [&](const Action& each) {
        if (each.node) walk(*each.node);
      });
    }
  }
}

Version History::version_at(const Grid& grid, std::size_t time) const {
  const auto& changes = changes_[place_of(grid)];
  return std::prev(std::ranges::upper_bound(changes, time, {}, &Change::time))->version;
}

Version History::version_seen(const Node& read, const Grid& grid) const {
  const auto& changes = changes_[place_of(grid)];
  const std::size_t time = simultaneous_ ? 0 : read.bits;
  return std::prev(std::ranges::upper_bound(changes, time, {}, &Change::recorded_time))->version;
}

bool History::is_unseen_after(const Grid& grid, int statement) {
  const bool changes_later =
      changes_[place_of(grid)].back().time > static_cast<std::size_t>(statement) + 1;
  if (simultaneous_ || !(changes_later || is_private(grid))) return false;
  // What another assignment reads is a version, and has its own last read.
  const std::vector<int>& users = list_users(direct_users_, false)[place_of(grid)];
  const auto user = std::ranges::upper_bound(users, statement);
  if (user == users.end()) return is_private(grid);
  const auto* next = std::get_if<FieldAssignment>(&statements_[*user].action);
  return next != nullptr && next->target->is_whole_grid();
}

int History::place_of(const Grid& grid) const {
  const auto found = places_.find(&grid);
  return found != places_.end() ? found->second : -1;
}

const History::Users& History::list_users(Users& users, bool with_operands) const {
  if (!users.empty()) return users;
  users.resize(inventory_.grids.size());
  for (int statement = 0; statement < std::ssize(statements_); ++statement) {
    const auto* assignment = std::get_if<FieldAssignment>(&statements_[statement].action);
    if (assignment != nullptr && !with_operands) {
      users[place_of(*assignment->target->grid)].push_back(statement);
      continue;
    }
    for (const auto& entry : inventory_of_program(statements_.subspan(statement, 1)).grids) {
      users[place_of(*entry.grid)].push_back(statement);
    }
  }
  return users;
}

const std::vector<int>& History::users_of(const Grid& grid) {
  return list_users(users_, true)[place_of(grid)];
}

const Grid& History::slots_of(const Grid& blocked) {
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

Access History::add_temporary(std::string name, Type type, const Shape& shape, int statement) {
  const GridRef& grid = temporaries_.emplace_back(std::make_shared<Grid>());
  grid->cell_bytes = size_of(type);
  grid->shape = shape;
  grid->layout = address_cells(shape, grid->cell_bytes);
  grid->name = std::move(name);
  return access_to(*whole_view(grid, type), new_version(statement));
}

}  // namespace heddle::detail
