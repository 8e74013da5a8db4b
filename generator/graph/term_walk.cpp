#include "generator/graph/term_walk.hpp"

#include <algorithm>

namespace heddle::detail {

std::vector<TermId> TermWalk::new_terms(const Formula& formula, std::span<const TermId> roots) {
  seen_in_.resize(formula.size());
  // Users come after their operands, so the highest term that is left has no user to come.
  std::vector<TermId> terms, heap;
  const auto reach = [&](TermId term) {
    if (std::exchange(seen_in_[term], round_) == round_) return;
    heap.push_back(term);
    std::ranges::push_heap(heap);
  };
  std::ranges::for_each(roots, reach);
  while (!heap.empty()) {
    std::ranges::pop_heap(heap);
    terms.push_back(heap.back());
    heap.pop_back();
    std::ranges::for_each(formula[terms.back()].operands, reach);
  }
  std::ranges::reverse(terms);
  return terms;
}

std::vector<TermId> TermWalk::terms_left(const Formula& formula, std::span<const TermId> roots) {
  std::vector<TermId> terms = new_terms(formula, roots);
  for (const TermId term : terms) seen_in_[term] = 0;
  return terms;
}

void TermWalk::mark(const Formula& formula, TermId term) {
  seen_in_.resize(formula.size());
  seen_in_[term] = round_;
}

void TermCopier::copy(const Formula& from, std::span<const TermId> roots,
                      Callback<TermId(TermId, const Term&)> add) {
  copies_.resize(from.size());
  for (const TermId id : walk_.new_terms(from, roots)) {
    Term term = from[id];
    for (TermId& operand : term.operands) operand = copies_[operand];
    copies_[id] = add(id, term);
  }
}

}  // namespace heddle::detail
