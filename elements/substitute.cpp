#include "elements/substitute.hpp"

#include "elements/moved_reads.hpp"
#include "elements/outer_reads.hpp"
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

std::vector<Statement> record_and_copy(Callback<void()> body) {
  const std::uint64_t first = recorded_statements().size();
  body();
  const auto recorded = recorded_statements().subspan(first);
  std::vector<Statement> adopted(recorded.begin(), recorded.end()), copies;
  adopt_outer_reads(adopted, current_origin());
  ReadMover mover([&](Node& read) { read.bits = std::max(read.bits, first) - first; });
  for (const Statement& statement : adopted) copies.push_back(mover.copy_of(statement));
  return copies;
}

void change_substitute(Statement& statement, Callback<void(NodeRef&)> change) {
  if (!statement.substitute) return;
  Substitute copy = *statement.substitute;
  visit_trees(copy, change);
  statement.substitute = std::make_shared<const Substitute>(std::move(copy));
}

}  // namespace heddle::detail
