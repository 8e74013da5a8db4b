#include <algorithm>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/memory/ties.hpp"
#include "runtime/particles/particle_set.hpp"

namespace heddle::detail {
namespace {

/// Each statement on a set uses its counters.
TiedPrograms programs_of(const ParticleSet& set) {
  return ties_of(*set.counters->grid).live_programs();
}

void stop_programs_of(const ParticleSet& set) {
  for (const auto& program : programs_of(set))
    program->failure = "it uses Particles that another set has replaced";
}

void stop_programs_of_both(const ParticleSet& a, const ParticleSet& b) {
  const TiedPrograms others = programs_of(b);
  for (const auto& program : programs_of(a)) {
    if (std::ranges::count(others, program) > 0)
      program->failure = "it uses two sets of Particles, and one was moved into the other's place";
  }
}

}  // namespace

ParticlesRef ParticlesHandle::give_up() noexcept {
  if (set_) former_ = set_;
  return std::move(set_);
}

// NOLINTNEXTLINE(performance-noexcept-move-constructor)
ParticlesHandle& ParticlesHandle::operator=(ParticlesHandle&& other) {
  if (this == &other) return *this;
  if (is_recording_program())
    fail("Particles cannot be moved or swapped in a Program's body, since no step would do that");
  if (set_) stop_programs_of(*set_);
  set_ = other.give_up();
  const ParticlesRef former = std::exchange(former_, {}).lock();
  if (former && set_ && former != set_) {
    former->is_replaced = true;
    stop_programs_of_both(*former, *set_);
  }
  return *this;
}

ParticlesHandle::~ParticlesHandle() {
  if (set_ && set_->is_replaced) stop_programs_of(*set_);
}

const ParticlesRef& ParticlesHandle::live(Where where) const {
  if (!set_) fail(where, "these Particles have been moved from");
  return set_;
}

}  // namespace heddle::detail
