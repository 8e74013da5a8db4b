// Statements with a body of the user's.
#pragma once

#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

/// Arrays with these values for each particle. They hold until the next statement on the set.
std::vector<ViewRef> stored_values(ParticleSet& set, std::span<const Type> types,
                                   ParticleValues values, Where where);

/// For particles that have come from outside: checks each, and sends it to its owner.
void admit_all(ParticleSet& set, Where where);

}  // namespace heddle::detail::particles
