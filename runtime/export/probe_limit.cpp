#include "runtime/export/probe_limit.hpp"

#include <algorithm>

#include "elements/fail.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle::detail {
namespace {

using Probe = StepUses::Probe;

/// How many samples a probe stores in a stretch of work: before anything reads its series, at most
/// in a row, and after the last read.
struct Samples {
  bool is_read = false;
  double first = 0, most = 0, last = 0;

  Samples then(const Samples& next) const {
    return {is_read || next.is_read, is_read ? first : first + next.first,
            std::max({most, next.most, last + next.first}),
            next.is_read ? next.last : last + next.last};
  }
  Samples times(std::int64_t count) const {
    if (is_read && count > 0) return count == 1 ? *this : then(*this);
    const double all = most * static_cast<double>(count);
    return {false, all, all, all};
  }
};

const std::vector<Probe>& probes_of(Recording& program) {
  return static_cast<ProgramState&>(program).watch.uses().probes;
}

Samples samples_in_step(Recording& program, const Probe& probe) {
  const std::vector<Probe>& probes = probes_of(program);
  Samples samples;
  for (std::size_t k = 0; k < program.statements.size(); ++k) {
    const Statement& statement = program.statements[k];
    if (const auto found = std::ranges::find(probes, k, &Probe::statement); found != probes.end()) {
      if (&*found == &probe) samples = samples.then({false, 1, 1, 1});
    } else if (const auto* call = std::get_if<Call>(&statement.action)) {
      samples = samples.then(samples_in_step(*call->program, probe).times(call->steps));
    } else if (inventory_of_program({&statement, 1}).place_of(*probe.series->grid) >= 0) {
      samples = samples.then({.is_read = true});
    }
  }
  return samples;
}

void tighten(ProbeLimit& limit, Recording& whole, Recording& part) {
  for (const Probe& probe : probes_of(part)) {
    const View& series = *probe.series;
    const std::int64_t slots = series.shape[series.shape.rank - 1];
    const auto room = static_cast<double>(slots);
    const Samples step = samples_in_step(whole, probe);
    if (step.most == 0 || (step.is_read && step.times(2).most <= room)) continue;
    const std::string cause =
        fmt::format("{} would overwrite a sample that nothing has read: {} has room for {} samples",
                    located("the probe", probe.where), describe(series), slots);
    if (step.most > room) fail("within one step, {}; make it longer", cause);
    const auto steps = step.is_read ? 1 : static_cast<std::int64_t>(room / step.most);
    if (steps >= limit.steps) continue;
    limit = {steps, fmt::format("no step was run, since {}; read it between calls of at most {} "
                                "steps, or make it longer",
                                cause, steps)};
  }
  for (const Statement& statement : part.statements) {
    if (const auto* call = std::get_if<Call>(&statement.action))
      tighten(limit, whole, *call->program);
  }
}

}  // namespace

ProbeLimit probe_limit_of(Recording& program) {
  ProbeLimit limit;
  tighten(limit, program, program);
  return limit;
}

}  // namespace heddle::detail
