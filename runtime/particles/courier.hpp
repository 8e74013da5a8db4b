// Particles between ranks. They travel as records from device to device, and the host waits once,
// for how many there are.
#pragma once

#include "runtime/distributed/joint_work.hpp"
#include "runtime/particles/particle_set.hpp"

namespace heddle::detail::particles {

class Courier {
 public:
  enum class Cargo : std::uint8_t {
    /// Those that leave are taken out, and the emigrants among them join their new owners.
    emigrants,
    /// Copies of the other ranks' particles near this one's box are put behind its own.
    ghosts
  };

  /// It belongs in `ParticleSet::allocate`.
  Courier(const ParticleSet& set, Cargo cargo, Where where);

  /// Every rank calls it together, from `ParticleSet::locally`.
  void run(Where where);
  /// How many the last run has stored.
  Value arrivals() const { return Memory(arrivals_).load({}); }

 private:
  struct Bag {
    Consignment records;
    Replay kernels;  // that fill or empty it
  };

  void list_ghosts(Where where) const;
  /// A kernel over the list. `body` gets a particle's place, and a lane to a rank that takes it.
  void for_each_copy(Callback<void(const Value&, const Value&)> body, Where where) const;
  void make_room(Bag& bag, std::vector<std::int64_t> counts, Where where) const;
  /// Returns how many particles the rank keeps.
  std::int64_t pack(Where where);
  /// Returns how many of those that have come fit behind the rank's `own`.
  std::int64_t trade(std::int64_t own, Where where);
  void tell_of_surplus(std::int64_t wanted, Where where) const;
  void unpack(std::int64_t count, Where where) const;

  const ParticleSet& set_;
  bool takes_ghosts_;
  Coordinates reach_{};  // in cells
  std::vector<int> peers_;
  std::int64_t neighbours_ = 0;  // the first peers: their boxes touch this one, or are within reach
  ViewRef boxes_;                // a row for each peer
  // By lane. The counts are 0 between statements.
  ViewRef counts_, ends_;
  ViewRef arrivals_;
  Replay counting_;
  Bag out_, in_;
};

}  // namespace heddle::detail::particles
