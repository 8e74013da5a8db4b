#include <heddle/solvers/derivatives.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/adjoint/differentials.hpp"
#include "runtime/adjoint/reversal.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle {
namespace detail {
namespace {

using autodiff::ProgramRef;

ProgramRef state_for_derivative(const Program& step, const char* what, Where where) {
  require_not_recording(what, where);
  const ProgramRef& state = Inside::handle(step);
  if (!state) fail(where, "this Program has been moved from");
  if (const auto& device = state->plans()->device();
      device && device->target().architecture == Architecture::fpga) {
    fail(where, "an FPGA does not take {}", what);
  }
  return state;
}

template <class State>
State& live_derivative(const std::shared_ptr<State>& state, const char* what, Where where = {}) {
  require_not_recording(what, where);
  if (!state) fail(where, "this Adjoint or Tangent has been moved from");
  return *state;
}

void check_steps(std::int64_t steps, Where where) {
  if (steps < 0) fail(where, "run() takes 0 or more steps, not {}", steps);
}

}  // namespace

class AdjointState {
 public:
  AdjointState(ProgramRef step, Callback<NodeRef()> loss, const std::vector<Differential>& pairs,
               std::int64_t memory_bytes, Where where)
      : programs{std::move(step), recorded(loss, where)},
        inputs(pairs, programs, "input", where),
        budget(memory_bytes) {
    if (budget < 0) fail(where, "a budget has 0 or more bytes, not {}", budget);
    for (const ProgramRef& program : programs) {
      for (const auto& entry : program->plans()->inventory().grids)
        check_same_device(*entry.grid, *total->grid, where);
    }
    check_constants(where);
    inputs.check_writable(programs);
    reversal();
  }

  autodiff::Reversal& reversal() {
    if (reversal_ && reversal_->derivation.is_current()) return *reversal_;
    return reversal_.emplace(programs[0], programs[1], inputs.values, total);
  }

  std::mutex mutex;
  ViewRef total;
  std::array<ProgramRef, 2> programs;
  autodiff::Differentials inputs;
  std::int64_t budget;

 private:
  /// The way back needs them as they were.
  void check_constants(Where where) const {
    const StepGraphRef step = programs[0]->plans()->graph_with_calls();
    for (const auto& entry : programs[1]->plans()->graph_with_calls()->inventory().grids) {
      const int place = step->inventory().place_of(*entry.grid);
      if (entry.written && place >= 0 && !step->inventory().grids[place].written)
        fail(where, "the loss changes {}, which is a constant of the step", describe(*entry.grid));
    }
  }

  ProgramRef recorded(Callback<NodeRef()> loss, Where where) {
    const auto body = [&] {
      const NodeRef value = loss();
      if (value->shaped != nullptr)
        fail(where,
             "a loss is one value, but this has one for each cell of {}: reduce it, as with sum()",
             describe(*value->shaped));
      total = make_scalar(device_of(value, where), value->type);
      assign(total, value, where);
    };
    auto program = std::make_shared<ProgramState>(body, Options{}, "loss");
    if (const auto& line = program->watch.uses().step_index)
      fail(*line, "a loss has no steps, so it cannot use step_index(), every or a probe");
    program->tie();
    return program;
  }

  std::optional<autodiff::Reversal> reversal_;
};

UntypedAdjoint::UntypedAdjoint(const Program& step, Callback<NodeRef()> loss,
                               const std::vector<Differential>& inputs,
                               const AdjointOptions& options, Where where)
    : state_(std::make_shared<AdjointState>(state_for_derivative(step, "an Adjoint", where), loss,
                                            inputs, options.memory_bytes, where)) {}

ViewRef UntypedAdjoint::run(std::int64_t steps, Where where) const {
  AdjointState& state = live_derivative(state_, "an Adjoint's run()", where);
  check_steps(steps, where);
  const std::scoped_lock lock(state.mutex);
  autodiff::Reversal& reversal = state.reversal();
  reversal.run(steps, state.budget, where);
  state.inputs.take_from(reversal.derivation, where);
  ViewRef loss = make_scalar(device_of(state.total), state.total->placement.type);
  assign(loss, make_read(state.total), where);
  return loss;
}

std::string UntypedAdjoint::report() const {
  AdjointState& state = live_derivative(state_, "report()");
  const std::scoped_lock lock(state.mutex);
  return state.reversal().report();
}

std::string UntypedAdjoint::source() const {
  AdjointState& state = live_derivative(state_, "source()");
  const std::scoped_lock lock(state.mutex);
  return state.reversal().derivation.source();
}

class TangentState {
 public:
  TangentState(ProgramRef program, const std::vector<Differential>& from,
               const std::vector<Differential>& to, Where where)
      : step(std::move(program)),
        inputs(from, {&step, 1}, "input", where),
        results(to, {&step, 1}, "result", where) {
    results.check_writable({&step, 1});
    derivation();
  }

  autodiff::Derivation& derivation() {
    if (derivation_ && derivation_->is_current()) return *derivation_;
    return derivation_.emplace(std::span(&step, 1), inputs.values, results.values,
                               autodiff::Direction::forwards);
  }

  std::mutex mutex;
  ProgramRef step;
  autodiff::Differentials inputs, results;

 private:
  std::optional<autodiff::Derivation> derivation_;
};

}  // namespace detail

Tangent::Tangent(const Program& step, const std::vector<Differential>& inputs,
                 const std::vector<Differential>& results, detail::Where where)
    : state_(std::make_shared<detail::TangentState>(
          detail::state_for_derivative(step, "a Tangent", where), inputs, results, where)) {}

void Tangent::run(std::int64_t steps, detail::Where where) const {
  detail::TangentState& state = detail::live_derivative(state_, "a Tangent's run()", where);
  detail::check_steps(steps, where);
  const std::scoped_lock lock(state.mutex);
  auto& derivation = state.derivation();
  const auto run_both = [&](const detail::autodiff::Segment& segment, std::int64_t step) {
    segment.run(step, false, where);
    segment.run_derivative(step, 1, where);
  };
  derivation.clear();
  state.inputs.give_to(derivation, where);
  derivation.prepare(0, where);
  state.step->watch.run(steps, where, [&] {
    for (std::int64_t k = 0; k < steps; ++k) derivation.sequence(0).take_step(run_both);
  });
  state.results.take_from(derivation, where);
}

std::string Tangent::source() const {
  detail::TangentState& state = detail::live_derivative(state_, "source()");
  const std::scoped_lock lock(state.mutex);
  return state.derivation().source();
}

}  // namespace heddle
