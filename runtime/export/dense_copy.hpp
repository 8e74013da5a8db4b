// A Program's fields again, for buffers that its caller allocates. A field whose layout the library
// chose becomes dense, and no kernel reaches beyond a field's last cell.
#pragma once

#include <map>
#include <set>

#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

class DenseCopy {
 public:
  DenseCopy(std::span<const Statement> statements, const StepGraph& graph);

  /// It has no memory.
  const GridRef& copy_of(const Grid& original);
  /// The types that the statements find in the grid's cells, by their first byte.
  std::map<std::int64_t, Type> members_of(const Grid& original) const;

 private:
  void note_swaps(const StepGraph& graph, std::set<const StepGraph*>& seen);
  /// With itself, all the grids that its buffer may go to.
  std::vector<const Grid*> partners_of(const Grid& grid) const;

  std::multimap<const Grid*, const Grid*> swaps_;
  std::map<const Grid*, GridRef> grids_;
  std::map<const Grid*, std::map<std::int64_t, Type>> members_;
};

}  // namespace heddle::detail
