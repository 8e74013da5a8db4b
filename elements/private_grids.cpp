#include "elements/private_grids.hpp"

#include <unordered_map>

#include "elements/node_walk.hpp"
#include "elements/substitute.hpp"

namespace heddle::detail {
namespace {

/// Counts the references that statements hold, to compare them with all that there are.
class Holdings {
 public:
  void add(const Statement& statement) {
    if (const auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
      add(*assignment->value);
      add(assignment->target, assignment->target->is_whole_grid());
    } else if (const auto* kernel = std::get_if<ItemKernel>(&statement.action)) {
      add(kernel->body);
    } else if (const auto* exchange = std::get_if<Exchange>(&statement.action)) {
      add(exchange->a, false);
      add(exchange->b, false);
    }
    if (statement.substitute)
      statement.substitute->for_each_tree([this](const NodeRef& tree) { add(*tree); });
  }

  std::vector<const Grid*> private_grids() {
    for (const auto& [view, unseen] : views_) {
      if (unseen != 0) grids_.at(view->grid.get()).starts_afresh = false;
    }
    std::vector<const Grid*> found;
    for (const auto& [grid, holding] : grids_) {
      if (holding.starts_afresh && holding.unseen == 0) found.push_back(grid);
    }
    return found;
  }

 private:
  struct Holding {
    long unseen = 0;  // references, as `use_count` gives them
    bool starts_afresh = false;
  };

  void add(const GridRef& grid, bool overwrites) {
    --grids_.try_emplace(grid.get(), Holding{grid.use_count(), overwrites}).first->second.unseen;
  }

  void add(const ViewRef& view, bool overwrites) {
    const auto [entry, is_new] = views_.try_emplace(view.get(), view.use_count());
    --entry->second;
    if (is_new) add(view->grid, overwrites);
  }

  void add(const Actions& actions) {
    for (const Action& action : actions) {
      if (action.node) add(*action.node);
      add(action.body);
      add(action.otherwise);
    }
  }

  void add(const Node& root) {
    walk_.add(root, [&](const Node& node) {
      if (node.view() != nullptr) add(*node.view(), false);
    });
  }

  NodeWalk walk_;
  std::unordered_map<const View*, long> views_;
  std::unordered_map<const Grid*, Holding> grids_;
};

}  // namespace

std::vector<const Grid*> private_grids(std::span<const Statement> statements) {
  Holdings holdings;
  for (const Statement& statement : statements) holdings.add(statement);
  return holdings.private_grids();
}

}  // namespace heddle::detail
