#pragma once

#include <gtest/gtest.h>

#include <heddle/elements/error.hpp>
#include <initializer_list>
#include <string_view>

namespace heddle::test {

/// Whether `action()` throws a heddle::Error whose message has each of `parts`, as in
/// `EXPECT_TRUE(throws_with([&] { a = b; }, "10", "20"))`.
template <class Action, class... Parts>
::testing::AssertionResult throws_with(const Action& action, const Parts&... parts) {
  try {
    action();
  } catch (const Error& error) {
    const std::string_view message = error.what();
    for (const std::string_view part : std::initializer_list<std::string_view>{parts...}) {
      if (message.find(part) == std::string_view::npos) {
        return ::testing::AssertionFailure() << "no \"" << part << "\" in: " << message;
      }
    }
    return ::testing::AssertionSuccess() << "it threw: " << message;
  }
  return ::testing::AssertionFailure() << "nothing was thrown";
}

}  // namespace heddle::test
