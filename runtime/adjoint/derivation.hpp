// All that is derived from some Programs which run one after the other.
#pragma once

#include <deque>
#include <set>

#include "runtime/adjoint/sequence.hpp"

namespace heddle::detail::autodiff {

class Derivation {
 public:
  /// Throws if something on a way from the inputs to the results has no derivative.
  Derivation(std::span<const ProgramRef> programs, std::span<const ViewRef> inputs,
             std::span<const ViewRef> results, Direction direction);

  /// Whether no rule has changed since, and no field has been replaced.
  bool is_current() const;
  Sequence& sequence(std::size_t program) { return sequences_[program]; }
  const OwnFields& fields() const { return fields_; }

  /// Sets each derivative to 0.
  void clear() const;
  /// The cells that hold the derivative of an input or a result; or null, if that is 0.
  ViewRef derivative_at(const View& view) const;
  void prepare(std::size_t program, Where where);

  /// Of its own fields and second buffers, with one tape for each segment.
  std::int64_t working_bytes();
  std::string source();

 private:
  void find_members(std::span<const ViewRef> inputs, std::span<const ViewRef> results);
  void share_wraps();
  void find_appends(const ProgramState& step, std::span<const ViewRef> inputs);
  MemberFlags flags_for(std::span<const ViewRef> views);

  std::vector<std::pair<ProgramRef, StepGraphRef>> programs_;
  std::vector<std::pair<ViewRef, const Grid*>> ends_;
  std::deque<Sequence> sequences_;
  std::vector<Segment*> segments_;
  Members members_;
  OwnFields fields_;
};

}  // namespace heddle::detail::autodiff
