#include "runtime/adjoint/tape_ring.hpp"

#include <algorithm>

#include "elements/recorder.hpp"

namespace heddle::detail::autodiff {
namespace {

/// Each step moves its own tape, so a deeper tile saves little more.
constexpr int max_chosen_ring = 4;

/// No bit may depend on which steps share a pass.
int tile_depth_of(ProgramState& program) {
  const std::shared_ptr<ProgramPlans> plans = program.plans();
  if (!plans->device() || plans->device()->ranks || reduces_in_order(*plans->graph())) return 1;
  const std::optional<TileShape> tile = plans->choices().tile;
  if (!tile) return 1;
  return plans->options().tile_depth > 0 ? tile->depth : std::min(tile->depth, max_chosen_ring);
}

}  // namespace

int TapeRing::depth_for(const Segment& segment) {
  if (!segment.has_tape()) return 1;
  const auto [less, more] =
      std::minmax({tile_depth_of(*segment.taping()), tile_depth_of(*segment.derivative())});
  return less > 1 ? less : more;
}

double TapeRing::bytes_for(const Segment& segment) {
  std::int64_t most = 0;
  for (const ProgramRef& program : {segment.taping(), segment.derivative()}) {
    std::int64_t written = 0;
    for (const auto& entry : program->plans()->inventory().grids)
      written += entry.written ? entry.grid->bytes() : 0;
    most = std::max(most, written);
  }
  return static_cast<double>(most + 2 * (depth_for(segment) - 1L) * segment.tape_bytes());
}

TapeRing::TapeRing(const Segment& segment, const OwnFields& fields) : tapes_{segment.tape()} {
  for (const int steps = depth_for(segment); depth() < steps;)
    tapes_.push_back(segment.new_tape(fields));
  forwards = turning(segment.taping(), Direction::forwards);
  backwards = turning(segment.derivative(), Direction::backwards);
}

ProgramRef TapeRing::turning(const ProgramRef& step, Direction direction) const {
  if (tile_depth_of(*step) == 1) return nullptr;
  const auto record = [&] {
    for (int k = depth() - 1; direction == Direction::backwards && k > 0; --k)
      swap_tapes(tapes_[k - 1], tapes_[k]);
    append_statement({Call{step, 1}, step->statements.front().where});
    for (int k = 1; direction == Direction::forwards && k < depth(); ++k)
      swap_tapes(tapes_[k - 1], tapes_[k]);
  };
  ProgramRef program = derived_program(record, step->options(), step->name());
  const std::vector<Executable*> passes = program->plans()->route(depth()).executables();
  return passes.size() == 1 && passes[0]->plan().depth == depth() ? program : nullptr;
}

}  // namespace heddle::detail::autodiff
