// A Program's step as the host goes through it: segments, and the calls and controls between them.
#pragma once

#include "runtime/adjoint/segment.hpp"

namespace heddle::detail::autodiff {

class Sequence {
 public:
  explicit Sequence(ProgramState& program);

  /// Visits each segment that the Program's next step comes to, with its `step_index()`. The visit
  /// must run it. The step is then counted.
  using Visit = Callback<void(const Segment&, std::int64_t)>;
  void take_step(Visit visit) const;

  void for_each_segment(Callback<void(Segment&)> visit);
  /// With the most runs that so many steps give it.
  void count_runs(double steps, Callback<void(const Segment&, double)> visit) const {
    count_runs(steps, true, visit);
  }
  /// If there is nothing else.
  const Segment* only_segment() const;

 private:
  /// A segment, or a call with its body.
  struct Piece {
    std::unique_ptr<Segment> segment;
    const Call* call = nullptr;
    std::unique_ptr<Sequence> body = {};
  };

  void go_through(std::int64_t step, Visit visit) const;
  void count_runs(double runs, bool are_steps, Callback<void(const Segment&, double)> visit) const;

  ProgramState& program_;
  std::vector<Statement> statements_;
  std::vector<Piece> pieces_;
};

}  // namespace heddle::detail::autodiff
