// Visible skips for what needs CUDA.
#pragma once

#include <gtest/gtest.h>

#include "runtime/backends/cuda/compiler.hpp"
#include "support/device.hpp"

namespace heddle::test {

inline bool on_cuda() { return device().info().dialect == Dialect::cuda; }

/// Throws with the log unless NVRTC makes code of the text.
inline std::string compiled_by_nvrtc(const std::string& source) {
  return detail::cu::compile(source, 90);
}

}  // namespace heddle::test

#define SKIP_WITHOUT_NVRTC()                                                           \
  if (const std::string& why = ::heddle::detail::cu::compiler_problem(); !why.empty()) \
  GTEST_SKIP() << why

#define SKIP_UNLESS_ON_CUDA() \
  if (!::heddle::test::on_cuda()) GTEST_SKIP() << "this needs a GPU, and HEDDLE_DEVICE=cuda"
