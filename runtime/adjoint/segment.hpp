// Statements with no call or control between them. They run as two Programs: the statements
// themselves, which also store a tape, and their derivative, which reads it.
#pragma once

#include "generator/adjoint/activity.hpp"
#include "generator/adjoint/tape_choice.hpp"
#include "runtime/adjoint/derived_program.hpp"
#include "runtime/adjoint/own_fields.hpp"

namespace heddle::detail::autodiff {

enum class Direction : std::uint8_t { forwards, backwards };

/// What one run of a segment has stored.
using Tape = std::vector<ViewRef>;
void swap_tapes(const Tape& a, const Tape& b);

class Trees;

class Segment {
 public:
  Segment(std::vector<Statement> statements, ProgramState& owner, bool is_all_of_owner);
  Segment(const Segment&) = delete;
  Segment& operator=(const Segment&) = delete;

  std::span<const Statement> statements() const { return statements_; }
  const Model& model() const { return model_; }
  /// Once the members have learnt from all models.
  void read_model(Members& members) { graph_.emplace(model_, members); }
  const ValueGraph& graph() const { return graph_.value(); }
  ValueGraph& graph() { return graph_.value(); }
  void build(Direction direction, const Activity& activity, const MemberFlags& written,
             OwnFields& fields);

  Tape new_tape(const OwnFields& fields) const;
  /// What the last run has stored, and the next derivative reads.
  const Tape& tape() const { return tape_; }
  bool has_tape() const { return !tape_.empty(); }
  std::int64_t tape_bytes() const;
  std::vector<std::string> describe_tape() const;

  /// A step that is repeated prints nothing.
  void run(std::int64_t step, bool is_repeated, Where where) const;
  /// Before the first derivative of a run.
  void prepare(Where where) const;
  /// Of so many steps, from that one on in its direction.
  void run_derivative(std::int64_t step, std::int64_t steps, Where where) const;

  /// Whether another schedule could round it in another way.
  bool sums_in_order() const;
  bool prints() const { return silent_ != taping_; }
  std::vector<ProgramRef> programs() const;
  const ProgramRef& taping() const { return taping_; }
  const ProgramRef& derivative() const { return derivative_; }
  /// So that its next step is the derivative of that one.
  void aim_derivative_at(std::int64_t step) const;

 private:
  /// Of what the step has after so many statements.
  void record_stores(int time, Trees& trees) const;
  ProgramRef taping_program(const OwnFields& fields, bool may_print) const;

  std::vector<Statement> statements_;
  Options options_;
  std::string name_;
  std::vector<const Grid*> unseen_;
  Model model_;
  std::optional<ValueGraph> graph_;
  Direction direction_ = Direction::backwards;
  std::vector<ValueId> stored_;
  std::vector<PlacedTerm> stored_terms_;
  Tape tape_;
  ProgramRef taping_, silent_, derivative_;
  std::vector<ProgramRef> preparations_;
};

}  // namespace heddle::detail::autodiff
