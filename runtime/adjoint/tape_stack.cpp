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

void TapeStack::run_forwards(std::int64_t steps, bool are_repeated, Where where) {
  if (const Segment* only = sequence_.only_segment(); only != nullptr && !only->has_tape()) {
    program_.run(steps, where);
    entries_.push_back({only, program_.steps_run() - 1, steps});
    return;
  }
  for (; steps > 0; --steps) {
    sequence_.take_step([&](const Segment& segment, std::int64_t step) {
      segment.run(step, are_repeated, where);
      entries_.push_back({&segment, step});
      if (!segment.has_tape()) return;
      auto& [all, used] = tapes_.at(&segment);
      segment.swap_tape(all.at(used++));
    });
  }
}

void TapeStack::run_backwards(Where where) {
  for (; !entries_.empty(); entries_.pop_back()) {
    const auto [segment, last_step, steps] = entries_.back();
    if (segment->has_tape()) {
      auto& [all, used] = tapes_.at(segment);
      segment->swap_tape(all[--used]);
    }
    if (steps > 0) segment->run_derivative(last_step, steps, where);
  }
}

}  // namespace heddle::detail::autodiff
