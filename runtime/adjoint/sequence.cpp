#include "runtime/adjoint/sequence.hpp"

#include <algorithm>
#include <cmath>

#include "elements/moved_reads.hpp"
#include "runtime/adjoint/snapshots.hpp"
#include "runtime/program/control_flow.hpp"

namespace heddle::detail::autodiff {

Sequence::Sequence(ProgramState& program)
    : program_(program), statements_(with_snapshots(program.statements)) {
  for (auto begin = statements_.begin(); begin != statements_.end();) {
    if (ends_segment(*begin)) {
      const Call& call = std::get<Call>((begin++)->action);
      pieces_.push_back(
          {nullptr, &call, std::make_unique<Sequence>(static_cast<ProgramState&>(*call.program))});
      continue;
    }
    const auto start = static_cast<std::uint64_t>(begin - statements_.begin());
    ReadMover mover([&](Node& read) { read.bits = std::max(read.bits, start) - start; });
    std::vector<Statement> own;
    while (begin != statements_.end() && !ends_segment(*begin)) {
      for (const std::size_t end = after_whole(statements_, start + own.size());
           start + own.size() < end;)
        own.push_back(mover.copy_of(*begin++));
    }
    const bool is_all = own.size() == statements_.size();
    pieces_.push_back({std::make_unique<Segment>(std::move(own), program, is_all)});
  }
}

void Sequence::take_step(Visit visit) const {
  const std::int64_t step = program_.steps_run();
  go_through(step, visit);
  program_.set_steps_run(step + 1);
}

void Sequence::go_through(std::int64_t step, Visit visit) const {
  for (const auto& [segment, call, body] : pieces_) {
    if (segment) {
      visit(*segment, step);
    } else if (!call->control) {
      for (std::int64_t k = 0; k < call->steps; ++k) body->take_step(visit);
    } else if (call->is(Control::Kind::every) ? step % call->control->count == 0
                                              : !has_stopped(*call->control)) {
      body->go_through(step, visit);
    }
  }
}

void Sequence::for_each_segment(Callback<void(Segment&)> visit) {
  for (Piece& piece : pieces_)
    piece.segment ? visit(*piece.segment) : piece.body->for_each_segment(visit);
}

void Sequence::count_runs(double runs, bool are_steps,
                          Callback<void(const Segment&, double)> visit) const {
  for (const auto& [segment, call, body] : pieces_) {
    if (segment) {
      visit(*segment, runs);
    } else if (!call->control) {
      // Another call of it may come between two of these.
      body->count_runs(runs * static_cast<double>(call->steps), false, visit);
    } else {
      const bool is_rare = are_steps && call->is(Control::Kind::every);
      body->count_runs(is_rare ? std::ceil(runs / static_cast<double>(call->control->count)) : runs,
                       false, visit);
    }
  }
}

const Segment* Sequence::only_segment() const {
  return pieces_.size() == 1 ? pieces_.front().segment.get() : nullptr;
}

}  // namespace heddle::detail::autodiff
