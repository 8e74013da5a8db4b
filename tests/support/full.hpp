// Long tests run only with HEDDLE_FULL=1.
#pragma once

#include <gtest/gtest.h>

#include "runtime/device/environment.hpp"

namespace heddle::test {

inline bool is_full_run() { return detail::environment("HEDDLE_FULL") == "1"; }

}  // namespace heddle::test

#define SKIP_UNLESS_FULL() \
  if (!::heddle::test::is_full_run()) GTEST_SKIP() << "set HEDDLE_FULL=1"
