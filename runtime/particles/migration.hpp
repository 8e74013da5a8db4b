// Particles between ranks. They travel as records from device to device, and the host waits once,
// for how many there are. Every rank calls each function together, from `ParticleSet::locally`.
#pragma once

#include "runtime/distributed/joint_work.hpp"
#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

class Courier {
 public:
  /// It belongs in `ParticleSet::allocate`.
  Courier(const ParticleSet& set, Where where);

  /// Takes out those that leave, and gives the emigrants to their owners.
  void migrate(Where where) const;
  /// Puts copies of the other ranks' particles near this one's box behind its own. Returns how many
  /// that makes.
  std::int64_t fetch_ghosts(Where where) const;

 private:
  /// A kernel over the list of those that leave. `body` gets one's place, and a rank that takes it.
  void for_each_copy(bool are_ghosts, Callback<void(const Value&, const Value&)> body,
                     Where where) const;
  void count_copies(bool are_ghosts, Where where) const;
  ViewRef room_for(std::span<const std::int64_t> counts) const;
  Consignment pack(bool are_ghosts, Where where) const;
  /// Stores those that come and fit behind the rank's `own`, and returns how many it has then.
  std::int64_t trade(const Consignment& out, std::int64_t own, bool are_ghosts, Where where) const;
  void tell_of_surplus(std::int64_t wanted, bool are_ghosts, Where where) const;

  const ParticleSet& set_;
  Coordinates reach_{};  // of the radius, in cells
  std::vector<int> peers_;
  std::int64_t neighbours_ = 0;  // the first peers: their boxes touch this one, or are within reach
  ViewRef boxes_;                // a row for each peer
  // By rank. The counts are 0 between statements.
  ViewRef counts_, ends_;
};

}  // namespace heddle::detail::particles
