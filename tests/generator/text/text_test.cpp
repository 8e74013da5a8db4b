// The text of kernels. No driver is needed.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>

#include "support/errors.hpp"
#include "support/text.hpp"

namespace heddle::test {
namespace {

using ::testing::ContainsRegex, ::testing::HasSubstr, ::testing::Not;

class Text : public ::testing::Test {
 protected:
  static std::string source(detail::Callback<void()> body,
                            const Options& options = {.vector_width = 1}) {
    return Program(body, options).source();
  }

  Device gpu = Device::offline();
  Array<float> a{gpu, 4096, Boundary::periodic()}, b{gpu, 4096}, c{gpu, 4096};
};

TEST_F(Text, UsesTheUsersNames) {
  Scalar<float> alpha(gpu, 1);
  Program program([&] { b = alpha * a; });
  program.source();
  a.set_name("density");
  alpha.set_name("alpha");
  program.set_name("scale");
  EXPECT_EQ(program.name(), "scale");
  EXPECT_THAT(program.source(), ContainsRegex("void scale[^)]*density"));
  EXPECT_THAT(program.source(), HasSubstr("alpha"));
}

TEST_F(Text, ComputesASharedSubexpressionOnce) {
  const std::string text = source([&] {
    b = tanh(a + 1) * tanh(a + 1);
    c = tanh(a + 1) - 2;
  });
  EXPECT_EQ(occurrences(text, "tanh("), occurrences(source([&] { b = tanh(a + 1); }), "tanh("))
      << text;
}

TEST_F(Text, GrowsLinearlyWithSharing) {
  const auto length = [&](int rounds) {
    return source([&] {
             Expr<float> x = a;
             for (int round = 0; round < rounds; ++round) x = x * x + x;
             b = x;
           })
        .size();
  };
  EXPECT_LT(length(20), 5000U);
  EXPECT_LT(length(200), 11 * length(20));
}

TEST_F(Text, NestsFewBracketsHoweverDeepTheTree) {
  const std::string text = source([&] {
    Expr<float> x = a;
    for (int link = 0; link < 20'000; ++link) x = sin(x) - b;
    c = x;
  });
  int depth = 0, deepest = 0;
  for (const char letter : text)
    deepest = std::max(deepest, depth += (letter == '(') - (letter == ')'));
  EXPECT_LT(deepest, 64);
  EXPECT_GE(occurrences(text, "sin("), 20'000);
}

TEST_F(Text, AChainOfAMillionNodesIsFreed) {
  Expr<float> x = a;
  for (int link = 0; link < 1'000'000; ++link) x = -x;
  x = a;
  EXPECT_EQ(kernel_count(source([&] { b = a; })), 1);
}

TEST_F(Text, HasShortExactFloatLiteralsAndNoDouble) {
  const std::string text = source([&] { b = select(a > 0.1, 0.5, 2) * a + 1.0 / 3; });
  EXPECT_THAT(text, HasSubstr("0.1f"));
  EXPECT_THAT(text, HasSubstr("0.33333334f"));
  EXPECT_THAT(text, Not(ContainsRegex("double|fp64")));
}

TEST_F(Text, PlacesFmaItselfUnlessToldNotTo) {
  const auto body = [&] { c = a * b + c; };
  EXPECT_THAT(source(body), HasSubstr("fma("));
  EXPECT_THAT(source(body, {.fma = false}), Not(HasSubstr("fma(")));
  EXPECT_THAT(source(body, {.fma = false}), HasSubstr("FP_CONTRACT OFF"));
}

TEST_F(Text, DoesNotDependOnTheOrderOfCreation) {
  const std::string first = source([&] {
    const auto left = a(1) * 2, right = exp(b);
    c = left + right;
    for_each(8, [&](Index i) {
      const auto x = a[i], y = b[i];
      c[i] = x - y;
    });
  });
  Array<float> c2(gpu, 4096), b2(gpu, 4096), a2(gpu, 4096, Boundary::periodic());
  const std::string second = source([&] {
    const auto right = exp(b2), left = a2(1) * 2;
    c2 = left + right;
    for_each(8, [&](Index i) {
      const auto y = b2[i], x = a2[i];
      c2[i] = x - y;
    });
  });
  EXPECT_EQ(first, second);
}

TEST_F(Text, HasVectorsOfTheWidthAskedFor) {
  const auto body = [&] { c = a + b; };
  EXPECT_THAT(source(body), Not(ContainsRegex("float[0-9]")));
  for (const int width : {2, 4, 8, 16}) {
    const std::string suffix = std::to_string(width);
    const std::string aligned = source(body, {.vector_width = width});
    EXPECT_THAT(aligned, HasSubstr("float" + suffix));
    EXPECT_THAT(aligned, Not(ContainsRegex("vload|vstore")));
    const std::string unaligned = source(body, {.vector_width = width, .unaligned = true});
    EXPECT_THAT(unaligned, HasSubstr("vload" + suffix));
    EXPECT_THAT(unaligned, HasSubstr("vstore" + suffix));
  }
}

TEST_F(Text, ReachesAViewAtAnOddOffsetWithoutAssumingAlignment) {
  const std::string text =
      source([&] { b.view({0}, {4000}) = a.view({1}, {4001}); }, {.vector_width = 4});
  EXPECT_THAT(text, HasSubstr("vload4"));
}

TEST_F(Text, DeclaresALocalArrayAsVectorsOrAsPaddedScalars) {
  const auto body = [&] {
    for_each_group(20, 50, [&](Index group, Index item) {
      LocalArray<float> tile(50);
      tile[item] = a[group * 50 + item];
      barrier();
      b[group * 50 + item] = tile[item] + tile[0];
    });
  };
  EXPECT_THAT(source(body), ContainsRegex("__local float \\w+\\[50\\]"));
  EXPECT_THAT(source(body, {.vector_width = 4}), ContainsRegex("__local float4 \\w+\\[13\\]"));
  const std::string unaligned = source(body, {.vector_width = 4, .unaligned = true});
  EXPECT_THAT(unaligned, ContainsRegex("__local float \\w+\\[52\\]"));
  EXPECT_THAT(unaligned, HasSubstr("vload4"));
  EXPECT_THAT(unaligned, HasSubstr("vstore4"));
}

TEST_F(Text, IndexesIn64BitsOnlyWhereSizesNeedIt) {
  Field<float, 3> small(gpu, {256, 256, 256}), large(gpu, {2048, 2048, 1024});
  EXPECT_THAT(source([&] { small += 1; }), Not(HasSubstr("long")));
  EXPECT_THAT(source([&] { large += 1; }), HasSubstr("long"));
}

TEST_F(Text, OfAnOfflineDeviceDoesNotRun) {
  EXPECT_TRUE(throws_with([&] { Program([&] { b = a; }).run(); }, "offline"));
  EXPECT_TRUE(throws_with([&] { a.read(); }, "offline"));
}

}  // namespace
}  // namespace heddle::test
