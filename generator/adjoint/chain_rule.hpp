// Multiplies and adds derivatives. One that is 0 stays so, whatever it is multiplied by: a branch
// that is thrown away may be NaN. One select at the end of a chain of products sees to that.
#pragma once

#include "generator/adjoint/partials.hpp"

namespace heddle::detail::autodiff {

/// A derivative, or one term of it. Its product and sign wait for a sum that can take them in.
struct Share {
  TermId value = no_term;
  TermId factor = no_term;
  bool is_negative = false;
  TermId is_live = no_term;  // where this does not hold, the share is 0
};

class ChainRule {
 public:
  ChainRule(Formula& formula, bool has_fma) : formula_(formula), has_fma_(has_fma) {}

  /// The result has that type.
  Share times(Share share, const Partial& partial, Type type);
  /// Of one or more.
  Share sum(std::span<const Share> shares);
  TermId term_of(const Share& share);

 private:
  TermId product_of(const Share& share);
  Share plus(const Share& total, const Share& share);
  Share without_guard(const Share& share);
  bool is_literal_term(TermId term) const;

  Formula& formula_;
  bool has_fma_;
};

}  // namespace heddle::detail::autodiff
