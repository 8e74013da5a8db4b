// A set as ordinary fields, which a file can take. Every rank calls each function together.
#pragma once

#include <heddle/solvers/particles.hpp>

namespace heddle::detail::particles {

struct PlainCopy {
  /// An array for each number of a particle. Each rank's particles are in the order of their ids.
  std::vector<ViewRef> members;
  ViewRef ids;
  // Scalars.
  ViewRef count;
  ViewRef next_id;
};

/// It waits.
PlainCopy copy_out(ParticleSet& set, Where where);

/// With its Scalars alone, for the caller to fill.
PlainCopy empty_copy(const ParticleSet& set);
/// Adds arrays as long as its count says. Throws if the set could not take them.
void make_room(PlainCopy& copy, const ParticleSet& set, Where where);
/// Replaces the set's particles. Returns a view that every statement on the set uses.
ViewRef copy_in(ParticleSet& set, const PlainCopy& copy, Where where);

}  // namespace heddle::detail::particles
