// Particles on the host, as records of bytes.
#pragma once

#include <cstring>

#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

/// A record starts with the particle's cell and its mark, and then has a number of each array.
class RecordForm {
 public:
  struct Head {
    std::array<std::int32_t, 3> cell;
    std::int32_t mark;
  };

  explicit RecordForm(const ParticleSet& set);

  static Head head_of(const char* record) { return number_at<Head>(record); }
  std::int64_t id_of(const char* record) const {
    return number_at<std::int64_t>(record + offsets.back());
  }
  /// Each of these records, in the order of their ids.
  std::vector<const char*> by_id(std::string_view records) const;

  std::vector<std::int64_t> offsets;
  std::int64_t bytes = sizeof(Head);

 private:
  template <class T>
  static T number_at(const char* place) {
    T number;
    std::memcpy(&number, place, sizeof number);
    return number;
  }
};

// These act at once, on this rank's arrays.

/// The records of the first `count` particles: in the arrays, or on the list of those that leave.
std::string download(ParticleSet& set, std::int64_t count, bool are_listed, Where where);
/// Stores them from that place on. They must fit, and their heads play no part.
void upload(ParticleSet& set, std::string_view records, std::int64_t first, Where where);
/// For a call of the user's that talks to the host: runs `work` on each rank's own arrays, and
/// throws any check that has failed.
void with_own_arrays(ParticleSet& set, const char* what, Callback<void()> work, Where where);

}  // namespace heddle::detail::particles
