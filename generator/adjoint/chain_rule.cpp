#include "generator/adjoint/chain_rule.hpp"

#include <algorithm>

namespace heddle::detail::autodiff {

bool ChainRule::is_literal_term(TermId term) const {
  const Term& own = formula_[term];
  const auto is_constant = [&](TermId each) { return formula_[each].op == Op::constant; };
  return is_constant(term) || ((own.op == Op::negate || own.op == Op::divide) &&
                               std::ranges::all_of(own.operands, is_constant));
}

TermId ChainRule::product_of(const Share& share) {
  return share.factor == no_term ? share.value
                                 : formula_.apply(Op::multiply, share.factor, share.value);
}

Share ChainRule::without_guard(const Share& share) {
  if (share.is_live == no_term) return share;
  const TermId product = product_of(share), zero = formula_.constant(formula_[product].type, {});
  return {formula_.select(share.is_live, product, zero), no_term, share.is_negative};
}

TermId ChainRule::term_of(const Share& share) {
  const TermId product = product_of(without_guard(share));
  return share.is_negative ? formula_.add({Op::negate, formula_[product].type, {product}})
                           : product;
}

Share ChainRule::times(Share share, const Partial& partial, Type type) {
  share.is_negative = share.is_negative != partial.is_negative;
  // The terms of a stencil then have the select in common.
  if (partial.factor == no_term ? partial.condition != no_term : is_literal_term(partial.factor))
    share = without_guard(share);
  if (partial.factor != no_term) {
    share.value = product_of(share);
    share.factor = partial.factor;
    if (share.is_live == no_term && !is_literal_term(partial.factor)) {
      const TermId zero = formula_.constant(formula_[share.value].type, {});
      share.is_live = formula_.apply(Op::not_equal, share.value, zero);
    }
  }
  if (partial.condition != no_term) {
    share.is_live = share.is_live == no_term
                        ? partial.condition
                        : formula_.apply(Op::bit_and, share.is_live, partial.condition);
    // A later product must also look at the value.
    share = without_guard(share);
  }
  if (formula_[share.value].type == type) return share;
  share.value = formula_.add({Op::convert, type, {product_of(share)}});
  share.factor = no_term;
  return share;
}

Share ChainRule::plus(const Share& total, const Share& share) {
  const bool subtracts = total.is_negative != share.is_negative;
  const TermId first = product_of(total);
  const Type type = formula_[first].type;
  TermId value = no_term;
  if (share.factor != no_term && has_fma_) {
    const TermId factor =
        subtracts ? formula_.add({Op::negate, type, {share.factor}}) : share.factor;
    value = formula_.add({Op::fma, type, {factor, share.value, first}});
  } else {
    value = formula_.apply(subtracts ? Op::subtract : Op::add, first, product_of(share));
  }
  return {value, no_term, total.is_negative, total.is_live};
}

Share ChainRule::sum(std::span<const Share> shares) {
  std::vector<Share> by_guard;
  for (const Share& share : shares) {
    const auto like = std::ranges::find(by_guard, share.is_live, &Share::is_live);
    if (like == by_guard.end()) {
      by_guard.push_back(share);
    } else {
      *like = plus(*like, share);
    }
  }
  Share total = by_guard.front();
  for (const Share& share : std::span(by_guard).subspan(1))
    total = plus(without_guard(total), without_guard(share));
  return total;
}

}  // namespace heddle::detail::autodiff
