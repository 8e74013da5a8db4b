// Particles as records of bytes, for the host and for other ranks.
#pragma once

#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

/// A record has a number of each array.
struct RecordForm {
  explicit RecordForm(const ParticleSet& set);

  /// Each of these records, in the order of their ids.
  std::vector<const char*> by_id(std::string_view records) const;

  std::vector<std::int64_t> offsets;
  std::int64_t bytes = 0;
};

// In a kernel, between the i-th particle and the k-th of an array of records.
void store_record(const ParticleSet& set, const Value& i, const ViewRef& records, const Value& k);
void load_record(const ParticleSet& set, const Value& i, const ViewRef& records, const Value& k);

// These act at once, on this rank's arrays.

/// It waits.
std::string download(ParticleSet& set, Where where);
/// They become the first particles, and must fit.
void upload(ParticleSet& set, std::string_view records, Where where);
/// For a call of the user's that talks to the host: runs `work` on each rank's own arrays, and
/// throws any check that has failed.
void with_own_arrays(ParticleSet& set, const char* what, Callback<void()> work, Where where);

}  // namespace heddle::detail::particles
