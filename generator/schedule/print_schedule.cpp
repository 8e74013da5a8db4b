#include "generator/schedule/print_schedule.hpp"

#include <fmt/core.h>

#include "generator/graph/print_graph.hpp"
#include "generator/print/names.hpp"

namespace heddle::detail {
namespace {

std::string stage_text(const StepGraph& graph, const Stage& stage) {
  const auto text_of = [&](const Access& access) { return access_text(graph, access); };
  std::string out =
      stage.shape.rank > 0 ? fmt::format("stage over {}\n", describe(stage.shape)) : "stage\n";
  for (const Access& read : stage.ring_reads)
    out += fmt::format("  first refreshes the rings for {}\n", text_of(read));
  const FormulaText terms(stage.formula, stage.roots(), text_of, out);
  for (const Store& store : stage.stores)
    out += fmt::format("  {} = {}\n", text_of(store.target), terms[store.bits]);
  for (const auto& [kind, value, targets] : stage.reductions) {
    for (const Access& target : targets)
      out += fmt::format("  {} = the {} of {}\n", text_of(target), name_of(kind), terms[value]);
  }
  for (const CellCheck& each : stage.checks)
    out += fmt::format("  fails if {}\n", terms[each.fails]);
  for (const auto& [grid, before, after, mode] : stage.outputs) {
    if (mode == Output::Mode::separate)
      out += fmt::format("  {} goes to a second buffer\n", version_text(graph, *grid, after));
    if (mode == Output::Mode::after_copy)
      out += fmt::format("  {} is copied away first\n", version_text(graph, *grid, before));
  }
  return out;
}

std::string name_in(const Grid& grid, int place) {
  return grid.name.empty() ? fmt::format("f{}", place) : identifier_for(grid.name);
}

}  // namespace

std::string to_text(const StepSchedule& schedule) {
  const StepGraph& graph = schedule.graph;
  std::string out;
  auto stage = schedule.stages.begin();
  for (int time = 0; time < graph.size(); ++time) {
    if (schedule.runs_other_nodes && !graph[time].is_over_cells())
      out += to_text(graph, graph[time]);
    for (; stage != schedule.stages.end() && stage->first_node == time; ++stage)
      out += stage_text(graph, *stage);
  }
  return out;
}

std::string to_text(const Cascade& cascade) {
  const int rank = cascade.domain.rank;
  const auto text_of = [&](const Access& read) {
    if (read.grid != nullptr)
      return name_in(*read.grid, read.version) + cells_text(read, read.grid->shape.rank);
    return fmt::format("a{}{}", read.version - cascade.first_value_version, cells_text(read, rank));
  };
  std::string out = fmt::format("{} steps over {}\n", cascade.steps, describe(cascade.domain));
  for (const Cascade::Level& level : cascade.levels) {
    out += fmt::format("level with a halo of {} before and {} after\n",
                       describe(std::span(level.halo_before).first(rank)),
                       describe(std::span(level.halo_after).first(rank)));
    const FormulaText terms(cascade.formula, cascade.roots_of(level), text_of, out);
    for (const int value : level.values)
      out += fmt::format("  a{} = {}\n", value, terms[cascade.values[value].bits]);
    for (const CellCheck& each : level.checks)
      out += fmt::format("  fails if {}\n", terms[each.fails]);
  }
  for (const auto& [place, target, value, bits] : cascade.results) {
    const std::string result = value >= 0
                                   ? fmt::format("a{}", value)
                                   : FormulaText(cascade.formula, {&bits, 1}, text_of, out)[bits];
    out += fmt::format("leaves {} in {}\n", result, name_in(*target.grid, place));
  }
  return out;
}

}  // namespace heddle::detail
