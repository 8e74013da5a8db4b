// The process around a solver: its locale, its names for things and its exit.
#include <clocale>
#include <fstream>
#include <heddle/heddle.hpp>
#include <locale>

#include "support/checks.hpp"
#include "support/surroundings.hpp"

namespace heddle::test {
namespace {

[[noreturn]] void exit_with_static_objects() {
  static std::optional<Array<int>> made_before_the_device;
  static Array<int> a(Device::best(), 3);
  static const Program program([] { a += 1; });
  static const Scalar<int> total = sum(a);
  made_before_the_device.emplace(a.clone());
  program.run(100);
  std::exit(0);
}

TEST(Exit, IsCleanAndSilentWithStaticFieldsAndQueuedWork) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(exit_with_static_objects(), ::testing::ExitedWithCode(0),
              "^(heddle: llvmpipe [^\n]*\n)?$");
}

void expect_numbers_to_survive() {
  const Array<float> two(fresh_device(), std::vector<float>(1234, 2));
  Checks::run([&](Checks& check) { check(two * 1.5 + 1000.25, std::vector(1234, 1003.25F)); }, {},
              two.device());
}

TEST(Locale, OfCppWithADecimalCommaChangesNothing) {
  struct Comma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const ScopedVariable no_cache("HEDDLE_CACHE", "off");
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new Comma));
  EXPECT_NO_THROW(expect_numbers_to_survive());
  std::locale::global(before);
}

TEST(Locale, OfCWithADecimalCommaChangesNothing) {
  // Few machines have such a locale installed, so the test compiles its own.
  const TemporaryFolder folder;
  const ScopedVariable path("LOCPATH", folder.path());
  std::ofstream(folder.path() + "/definition")
      << "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \".\"\ngrouping 3\nEND LC_NUMERIC\n";
  // It complains of the categories that are left out, so its status says nothing.
  std::ignore =
      std::system(R"(localedef -c -i "$LOCPATH/definition" "$LOCPATH/comma" 2>/dev/null)");
  if (std::setlocale(LC_NUMERIC, "comma") == nullptr) GTEST_SKIP() << "localedef made no locale";
  EXPECT_STREQ(std::localeconv()->decimal_point, ",");
  EXPECT_NO_THROW(expect_numbers_to_survive());
  std::setlocale(LC_NUMERIC, "C");
}

TEST(Names, OfAnyKindBecomeDistinctIdentifiersAndNeverCode) {
  const std::vector<std::string> names{"local",
                                       "kernel",
                                       "a b",
                                       "a_b",
                                       "a_b",
                                       "ρ",
                                       "σ",
                                       "x*/y",
                                       "x",
                                       "i",
                                       "1st",
                                       "float4",
                                       "min",
                                       "fma",
                                       "vload4",
                                       "M_PI",
                                       "INT_MAX",
                                       "NAN",
                                       "half",
                                       "__local",
                                       "_",
                                       "out",
                                       "out_next",
                                       "a\nb;",
                                       "end\\",
                                       "?\?/",
                                       "t0",
                                       "v1",
                                       "true",
                                       "size_t",
                                       "pipe",
                                       "generic",
                                       "get_global_id",
                                       "cl_khr_fp64",
                                       "linux",
                                       "defined",
                                       "asm",
                                       "as_int",
                                       "image2d_t",
                                       "convert_float",
                                       std::string(5000, 'n')};
  std::vector<Array<float>> fields;
  for (const std::string& name : names) {
    fields.emplace_back(device(), std::vector<float>(19, 1)).set_name(name);
    EXPECT_EQ(fields.back().name(), name);
  }
  Array<float> out(device(), 19, Boundary::periodic());
  Scalar<float> scale(device(), 2);
  out.set_name("out");
  scale.set_name("return");
  Program program([&] {
    Expr<float> total = out(1);
    for (const Array<float>& field : fields) total = fma(field, scale, total);
    out = total;
  });
  for (const char* name : {"main", "dot", "*/ #error\n\\"}) {
    program.set_name(name);
    program.run();
  }
  EXPECT_EQ(out.read(), std::vector(19, 6.0F * static_cast<float>(names.size())));
}

}  // namespace
}  // namespace heddle::test
