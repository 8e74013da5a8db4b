// Joint work is called at each step, and recording its kernels takes longer than a GPU runs them.
#pragma once

#include <heddle/runtime/view_ref.hpp>

namespace heddle::detail {

class ProgramState;

namespace particles {

/// Statements on a rank's own arrays that are the same at each call, numbers and all.
class Replay {
 public:
  void run(const Device& device, Callback<void()> statements) const;

 private:
  mutable std::shared_ptr<ProgramState> program_;
};

}  // namespace particles
}  // namespace heddle::detail
