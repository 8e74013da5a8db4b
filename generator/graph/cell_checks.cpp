#include "generator/graph/cell_checks.hpp"

namespace heddle::detail {

std::vector<CellCheck> CellChecks::of(const FieldAssignment& assignment, Where where,
                                      Formula& formula, Callback<TermId(const Node&)> term_of) {
  if (!context_.guards() || assignment.shape().cells() == 0) return {};
  const Node& value = *assignment.value;
  const int rank = assignment.shape().rank;
  const auto place = [&] {
    return (assignment.reduction ? "a reduction over " + describe(*value.shaped)
                                 : describe(*assignment.target)) +
           (rank > 0 ? ", at" : "");
  };
  std::vector<CellCheck> checks;
  const auto add = [&](TermId fails, std::string what) {
    checks.push_back({fails, {std::move(what), rank, where}});
  };
  if (const Node* fails = divisions_.spoil(value))
    add(term_of(*fails), "an integer division by zero for " + place());
  if (const Node* fails = overflows_.spoil(value))
    add(term_of(*fails),
        message_of(Requirement::total_fits, value.type) + (rank > 0 ? ", for " + place() : ""));
  const bool only_copies = under_shifts(value).op == Op::read;
  if (context_.options.check_nan && is_floating(value.type) && !only_copies)
    add(formula.add({Op::isnan, Type::boolean, {term_of(value)}}), "a NaN is stored in " + place());
  return checks;
}

}  // namespace heddle::detail
