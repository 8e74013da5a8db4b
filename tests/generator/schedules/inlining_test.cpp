// A Program that is inlined, and also reached in another way, still has one count of steps.
#include <gtest/gtest.h>

#include <heddle/heddle.hpp>

#include "support/device.hpp"

namespace heddle::test {
namespace {

class InlinedCount : public ::testing::Test {
 protected:
  void expect_one_count(const Program& middle) {
    const Program outer([&] {
      middle.run();
      inner.run();
    });
    outer.run(2);
    EXPECT_EQ(digits.get(), 123);
    EXPECT_EQ(inner.steps_run(), 4);
  }

  Scalar<std::int64_t> digits{device()};
  Program inner{[&] { digits = 10 * digits + step_index(); }};
};

TEST_F(InlinedCount, SurvivesANewName) {
  const Program middle([&] { inner.run(); });
  inner.set_name("inner");
  expect_one_count(middle);
}

TEST_F(InlinedCount, IsSharedWithACheckedCaller) {
  expect_one_count(Program([&] { inner.run(); }, {.checked = true}));
}

}  // namespace
}  // namespace heddle::test
