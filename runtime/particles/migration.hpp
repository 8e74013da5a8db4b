// Particles between ranks. Every rank calls each function together, from `ParticleSet::locally`.
#pragma once

#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

/// Takes out those that leave, and gives the emigrants to their owners.
void migrate(ParticleSet& set, Where where);
/// Puts copies of the other ranks' particles near this one's box behind its own. Returns how many
/// that makes.
std::int64_t fetch_ghosts(ParticleSet& set, Where where);

}  // namespace heddle::detail::particles
