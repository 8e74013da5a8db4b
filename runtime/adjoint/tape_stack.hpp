// What the steps so far have stored, for the way back.
#pragma once

#include "runtime/adjoint/sequence.hpp"

namespace heddle::detail::autodiff {

class TapeStack {
 public:
  TapeStack(ProgramState& program, const Sequence& sequence, const OwnFields& fields)
      : program_(program), sequence_(sequence), fields_(fields) {}

  double bytes_for(std::int64_t steps) const;
  /// Keeps the memory for so many steps and no more, and forgets those that it holds.
  void reserve(std::int64_t steps);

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

  ProgramState& program_;
  const Sequence& sequence_;
  const OwnFields& fields_;
  std::vector<Entry> entries_;
  std::map<const Segment*, Tapes> tapes_;
};

}  // namespace heddle::detail::autodiff
