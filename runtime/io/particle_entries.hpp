// In a checkpoint, Particles stand for four ordinary entries: NAME, NAME.ids, NAME.count and
// NAME.next_id.
#pragma once

#include <heddle/io/named.hpp>

#include "runtime/particles/plain_copy.hpp"

namespace heddle::detail {

/// The list with copies of its Particles in their place.
FieldList with_particles_copied(const FieldList& state, Where where);

/// The fields through which a checkpoint reaches the Particles of a list.
class ParticleEntries {
 public:
  /// `load` fills the Scalars that say how many particles there are.
  ParticleEntries(const FieldList& state, Callback<void(const FieldList&)> load, Where where);

  /// With those in place of the Particles.
  const FieldList& state() const { return state_; }
  /// Once they are filled.
  void restore(std::int64_t step, Where where) const;

 private:
  FieldList state_;
  std::vector<std::pair<ParticlesRef, particles::PlainCopy>> copies_;
};

}  // namespace heddle::detail
