#include "generator/schedule/print_schedule.hpp"

#include <fmt/core.h>

#include <fmt/ranges.h>
#include "generator/graph/print_graph.hpp"
#include "generator/print/names.hpp"
#include "generator/schedule/tiles.hpp"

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

void add_part_text(const StepGraph& graph, const Cascade& cascade, const Cascade::Part& part,
                   std::span<const Cascade::Result> scalars, std::string& out) {
  const auto text_of = [&](const Access& read) {
    if (read.grid != nullptr) return access_text(graph, read);
    if (read.version < 0) return fmt::format("total{}", no_version - 1 - read.version);
    return fmt::format("a{}{}", read.version, cells_text(read, cascade.domain.rank));
  };
  if (part.guard) {
    std::vector<std::string> sides;
    for (const Interval cells : std::span(part.guard->box).first(cascade.domain.rank))
      sides.push_back(fmt::format("{} to {}", cells.begin, cells.end - 1));
    out += fmt::format(" only near {}\n", fmt::join(sides, ", "));
  }
  std::vector<TermId> roots = cascade.roots_of(part);
  for (const Cascade::Result& result : scalars) roots.push_back(result.bits);
  const FormulaText terms(cascade.formula, roots, text_of, out);
  for (const int value : part.values)
    out += fmt::format("  a{} = {}\n", value, terms[cascade.values[value].bits]);
  for (const CellCheck& each : part.checks)
    out += fmt::format("  fails if {}\n", terms[each.fails]);
  for (const int index : part.totals) {
    const auto& [kind, value, counts] = cascade.totals[index];
    out += fmt::format("  total{} = the {} of {} where {}\n", index, name_of(kind), terms[value],
                       terms[counts]);
  }
  for (const auto& [target, elements, bits, counts] : part.emissions) {
    out +=
        fmt::format("  element {} of {} = {} where {}\n", terms[elements],
                    version_text(graph, *target.grid, target.version), terms[bits], terms[counts]);
  }
  for (const Cascade::Result& result : scalars)
    out += fmt::format("leaves {} in {}\n", terms[result.bits], text_of(result.target));
}

}  // namespace

std::string to_text(const StepSchedule& schedule) {
  const StepGraph& graph = schedule.graph;
  std::string out;
  auto stage = schedule.stages.begin();
  for (int time = 0; time < graph.size(); ++time) {
    if (schedule.runs_other_nodes && !graph[time].is_over_cells())
      out += graph[time].tile ? to_text(graph, graph[time].tile->cascade)
                              : to_text(graph, graph[time]);
    for (; stage != schedule.stages.end() && stage->first_node == time; ++stage)
      out += stage_text(graph, *stage);
  }
  return out;
}

std::string to_text(const StepGraph& graph, const Cascade& cascade) {
  const int rank = cascade.domain.rank;
  std::string out = fmt::format("{} steps over {}\n", cascade.steps, describe(cascade.domain));
  for (const Cascade::Level& level : cascade.levels) {
    out += fmt::format("level with a halo of {} before and {} after\n",
                       describe(std::span(level.halo_before).first(rank)),
                       describe(std::span(level.halo_after).first(rank)));
    for (const Cascade::Part& part : level.parts) add_part_text(graph, cascade, part, {}, out);
  }
  std::vector<Cascade::Result> scalars;
  for (const Cascade::Result& result : cascade.results) {
    if (result.value < 0) {
      scalars.push_back(result);
    } else {
      out += fmt::format("leaves a{} in {}\n", result.value, access_text(graph, result.target));
    }
  }
  add_part_text(graph, cascade, cascade.tail, scalars, out);
  return out;
}

}  // namespace heddle::detail
