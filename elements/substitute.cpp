#include "elements/substitute.hpp"

#include "elements/recorder.hpp"

namespace heddle::detail {
namespace {

void visit_trees(auto& substitute, const auto& visit) {
  for (auto* trees : {&substitute.sources, &substitute.coefficients}) {
    for (auto& tree : *trees) {
      if (tree) visit(tree);
    }
  }
  if (substitute.kept_cells) visit(substitute.kept_cells);
}

}  // namespace

void Substitute::for_each_tree(Callback<void(const NodeRef&)> visit) const {
  visit_trees(*this, visit);
}

void record_with(Substitute substitute, Callback<void()> body) {
  const std::size_t first = recorded_statements().size();
  body();
  substitute.length = recorded_statements().size() - first;
  if (substitute.length > 0)
    recorded_statement(first).substitute =
        std::make_shared<const Substitute>(std::move(substitute));
}

void change_substitute(Statement& statement, Callback<void(NodeRef&)> change) {
  if (!statement.substitute) return;
  Substitute copy = *statement.substitute;
  visit_trees(copy, change);
  statement.substitute = std::make_shared<const Substitute>(std::move(copy));
}

}  // namespace heddle::detail
