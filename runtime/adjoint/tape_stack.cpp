#include "runtime/adjoint/tape_stack.hpp"

namespace heddle::detail::autodiff {

double TapeStack::bytes_for(std::int64_t steps) const {
  double bytes = 0;
  sequence_.count_runs(static_cast<double>(steps), [&](const Segment& segment, double runs) {
    bytes += runs * static_cast<double>(segment.tape_bytes());
  });
  return bytes;
}

void TapeStack::reserve(std::int64_t steps) {
  entries_.clear();
  sequence_.count_runs(static_cast<double>(steps), [&](const Segment& segment, double runs) {
    if (!segment.has_tape()) return;
    auto& [all, used] = tapes_[&segment];
    used = 0;
    const auto count = static_cast<std::size_t>(runs);
    all.resize(std::min(all.size(), count));
    while (all.size() < count) all.push_back(segment.new_tape(fields_));
  });
}

double TapeStack::ring_bytes() const {
  const Segment* only = sequence_.only_segment();
  return only != nullptr && TapeRing::depth_for(*only) > 1 ? TapeRing::bytes_for(*only) : 0;
}

void TapeStack::use_ring(bool is_wanted) {
  if (!is_wanted) ring_.reset();
  if (is_wanted && !ring_) ring_.emplace(*sequence_.only_segment(), fields_);
}

void TapeStack::swap_ring(const Tapes& tapes) const {
  for (std::size_t place = tapes.used; const Tape& tape : ring_.value().tapes())
    swap_tapes(tape, tapes.all.at(place++));
}

void TapeStack::run_forwards(std::int64_t steps, bool are_repeated, Where where) {
  if (const Segment* only = sequence_.only_segment(); only != nullptr && !only->has_tape()) {
    program_.run(steps, where);
    entries_.push_back({only, program_.steps_run() - 1, steps});
    return;
  }
  for (; ring_ && ring_->forwards && steps >= ring_->depth(); steps -= ring_->depth()) {
    const Segment* only = sequence_.only_segment();
    const std::int64_t first = program_.steps_run();
    only->taping()->set_steps_run(first);
    ring_->forwards->run(ring_->depth(), where);
    program_.set_steps_run(first + ring_->depth());
    swap_ring(tapes_.at(only));
    tapes_.at(only).used += ring_->depth();
    for (int k = 0; k < ring_->depth(); ++k) entries_.push_back({only, first + k});
  }
  for (; steps > 0; --steps) {
    sequence_.take_step([&](const Segment& segment, std::int64_t step) {
      segment.run(step, are_repeated, where);
      entries_.push_back({&segment, step});
      if (!segment.has_tape()) return;
      auto& [all, used] = tapes_.at(&segment);
      swap_tapes(segment.tape(), all.at(used++));
    });
  }
}

void TapeStack::run_backwards(Where where) {
  while (ring_ && ring_->backwards && std::ssize(entries_) >= ring_->depth()) {
    const Entry last = entries_.back();
    tapes_.at(last.segment).used -= ring_->depth();
    swap_ring(tapes_.at(last.segment));
    last.segment->aim_derivative_at(last.last_step);
    ring_->backwards->run(ring_->depth(), where);
    entries_.resize(entries_.size() - ring_->depth());
  }
  for (; !entries_.empty(); entries_.pop_back()) {
    const auto [segment, last_step, steps] = entries_.back();
    if (segment->has_tape()) {
      auto& [all, used] = tapes_.at(segment);
      swap_tapes(segment->tape(), all[--used]);
    }
    if (steps > 0) segment->run_derivative(last_step, steps, where);
  }
}

}  // namespace heddle::detail::autodiff
