#include "generator/graph/print_graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "generator/graph/term_walk.hpp"
#include "generator/print/c_text.hpp"
#include "generator/print/names.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t longest_expression = 60;
constexpr std::string_view axis_names = "xyzw";

std::string_view symbol_of(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::subtract: return "-";
    case Op::multiply: return "*";
    case Op::divide: return "/";
    case Op::less: return "<";
    case Op::less_equal: return "<=";
    case Op::equal: return "==";
    default: return "";
  }
}

std::string operation_text(const Term& term, const std::vector<std::string>& operands) {
  if (term.op == Op::constant) {
    return term.type == Type::i64 ? std::to_string(static_cast<std::int64_t>(term.bits))
                                  : literal_text(term.type, term.bits);
  }
  if (term.op == Op::number) return fmt::format("number{}", term.bits);
  if (term.op == Op::coordinate) return {axis_names[term.bits]};
  if (term.op == Op::step_index && term.bits > 0) return fmt::format("lead{}", term.bits);
  if (const std::string_view symbol = symbol_of(term.op); !symbol.empty())
    return fmt::format("({} {} {})", operands[0], symbol, operands[1]);
  return fmt::format("{}({})", term.op == Op::convert ? name_of(term.type) : name_of(term.op),
                     fmt::join(operands, ", "));
}

std::string axis_text(const Access& access, int axis) {
  constexpr std::array fold_names{"", " wrap", " clamp", " mirror"};
  if (access.is_gathered()) return "any";
  const auto [source, origin, step] = access.placement.axes[axis];
  if (access.grid != nullptr && source < 0) return std::to_string(origin);
  std::string text = step > 1 ? std::to_string(step) : "";
  text += axis_names[source < 0 ? axis : source];
  if (origin == 0) return text;
  const Fold fold = access.folds[axis][origin < 0 ? 0 : 1];
  return text + fmt::format("{:+}{}", origin, fold_names[static_cast<std::size_t>(fold)]);
}

std::string name_of(const StepGraph& graph, const Grid& grid) {
  if (!grid.name.empty()) return identifier_for(grid.name);
  return fmt::format("{}{}", grid.shape.rank == 0 ? 's' : 'f', graph.place_of(grid));
}

std::string versions_text(const StepGraph& graph, std::span<const Access> accesses) {
  std::vector<std::string> names;
  for (const Access& each : accesses)
    names.push_back(version_text(graph, *each.grid, each.version));
  return names.empty() ? "nothing" : fmt::format("{}", fmt::join(names, ", "));
}

std::string cells_node_text(const StepGraph& graph, const GraphNode& node) {
  const auto text_of = [&](const Access& access) { return access_text(graph, access); };
  const bool reduces = node.kind == GraphNode::Kind::reduce;
  std::string out = text_of(node.target());
  if (node.shape.rank > 0) {
    out +=
        fmt::format(", {}over {}", reduces ? fmt::format("the {} ", name_of(node.reduction)) : "",
                    describe(node.shape));
  }
  out += node.starts_kernel ? ", in a new kernel\n" : "\n";
  const FormulaText terms(graph.formula(), node.roots(), text_of, out);
  out += fmt::format("  = {}\n", terms[node.value]);
  for (const CellCheck& each : node.checks)
    out += fmt::format("  fails if {}\n", terms[each.fails]);
  return out;
}

/// A body that is called again is not listed again.
void add_graph(const StepGraph& graph, const std::string& indent,
               std::set<const StepGraph*>& listed, std::string& out) {
  for (const GraphNode& node : graph.nodes()) {
    const std::string text = to_text(graph, node);
    for (std::size_t at = 0; at < text.size();) {
      const std::size_t end = text.find('\n', at) + 1;
      out += indent + text.substr(at, end - at);
      at = end;
    }
    if (node.body && listed.insert(node.body.get()).second)
      add_graph(*node.body, indent + "  ", listed, out);
  }
  std::vector<Access> carried;
  for (const auto& [grid, written, is_private] : graph.inventory().grids) {
    if (written && !is_private)
      carried.push_back(whole_access(*grid, graph.version_at(*grid, graph.size())));
  }
  out += fmt::format("{}leaves {}\n", indent, versions_text(graph, carried));
}

}  // namespace

FormulaText::FormulaText(const Formula& formula, std::span<const TermId> roots,
                         const AccessText& access_text, std::string& out) {
  const std::vector<TermId> terms = TermWalk().new_terms(formula, roots);
  std::unordered_map<TermId, int> uses;
  for (const TermId root : roots) ++uses[root];
  for (const TermId id : terms) {
    for (const TermId operand : formula[id].operands) ++uses[operand];
  }
  int names = 0;
  for (const TermId id : terms) {
    const Term& term = formula[id];
    std::vector<std::string> operands;
    for (const TermId operand : term.operands) operands.push_back(texts_.at(operand));
    std::string text =
        term.op == Op::read ? access_text(formula.access(id)) : operation_text(term, operands);
    const bool is_long = text.size() > longest_expression && std::ranges::count(roots, id) == 0;
    if (!operands.empty() && (uses[id] > 1 || is_long)) {
      out += fmt::format("  t{} = {}\n", ++names, text);
      text = fmt::format("t{}", names);
    }
    texts_[id] = std::move(text);
  }
}

std::string cells_text(const Access& access, int rank) {
  std::vector<std::string> axes(rank);
  for (int axis = 0; axis < rank; ++axis) axes[axis] = axis_text(access, axis);
  return rank == 0 ? "" : fmt::format("[{}]", fmt::join(axes, ", "));
}

std::string version_text(const StepGraph& graph, const Grid& grid, Version version) {
  return fmt::format("{}.{}", name_of(graph, grid), version);
}

std::string access_text(const StepGraph& graph, const Access& access) {
  return version_text(graph, *access.grid, access.version) +
         cells_text(access, access.grid->shape.rank) +
         (access.has_whole_cells() ? "" : fmt::format("@{}", access.placement.byte_offset));
}

std::string_view name_of(ReductionKind kind) {
  return std::array{"sum", "product", "min", "max"}[static_cast<std::size_t>(kind)];
}

std::string to_text(const StepGraph& graph, const GraphNode& node) {
  if (node.is_over_cells()) return cells_node_text(graph, node);
  const std::string writes = versions_text(graph, node.writes);
  if (node.kind == GraphNode::Kind::swap) return fmt::format("{}, by a swap\n", writes);
  std::vector<Access> reads;
  for (const TermId read : node.reads) reads.push_back(graph.edge(read));
  return fmt::format("{}, by {} on {}\n", writes,
                     node.body   ? fmt::format("{} steps", node.steps)
                     : node.tile ? "tiles"
                                 : "a for_each",
                     versions_text(graph, reads));
}

std::string to_text(const StepGraph& graph) {
  std::string out;
  std::set<const StepGraph*> listed;
  add_graph(graph, "", listed, out);
  return out;
}

}  // namespace heddle::detail
