#include "runtime/particles/replay.hpp"

#include "elements/recorder.hpp"
#include "runtime/program/program_state.hpp"

namespace heddle::detail::particles {

void Replay::run(const Device& device, Callback<void()> statements) const {
  if (!state_of(device).ranks || is_recording_program()) return statements();
  if (!program_) program_ = std::make_shared<ProgramState>(statements, Options{}, "particles");
  program_->run(1);
}

}  // namespace heddle::detail::particles
