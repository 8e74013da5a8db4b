// The checks of whole-field statements.
#pragma once

#include "elements/statement.hpp"
#include "generator/context.hpp"
#include "generator/graph/faults.hpp"
#include "generator/graph/step_graph.hpp"

namespace heddle::detail {

/// It must last as long as whatever `term_of` remembers of the nodes that it is given.
class CellChecks {
 public:
  explicit CellChecks(const Context& context) : context_(context) {}

  /// `term_of` adds a tree to the formula.
  std::vector<CellCheck> of(const FieldAssignment& assignment, Where where, Formula& formula,
                            Callback<TermId(const Node&)> term_of);

 private:
  const Context& context_;
  Faults divisions_{zero_divisor};
  Faults overflows_{unmet_requirement};
};

}  // namespace heddle::detail
