#pragma once

#include <heddle/solvers/derivatives.hpp>

#include "runtime/adjoint/derivation.hpp"

namespace heddle::detail::autodiff {

/// The user's pairs, number by number. They follow their fields through moves, as a Program does.
class Differentials {
 public:
  /// Throws unless each is a pair of one shape, whose first the Programs use. `what` is such as
  /// "input".
  Differentials(const std::vector<Differential>& pairs, std::span<const ProgramRef> programs,
                const char* what, Where where);

  /// Throws if the Programs, or another pair, use a field that `take_from` would write.
  void check_writable(std::span<const ProgramRef> programs) const;
  void take_from(const Derivation& derivation, Where where) const;
  void give_to(const Derivation& derivation, Where where) const;

  std::vector<ViewRef> values;

 private:
  std::vector<ViewRef> derivatives_;
  std::vector<Where> lines_;
  ProgramRef holder_;
};

}  // namespace heddle::detail::autodiff
