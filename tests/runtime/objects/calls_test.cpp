// A Program's text and checks take in the Programs that it runs.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>
#include <regex>
#include <set>

#include "runtime/program/program_state.hpp"
#include "support/cuda.hpp"
#include "support/errors.hpp"

namespace heddle::test {
namespace {

/// All three have one name, and two of them need the helpers for half.
class Calls : public ::testing::Test {
 protected:
  Array<half> a{device(), 64};
  Array<float> b{device(), 64, Boundary::periodic()};
  // With options of their own, they are not inlined.
  Program innermost{[&] { a = a * 12345; }, {.vector_width = 1}};
  Program inner{[&] {
                  innermost.run();
                  b = a + 23456;
                },
                {.vector_width = 2}};
  Program outer{[&] {
    inner.run(2);
    b = b(1) - 34567;
    innermost.run();
  }};
};

TEST_F(Calls, EachFormOfSourceHasEveryKernelOnceUnderItsOwnName) {
  for (const std::string& text : {outer.source(), outer.source(5), outer.source(Dialect::opencl),
                                  outer.source(Dialect::cuda)}) {
    for (const char* number : {"12345", "23456", "34567"})
      EXPECT_THAT(text, ::testing::HasSubstr(number));
    const std::regex name(R"(program_\d+\()");
    std::multiset<std::string> names(std::sregex_token_iterator(text.begin(), text.end(), name),
                                     {});
    EXPECT_EQ(names, (std::multiset<std::string>{"program_1(", "program_2(", "program_3("}));
  }
  EXPECT_EQ(innermost.source(), detail::Inside::handle(innermost)->plans()->sweeps().source());
}

TEST_F(Calls, TheDeviceBuildsTheJoinedSource) {
  EXPECT_TRUE(detail::state_of(device()).module_for(outer.source(), {}));
}

TEST_F(Calls, NvrtcBuildsTheJoinedSource) {
  SKIP_WITHOUT_NVRTC();
  EXPECT_FALSE(compiled_by_nvrtc(outer.source(Dialect::cuda)).empty());
}

TEST(CheckedCalls, CoverCalleesOnlyWhileTheCallerRunsThem) {
  Array<float> u(device(), 4);
  Scalar<std::int64_t> last(device());
  Program inner([&] {
    u = sqrt(cast<float>(u.index(0)) - 1);
    last = step_index();
  });
  const Program middle([&] { inner.run(); }, {.checked = true});
  const Program outer([&] { middle.run(); }, {.check_nan = true});
  inner.set_name("roots");
  inner.run();
  middle.run();
  EXPECT_EQ(last.get(), 1);
  u = 0;
  outer.run();
  EXPECT_TRUE(throws_with([] { device().wait(); }, "NaN", "step 2", "roots", "calls_test.cpp"));
  inner.run();
  EXPECT_EQ(last.get(), 3);
  EXPECT_EQ(inner.steps_run(), 4);
}

TEST(CheckedCalls, FindASubscriptOutOfRangeInACallee) {
  Array<int> a(device(), 4), b(device(), 4), shift(device(), std::vector<int>{1});
  const Program inner([&] { for_each(4, [&](Index i) { b[i] = a[i + shift[0]]; }); });
  Program([&] { inner.run(); }, {.checked = true}).run();
  EXPECT_TRUE(throws_with([] { device().wait(); }, "out of range", "calls_test.cpp"));
}

}  // namespace
}  // namespace heddle::test
