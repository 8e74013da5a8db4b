#pragma once

#include <array>
#include <cstddef>
#include <string>

#include "baseline.hpp"
#include "timing.hpp"

namespace bench {

// How to launch a hand-written kernel whose first arguments are (to, from).
struct StepKernel {
  std::string name;
  std::string flags;
  cl::NDRange global;
  cl::NDRange local;
  int steps_per_pass = 1;
};

// Steps a state in time with such a kernel, back and forth between two buffers.
class Stepper {
 public:
  Stepper(Baseline& baseline, const StepKernel& kernel, const cl::Buffer& state,
          const cl::Buffer& spare, const auto&... arguments)
      : baseline_(baseline),
        launch_(kernel),
        buffers_{state, spare},
        kernels_{baseline.kernel(kernel.flags, kernel.name, spare, state, arguments...),
                 baseline.kernel(kernel.flags, kernel.name, state, spare, arguments...)} {}

  const cl::Buffer& state() const { return buffers_[current_]; }

  // One repeat is one step, so a batch must be a whole number of passes.
  Contender contender() {
    return [this](int steps) {
      for (int pass = 0; pass < steps / launch_.steps_per_pass; ++pass) {
        baseline_.launch(kernels_[current_], launch_.global, launch_.local);
        current_ = 1 - current_;
      }
      baseline_.wait();
    };
  }

 private:
  Baseline& baseline_;
  StepKernel launch_;
  std::array<cl::Buffer, 2> buffers_;
  std::array<cl::Kernel, 2> kernels_;
  std::size_t current_ = 0;
};

}  // namespace bench
