// The derivative of each operation by each of its operands. Both directions use these.
#pragma once

#include "generator/graph/formula.hpp"

namespace heddle::detail::autodiff {

/// `factor`, perhaps negated, where the condition holds; and 0 elsewhere. Either may be absent.
struct Partial {
  TermId factor = no_term;
  bool is_negative = false;
  TermId condition = no_term;
};

/// Whether a change of that operand, however small, may change the term's bits.
bool passes_changes(const Formula& formula, const Term& term, std::size_t operand);
/// Whether it makes a floating value of an integer's bits, through which no derivative is followed.
bool hides_changes(const Formula& formula, const Term& term);

/// For an operand that passes changes to a floating term.
Partial partial_of(Formula& formula, TermId term, std::size_t operand);

}  // namespace heddle::detail::autodiff
