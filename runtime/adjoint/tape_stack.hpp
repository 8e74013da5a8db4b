// What the steps so far have stored, for the way back.
#pragma once

#include "runtime/adjoint/sequence.hpp"
#include "runtime/adjoint/tape_ring.hpp"

namespace heddle::detail::autodiff {

class TapeStack {
 public:
  TapeStack(ProgramState& program, const Sequence& sequence, const OwnFields& fields)
      : program_(program), sequence_(sequence), fields_(fields) {}

  double bytes_for(std::int64_t steps) const;
  /// Keeps the memory for so many steps and no more, and forgets those that it holds.
  void reserve(std::int64_t steps);

  /// That it would take to run in time tiles; 0 if it would not.
  double ring_bytes() const;
  void use_ring(bool is_wanted);
  const std::optional<TapeRing>& ring() const { return ring_; }

  void run_forwards(std::int64_t steps, bool are_repeated, Where where);
  /// Through all that it holds.
  void run_backwards(Where where);

 private:
  struct Entry {
    const Segment* segment = nullptr;
    std::int64_t last_step = 0;
    std::int64_t steps = 1;  // several, if there is no tape
  };
  struct Tapes {
    std::vector<Tape> all;
    std::size_t used = 0;
  };

  /// With the first that are not in use.
  void swap_ring(const Tapes& tapes) const;

  ProgramState& program_;
  const Sequence& sequence_;
  const OwnFields& fields_;
  std::vector<Entry> entries_;
  std::map<const Segment*, Tapes> tapes_;
  std::optional<TapeRing> ring_;
};

}  // namespace heddle::detail::autodiff
