// The device that tests run on, and visible skips for what it cannot do.
#pragma once

#include <gtest/gtest.h>

#include <heddle/runtime/device.hpp>
#include <string>

namespace heddle::test {

/// One for the whole process, so that tests share built kernels. HEDDLE_DEVICE chooses it.
inline const Device& device() {
  static const Device best = Device::best();
  return best;
}

/// The same, unless that is a CUDA device.
inline Device opencl_device() {
  return device().info().dialect == Dialect::opencl ? device() : Device::find("opencl");
}

inline bool on_oclgrind() { return device().name().find("Oclgrind") != std::string::npos; }
inline bool on_llvmpipe() { return device().name().starts_with("llvmpipe"); }

}  // namespace heddle::test

#define SKIP_ON_LLVMPIPE(fault) \
  if (::heddle::test::on_llvmpipe()) GTEST_SKIP() << "llvmpipe " fault

/// For a test with a CPU's or an FPGA's schedules, which Heddle itself never takes on llvmpipe.
#define SKIP_IF_LOOPS_ARE_CUT() SKIP_ON_LLVMPIPE("ends loops after 65,535 rounds")

#define SKIP_ON_OCLGRIND() \
  if (::heddle::test::on_oclgrind()) GTEST_SKIP() << "too large for Oclgrind's simulator"

#define SKIP_WITHOUT_DOUBLE() \
  if (!::heddle::test::device().info().has_double) GTEST_SKIP() << "the device has no double"
