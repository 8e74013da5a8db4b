// Goes through the part of a formula that some terms need, in a time that grows with that part.
#pragma once

#include "generator/graph/formula.hpp"

namespace heddle::detail {

class TermWalk {
 public:
  /// In order, the terms that the roots need and that no call has given since the last restart.
  std::vector<TermId> new_terms(const Formula& formula, std::span<const TermId> roots);
  /// The same, but a later call gives them again.
  std::vector<TermId> terms_left(const Formula& formula, std::span<const TermId> roots);
  /// As if a call had given the term, though not its operands.
  void mark(const Formula& formula, TermId term);
  bool has_seen(TermId term) const {
    return term < std::ssize(seen_in_) && seen_in_[term] == round_;
  }
  void restart() { ++round_; }

 private:
  std::vector<int> seen_in_;
  int round_ = 1;
};

class TermCopier {
 public:
  /// `add` gets each new term with its operands copied, and returns the copy.
  void copy(const Formula& from, std::span<const TermId> roots,
            Callback<TermId(TermId, const Term&)> add);
  TermId operator[](TermId original) const { return copies_[original]; }
  void restart() { walk_.restart(); }

 private:
  TermWalk walk_;
  std::vector<TermId> copies_;
};

}  // namespace heddle::detail
