#include "runtime/adjoint/segment.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "elements/moved_reads.hpp"
#include "elements/recorder.hpp"
#include "runtime/adjoint/derivative_body.hpp"
#include "runtime/adjoint/linearised.hpp"

namespace heddle::detail::autodiff {
namespace {

bool is_print(const Action& action) {
  return action.kind == Action::Kind::evaluate && action.node->op == Op::print;
}

void drop_prints(Actions& actions) {
  std::erase_if(actions, is_print);
  for (Action& action : actions) {
    drop_prints(action.body);
    drop_prints(action.otherwise);
  }
}

bool has_print(const Statement& statement) {
  bool has = false;
  if (const auto* kernel = std::get_if<ItemKernel>(&statement.action))
    for_each_action(kernel->body, [&](const Action& action) { has = has || is_print(action); });
  return has;
}

}  // namespace

Segment::Segment(std::vector<Statement> statements, ProgramState& owner, bool is_all_of_owner)
    : statements_(std::move(statements)),
      options_(owner.options()),
      name_(owner.name()),
      model_(statements_, options_, owner.plans()->device()->target()) {
  for (const auto& entry : owner.plans()->inventory().grids) {
    if (entry.is_private && is_all_of_owner) unseen_.push_back(entry.grid.get());
  }
}

void Segment::build(Direction direction, const Activity& activity, const MemberFlags& written,
                    OwnFields& fields) {
  ValueGraph& graph = graph_.value();
  direction_ = direction;
  const bool is_backward = direction == Direction::backwards;
  const Linearised linear(graph, activity, is_backward);
  // A term on its own might be taken for a fault, in a branch that the step throws away.
  const Options checks = Inside::handle(fields.device)->with_checks(options_);
  const TapeChoice choice(graph, linear.wanted, written, !checks.checked && !checks.check_nan);
  stored_ = choice.stored;
  stored_terms_ = choice.stored_terms;
  tape_ = new_tape(fields);
  taping_ = taping_program(fields, true);
  silent_ = std::ranges::any_of(statements_, has_print) ? taping_program(fields, false) : taping_;
  const auto record = [&] {
    preparations_.clear();
    DerivativeBody body(graph, choice, tape_, fields, is_backward, preparations_);
    is_backward ? record_backward(body, activity, linear.groups)
                : record_forward(body, activity, linear.terms);
  };
  // The terms have each fma in its place, and compute much that is thrown away.
  Options options = options_;
  options.fma = options.checked = options.check_nan = false;
  options.unchecked = true;
  derivative_ = derived_program(record, options, name_ + (is_backward ? "_adjoint" : "_tangent"));
}

void Segment::record_stores(int time, Trees& trees) const {
  const Where where = statements_[std::max(time - 1, 0)].where;
  for (ValueId value = 0; !stored_terms_.empty() && value < std::ssize(graph().values); ++value) {
    if (graph().values[value].held_after == time)
      trees.place(value, view_of(graph().member_of(value)));
  }
  auto field = tape_.begin();
  for (const ValueId value : stored_) {
    if (graph().values[value].held_after == time)
      assign(*field, make_read(view_of(graph().member_of(value))), where);
    ++field;
  }
  for (const auto& [term, operation] : stored_terms_) {
    if (operation->statement == time)
      assign(*field, trees.of(term, frame_of(*operation)), operation->where);
    ++field;
  }
}

ProgramRef Segment::taping_program(const OwnFields& fields, bool may_print) const {
  const auto record = [&] {
    Trees trees(graph(), fields, false);
    std::vector<std::size_t> places;
    ReadMover mover([&](Node& read) { read.bits = places[read.bits]; });
    for (int time = 0; time <= std::ssize(statements_); ++time) {
      record_stores(time, trees);
      if (time == std::ssize(statements_)) break;
      places.push_back(recorded_statements().size());
      Statement copy = mover.copy_of(statements_[time]);
      if (auto* kernel = std::get_if<ItemKernel>(&copy.action); kernel != nullptr && !may_print)
        drop_prints(kernel->body);
      append_statement(std::move(copy));
    }
  };
  return derived_program(record, options_, name_, unseen_);
}

Tape Segment::new_tape(const OwnFields& fields) const {
  Tape tape;
  for (const ValueId value : stored_)
    tape.push_back(fields.make_for_values(graph().values[value].member, "tape"));
  for (const auto& [term, operation] : stored_terms_)
    tape.push_back(
        fields.make(graph().formula[term].type, operation->shape, operation->wraps, "tape"));
  return tape;
}

bool Segment::sums_in_order() const { return reduces_in_order(*taping_->plans()->graph()); }

void swap_tapes(const Tape& a, const Tape& b) {
  for (std::size_t k = 0; k < a.size(); ++k) swap_contents(a[k], b[k], {});
}

std::int64_t Segment::tape_bytes() const {
  std::int64_t bytes = 0;
  for (const ViewRef& field : tape_) bytes += field->grid->bytes();
  return bytes;
}

std::vector<std::string> Segment::describe_tape() const {
  std::vector<std::string> parts;
  for (const ValueId value : stored_) parts.push_back(describe(*graph().member_of(value).grid));
  for (const PlacedTerm& each : stored_terms_)
    parts.push_back(located("a part of a formula", each.operation->where));
  return parts;
}

void Segment::run(std::int64_t step, bool is_repeated, Where where) const {
  ProgramState& program = *(is_repeated ? silent_ : taping_);
  program.set_steps_run(step);
  program.run(1, where);
}

void Segment::prepare(Where where) const {
  for (const ProgramRef& program : preparations_) program->run(1, where);
}

void Segment::aim_derivative_at(std::int64_t step) const {
  derivative_->set_steps_run(direction_ == Direction::backwards ? last_step_number - step : step);
}

void Segment::run_derivative(std::int64_t step, std::int64_t steps, Where where) const {
  aim_derivative_at(step);
  derivative_->run(steps, where);
}

std::vector<ProgramRef> Segment::programs() const {
  std::vector<ProgramRef> all{taping_, silent_, derivative_};
  all.insert(all.end(), preparations_.begin(), preparations_.end());
  return all;
}

}  // namespace heddle::detail::autodiff
