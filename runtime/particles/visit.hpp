// One particle in a kernel that is being recorded.
#pragma once

#include "runtime/particles/particle_set.hpp"

namespace heddle::detail {

class ParticleVisit {
  using Value = algorithms::Value;
  using Values = algorithms::Values;

 public:
  enum class Role : std::uint8_t { stored, added, neighbour };

  /// `values` has one for each of the set's arrays.
  ParticleVisit(ParticleSet& of, Role as, Value at, Values values);

  /// Its position, for work on what lies around it. `what` is such as "gather".
  Values anchor(const char* what, Where where);
  /// After the body: which members it has assigned. Throws if it has broken a rule.
  std::vector<bool> review(Where where) const;
  /// The member's variable, or its starting value if the body has none.
  Value get(std::size_t member) const;
  Values position() const;

  ParticleSet& set;
  Role role;
  Value index;
  Values start;
  std::vector<ScratchRef> variables;
  std::optional<algorithms::Variable> is_removed;
  bool may_be_removed = false;
  std::vector<ParticlesRef> visited_sets;

 private:
  std::vector<std::pair<NodeRef, Where>> anchors_;
};

}  // namespace heddle::detail
