#include "elements/outer_reads.hpp"
#include "elements/substitute.hpp"

#include <unordered_map>

namespace heddle::detail {
namespace {

class Adopter {
 public:
  explicit Adopter(std::uint64_t origin) : origin_(origin) {}

  void adopt(Statement& statement) {
    where_ = statement.where;
    change_substitute(statement, [this](NodeRef& tree) { adopt(tree); });
    if (auto* assignment = std::get_if<FieldAssignment>(&statement.action)) {
      adopt(assignment->value);
    } else if (auto* kernel = std::get_if<ItemKernel>(&statement.action)) {
      adopt(kernel->body);
    }
  }

  std::vector<OuterRead> reads;

 private:
  bool is_own(const Node& node) const {
    return node.origin == reads_nothing || node.origin == origin_;
  }

  void adopt(Actions& actions) {
    for (Action& action : actions) {
      if (action.node) adopt(action.node);
      adopt(action.body);
      adopt(action.otherwise);
    }
  }

  void adopt(NodeRef& root) {
    if (is_own(*root)) return;
    originals_.push_back(root);
    visit_operands_first(
        *root, [&](const Node& node) { return is_own(node) || copies_.contains(&node); },
        [&](const Node& node) { copies_.emplace(&node, copy_of(node)); });
    root = copies_.at(root.get());
  }

  NodeRef copy_of(const Node& node) {
    auto copy = std::make_unique<Node>(node);
    copy->origin = origin_;
    for (NodeRef& operand : copy->operands) {
      if (!is_own(*operand)) operand = copies_.at(operand.get());
    }
    if (node.op == Op::read) {
      reads.push_back({*node.view(), node.origin, std::exchange(copy->bits, 0), where_});
    } else if (node.op == Op::step_index) {
      reads.push_back({nullptr, node.origin, 0, where_});
    }
    return NodeRef(copy.release());
  }

  std::uint64_t origin_;
  Where where_;
  std::vector<NodeRef> originals_;  // so that no address among the keys is used again
  std::unordered_map<const Node*, NodeRef> copies_;
};

}  // namespace

void OuterRead::for_each_grid(Callback<void(const Grid&)> visit) const {
  if (!view) return;
  visit(*view->grid);
  view->grid->for_each_boundary_value([&](const View& value) { visit(*value.grid); });
}

std::vector<OuterRead> adopt_outer_reads(std::span<Statement> statements, std::uint64_t origin) {
  Adopter adopter(origin);
  for (Statement& statement : statements) adopter.adopt(statement);
  return std::move(adopter.reads);
}

bool ChangedGrids::since(std::size_t statement, const Grid& grid) {
  const auto [entry, is_new] = inventories_.try_emplace(statement);
  if (is_new) entry->second = inventory_of_program(statements_.subspan(statement));
  const int place = entry->second.place_of(grid);
  return place >= 0 && entry->second.grids[place].written;
}

}  // namespace heddle::detail
