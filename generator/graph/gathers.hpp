// Turns a read by subscript into terms.
//
//   table[material]    ->    load(table.1[any], min(max(material.2[x], 0), 7))
//   u.at(x + 1, 5)     ->    u.1[x+1, 5], if that is inside u for every x
#pragma once

#include "elements/node.hpp"
#include "generator/graph/formula.hpp"

namespace heddle::detail {

/// Null unless the term is a load from a table.
inline const Scratch* table_of(const Term& term) {
  return term.op == Op::load ? std::bit_cast<const Scratch*>(term.bits) : nullptr;
}

/// No compiler takes every NaN and infinity as a constant, so a table with one holds integers.
Type held_type(const Scratch& scratch);

/// `entry` is in range.
TermId table_entry(Formula& formula, const Scratch& table, TermId entry);

/// The nearest of the coordinates from 0 to `extent - 1`.
TermId clamped_to(Formula& formula, TermId coordinate, std::int64_t extent);

/// Whether a subscript lies outside `bounds`.
TermId is_stray(Formula& formula, std::span<const TermId> subscripts, const Shape& bounds);

struct SubscriptedValue {
  TermId value = no_term;
  bool may_stray = true;
};
/// For each cell of `cells`. No subscript makes it leave the memory.
SubscriptedValue subscripted_value(Formula& formula, const Node& read, Version version,
                                   std::span<const TermId> subscripts, const Shape& cells);

}  // namespace heddle::detail
