#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

TEST(TrialSteps, FailNoCheckAndHideNoEarlierFailure) {
  Array<int> a(device(), 64), zeros(device(), 64);
  Program divide([&] { a = a / zeros; });
  divide.report();
  divide.tune(0);
  EXPECT_NO_THROW(device().wait());
  divide.run();
  divide.report();
  EXPECT_TRUE(throws_with([&] { device().wait(); }, "division by zero"));
}

}  // namespace
}  // namespace heddle::test
