// A step graph as text, for people. `u.3[x+1 wrap]` is version 3, as the field u holds it, one cell
// further along x; beyond the face, that coordinate wraps round.
#pragma once

#include <functional>

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// Writes terms as expressions. One that is used twice, or is long, gets a line and a name.
class FormulaText {
 public:
  using AccessText = std::function<std::string(const Access&)>;

  /// Adds those lines to `out`.
  FormulaText(const Formula& formula, std::span<const TermId> roots, const AccessText& access_text,
              std::string& out);
  const std::string& operator[](TermId root) const { return texts_.at(root); }

 private:
  std::unordered_map<TermId, std::string> texts_;
};

/// Such as `[x-1 mirror, y]`.
std::string cells_text(const Access& access, int rank);
/// Such as `u.3`, or with its cells.
std::string version_text(const StepGraph& graph, const Grid& grid, Version version);
std::string access_text(const StepGraph& graph, const Access& access);
std::string_view name_of(ReductionKind kind);

std::string to_text(const StepGraph& graph, const GraphNode& node);
std::string to_text(const StepGraph& graph);

}  // namespace heddle::detail
