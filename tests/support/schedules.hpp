// A fixture for tests that must pass however a program is scheduled.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <ostream>

#include "runtime/device/introspection.hpp"
#include "support/checks.hpp"
#include "support/full.hpp"

namespace heddle::test {

struct ScheduleChoice {
  const char* name;
  Options options;
  /// A GPU's schedules on a CPU, or the reverse.
  bool other_architecture = false;
  bool only_in_full_run = false;

  friend void PrintTo(const ScheduleChoice& choice, std::ostream* out) { *out << choice.name; }
};

inline constexpr std::array schedule_choices{
    ScheduleChoice{"default", {}},
    ScheduleChoice{"other_architecture", {}, true},
    ScheduleChoice{"width_1", {.vector_width = 1}},
    ScheduleChoice{"width_2", {.vector_width = 2}, false, true},
    ScheduleChoice{"width_4_unaligned", {.vector_width = 4, .unaligned = true}},
    ScheduleChoice{"width_8", {.vector_width = 8}, false, true},
    ScheduleChoice{"width_16", {.vector_width = 16}, false, true}};

class EverySchedule : public ::testing::TestWithParam<ScheduleChoice> {
 protected:
  void SetUp() override {
    if (GetParam().only_in_full_run) {
      SKIP_UNLESS_FULL();
    }
    if (GetParam().other_architecture) {
      SKIP_IF_LOOPS_ARE_CUT();
    }
  }

  static const Device& device() {
    if (!GetParam().other_architecture) return test::device();
    static const Device other = detail::reopen(test::device(), [](detail::Target& target) {
      using enum detail::Architecture;
      target.architecture = target.architecture == cpu ? gpu : cpu;
    });
    return other;
  }
  static const Options& options() { return GetParam().options; }
  static void run(const std::function<void(Checks&)>& body) {
    Checks::run(body, options(), device());
  }
};

}  // namespace heddle::test

#define INSTANTIATE_FOR_EVERY_SCHEDULE(fixture)                                              \
  INSTANTIATE_TEST_SUITE_P(, fixture, ::testing::ValuesIn(::heddle::test::schedule_choices), \
                           ::testing::PrintToStringParamName())
