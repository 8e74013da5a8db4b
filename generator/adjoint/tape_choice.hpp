// What a step stores for its derivative, and what is computed again from that. It is the cut of
// fewest bytes between what the step starts from and what the derivative reads.
//
//   v = k * laplacian(u), by k    ->    the Laplacian, which needs no neighbours on the way back
#pragma once

#include "generator/adjoint/value_graph.hpp"

namespace heddle::detail::autodiff {

/// A term at the cells of an operation.
struct PlacedTerm {
  TermId term = no_term;
  const Operation* operation = nullptr;
};

struct Wanted {
  std::vector<ValueId> values;
  std::vector<PlacedTerm> terms;
};

struct TapeChoice {
  /// No run changes the members that are not `written`, so those need no storing.
  TapeChoice(const ValueGraph& graph, const Wanted& wanted, const MemberFlags& written,
             bool may_store_terms);

  // Each in order.
  std::vector<ValueId> constant, stored, recomputed;
  /// Each can be computed from the step's own fields, just before its operation.
  std::vector<PlacedTerm> stored_terms;
};

}  // namespace heddle::detail::autodiff
