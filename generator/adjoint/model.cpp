#include "generator/adjoint/model.hpp"

#include "elements/moved_reads.hpp"
#include "elements/recorder.hpp"
#include "generator/adjoint/item_statements.hpp"
#include "generator/graph/from_statements.hpp"

namespace heddle::detail::autodiff {
namespace {

/// It only says which grids are used.
Statement stand_in_for(const Statement& statement) {
  RoutineCall call;
  for (const auto& entry : inventory_of_program({&statement, 1}).grids)
    (entry.written ? call.writes : call.reads).push_back(whole_view(entry.grid, Type::u8));
  return {std::move(call), statement.where};
}

ItemStatements expanded(const Statement& statement) {
  if (const auto* kernel = std::get_if<ItemKernel>(&statement.action))
    return item_statements(*kernel, statement.where);
  if (std::holds_alternative<Call>(statement.action))
    return {.obstacle = "a loop of unknown length"};
  if (std::holds_alternative<RoutineCall>(statement.action))
    return {.obstacle = "a call of another library"};
  return {{statement}, {Role{}}};
}

}  // namespace

Model::Model(std::span<const Statement> originals, const Options& options, const Target& target)
    : has_fma(options.fma && target.has_fma) {
  std::vector<std::size_t> starts;
  ReadMover mover([&](Node& read) { read.bits = starts[read.bits]; });
  statements = record_program([&] {
    for (const Statement& original : originals) {
      starts.push_back(roles.size());
      ItemStatements parts = expanded(mover.copy_of(original));
      if (!parts.obstacle.empty()) {
        parts.statements = {stand_in_for(original)};
        parts.roles = {{.kind = Role::Kind::opaque, .obstacle = parts.obstacle}};
      }
      for (Statement& statement : parts.statements) append_statement(std::move(statement));
      for (const Role& role : parts.roles)
        roles.emplace_back(role).statement = static_cast<int>(starts.size()) - 1;
    }
  });
  for (const Statement& statement : statements) {
    for_each_node(statement, [&](const Node& node) {
      if (node.scratch() != nullptr) tables[node.scratch()] = std::get<ScratchRef>(node.payload);
    });
  }
  graph = graph_of_program(statements, inventory_of_program(statements),
                           {.fma = options.fma, .unchecked = true}, target, Sharing::on,
                           [](int /*statement*/) { return CalledBody(); });
}

}  // namespace heddle::detail::autodiff
