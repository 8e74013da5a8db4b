#pragma once

#include <unordered_map>
#include <unordered_set>

#include "elements/formula.hpp"

namespace acl::detail {

/// What a list of statements uses.
class Survey {
 public:
  void add(const Element& statement);

  /// The formula that the text of a parsed or text element spells.
  const Formula& expansion(const Formula& formula);
  bool has(Kind kind) const { return kinds_.contains(kind); }
  bool is_written(const Formula& memory) const { return written_.contains(&memory); }
  /// Arrays and variables, in the order of their first use.
  const std::vector<const Formula*>& memories() const { return memories_; }

 private:
  const Element& parsed(const Formula& formula);
  void note(const Formula& formula);

  std::unordered_set<const Formula*> seen_;
  std::unordered_set<const Formula*> written_;
  std::unordered_set<Kind> kinds_;
  std::unordered_map<const Formula*, Element> expansions_;
  std::vector<const Formula*> memories_;
};

}  // namespace acl::detail
