// What the branches around a place say about the indices there.
#pragma once

#include "generator/ir/builder.hpp"

namespace heddle::detail {

class KnownRanges {
 public:
  explicit KnownRanges(Builder& builder) : builder_(builder) {}

  /// From now on the condition has this value, in the lanes that are active.
  void learn(Value condition, bool holds, int depth = 8);
  std::size_t size() const { return bounds_.size(); }
  /// Forgets all but the first `size` things.
  void keep(std::size_t size) { bounds_.resize(size); }

  /// Whether `index` lies from 0 to below `extent`, with no test of what is known.
  Value is_below(Value index, std::int64_t extent);

 private:
  Facts facts_of(Value value);

  Builder& builder_;
  std::vector<std::pair<Value, Facts>> bounds_;
};

}  // namespace heddle::detail
