#include "generator/adjoint/model.hpp"

#include <set>

#include "elements/moved_reads.hpp"
#include "elements/recorder.hpp"
#include "generator/adjoint/item_statements.hpp"
#include "generator/adjoint/substitution.hpp"
#include "generator/graph/from_statements.hpp"
#include "generator/transform/compute_again.hpp"

namespace heddle::detail::autodiff {
namespace {

/// It only says which grids are used.
Statement stand_in_for(const Statement& statement) {
  RoutineCall call;
  for (const auto& entry : inventory_of_program({&statement, 1}).grids)
    (entry.written ? call.writes : call.reads).push_back(whole_view(entry.grid, Type::u8));
  return {std::move(call), statement.where};
}

ModelPart expanded(const Statement& statement) {
  if (const auto* kernel = std::get_if<ItemKernel>(&statement.action))
    return item_statements(*kernel, statement.where);
  if (std::holds_alternative<Call>(statement.action))
    return {.obstacle = "a loop of unknown length"};
  if (std::holds_alternative<RoutineCall>(statement.action))
    return {.obstacle = "a call of another library, or work on particles"};
  return {{statement}, {Role{}}};
}

std::vector<Role> record_model_of(const Statement& original) {
  ModelPart part = expanded(original);
  if (!part.obstacle.empty())
    part = {{stand_in_for(original)}, {{.kind = Role::Kind::opaque, .obstacle = part.obstacle}}};
  for (Statement& statement : part.statements) append_statement(std::move(statement));
  return part.roles;
}

/// Functions of one cell that are needed on the two sides of a face, and so beyond a wall too.
/// Their derivatives there would have to be folded back in a stage of their own.
Producers values_beside_faces(const StepGraph& graph) {
  Producers found;
  for (const GraphNode& node : graph.nodes()) {
    if (node.copies == 0) continue;
    bool is_of_one_cell = true, passes_a_wall = false;
    std::map<const Grid*, Placement> places;
    for (const TermId id : node.reads) {
      const Access& read = graph.edge(id);
      is_of_one_cell =
          is_of_one_cell && (!graph.is_scratch(*read.grid) || found.contains(read.version)) &&
          places.try_emplace(read.grid, read.placement).first->second.axes == read.placement.axes;
      passes_a_wall = passes_a_wall || found.contains(read.version) ||
                      std::ranges::any_of(read.folds, [](auto sides) {
                        return std::ranges::max(sides) > Fold::wrap;
                      });
    }
    std::set<Coordinates> offsets;
    for (const int time : graph.users_of(*node.target().grid)) {
      for (const TermId id : graph[time].reads) {
        if (graph.edge(id).grid == node.target().grid) offsets.insert(graph.edge(id).origins());
      }
    }
    if (is_of_one_cell && passes_a_wall && offsets.size() <= 2)
      found[node.target().version] = &node;
  }
  return found;
}

}  // namespace

std::vector<Role> record_model(std::span<const Statement> originals) {
  std::vector<Role> roles;
  std::vector<std::size_t> starts;
  ReadMover mover([&](Node& read) { read.bits = starts[read.bits]; });
  while (starts.size() < originals.size()) {
    const std::size_t place = starts.size();
    starts.resize(after_whole(originals, place), recorded_statements().size());
    const auto own = originals.subspan(place, starts.size() - place);
    const Statement copy = mover.copy_of(own.front());
    for (const Role& role : copy.substitute ? record_substitute(copy, own) : record_model_of(copy))
      roles.emplace_back(role).statement = static_cast<int>(starts.size()) - 1;
  }
  return roles;
}

Model::Model(std::span<const Statement> originals, const Options& options, const Target& target)
    : has_fma(options.fma && target.has_fma) {
  statements = record_program([&] { roles = record_model(originals); });
  for (const Statement& statement : statements) {
    for_each_node(statement, [&](const Node& node) {
      if (node.scratch() != nullptr) tables[node.scratch()] = std::get<ScratchRef>(node.payload);
    });
  }
  graph = graph_of_program(statements, inventory_of_program(statements),
                           {.fma = options.fma, .unchecked = true}, target, Sharing::on,
                           [](int /*statement*/) { return CalledBody(); });
  graph = std::make_shared<const StepGraph>(
      with_values_computed_again(*graph, values_beside_faces(*graph)));
}

}  // namespace heddle::detail::autodiff
