#include "runtime/adjoint/segment.hpp"

#include <algorithm>

#include "elements/moved_reads.hpp"
#include "elements/recorder.hpp"
#include "runtime/adjoint/derivative_body.hpp"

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

std::vector<ValueId> wanted_by(const ValueGraph& graph, const Activity& activity,
                               std::span<const TermId> terms,
                               std::span<const BackwardGroup> groups) {
  std::vector<TermId> roots(terms.begin(), terms.end());
  for (const BackwardGroup& group : groups) {
    for (const auto& [read, amount] : group.flows) {
      roots.push_back(amount);
      if (graph.is_gather(read)) roots.push_back(graph.formula[read].operands[1]);
    }
  }
  for (const Operation& operation : graph.operations) {
    if (!activity.is_active(operation) ||
        (operation.adds && !activity.is_term_varied[operation.value]))
      continue;
    roots.insert(roots.end(), operation.subscripts.begin(), operation.subscripts.end());
    roots.push_back(operation.condition);
  }
  std::erase(roots, no_term);
  std::vector<ValueId> wanted = graph.values_read_by(roots);
  for (const Operation& operation : graph.operations) {
    if (activity.is_active(operation))
      std::ranges::copy(operation.coefficients, std::back_inserter(wanted));
  }
  std::erase(wanted, no_value);
  return wanted;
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
  const auto terms = is_backward ? std::vector<TermId>() : forward_terms(graph, activity);
  const auto groups = is_backward ? backward_groups(graph, activity) : std::vector<BackwardGroup>();
  const TapeChoice choice(graph, wanted_by(graph, activity, terms, groups), written);
  stored_ = choice.stored;
  tape_ = new_tape(fields);
  taping_ = taping_program(true);
  silent_ = std::ranges::any_of(statements_, has_print) ? taping_program(false) : taping_;
  const auto record = [&] {
    preparations_.clear();
    DerivativeBody body(graph, choice, tape_, fields, is_backward, preparations_);
    is_backward ? record_backward(body, activity, groups) : record_forward(body, activity, terms);
  };
  // The terms have each fma in its place, and compute much that is thrown away.
  Options options = options_;
  options.fma = options.checked = options.check_nan = false;
  options.unchecked = true;
  derivative_ = derived_program(record, options, name_ + (is_backward ? "_adjoint" : "_tangent"));
}

ProgramRef Segment::taping_program(bool may_print) const {
  const auto record = [&] {
    std::vector<std::size_t> places;
    ReadMover mover([&](Node& read) { read.bits = places[read.bits]; });
    for (int time = 0; time <= std::ssize(statements_); ++time) {
      for (std::size_t k = 0; k < stored_.size(); ++k) {
        if (graph().values[stored_[k]].held_after != time) continue;
        assign(tape_[k], make_read(view_of(graph().member_of(stored_[k]))),
               statements_[std::max(time - 1, 0)].where);
      }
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
  return tape;
}

bool Segment::sums_in_order() const { return reduces_in_order(*taping_->plans()->graph()); }

void Segment::swap_tape(const Tape& other) const {
  for (std::size_t k = 0; k < tape_.size(); ++k) swap_contents(tape_[k], other[k], {});
}

std::int64_t Segment::tape_bytes() const {
  std::int64_t bytes = 0;
  for (const ViewRef& field : tape_) bytes += field->grid->bytes();
  return bytes;
}

std::vector<const Grid*> Segment::taped_grids() const {
  std::vector<const Grid*> grids;
  for (const ValueId value : stored_) grids.push_back(graph().member_of(value).grid.get());
  return grids;
}

void Segment::run(std::int64_t step, bool is_repeated, Where where) const {
  ProgramState& program = *(is_repeated ? silent_ : taping_);
  program.set_steps_run(step);
  program.run(1, where);
}

void Segment::prepare(Where where) const {
  for (const ProgramRef& program : preparations_) program->run(1, where);
}

void Segment::run_derivative(std::int64_t step, std::int64_t steps, Where where) const {
  derivative_->set_steps_run(direction_ == Direction::backwards ? last_step_number - step : step);
  derivative_->run(steps, where);
}

std::vector<ProgramRef> Segment::programs() const {
  std::vector<ProgramRef> all{taping_, silent_, derivative_};
  all.insert(all.end(), preparations_.begin(), preparations_.end());
  return all;
}

}  // namespace heddle::detail::autodiff
