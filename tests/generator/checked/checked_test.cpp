// Guards and checked mode: what they find, what they leave alone, and when the host hears of it.
#include <gmock/gmock.h>

#include <heddle/heddle.hpp>
#include <thread>

#include "support/cuda.hpp"
#include "support/errors.hpp"
#include "support/failures.hpp"
#include "support/schedules.hpp"
#include "support/surroundings.hpp"
#include "support/values.hpp"
#include "support/warnings.hpp"

namespace heddle::test {
namespace {

using Ints = std::vector<int>;
constexpr int n = 19;

/// One Program, which is sound until `errors` moves one of its subscripts or divisors.
struct Suspects {
  enum Site : std::uint8_t { load, store, row, atomic, table, own, local, divisor, sites };

  Suspects(const Device& device, const Options& options)
      : a(device, counting(n, 1)),
        parent(device, n + 2),
        u(device, {n, 3}),
        errors(device, +sites) {
    a.set_name("a");
    parent.set_name("parent");
    u.set_name("u");
    program.emplace([this] { record(); }, options);
  }

  void record() {
    auto inner = parent.view({1}, {n + 1});
    const Table<int> weights{1, 2, 3};
    for_each(n, [&](Index i) {
      lines[load] = lines[store] = next_line();
      inner[i + errors[+store]] = a[i + errors[+load]];
      const Index only_7 = cast<std::int64_t>(i == 7);
      PrivateArray<int> kept(2);
      lines[own] = lines[table] = next_line();
      kept[1 + only_7 * errors[+own]] = weights[only_7 * errors[+table]];
      lines[row] = next_line();
      u.at(i, only_7 * errors[+row]) = kept[1];
      lines[atomic] = next_line();
      atomic_add(u.at(only_7 * errors[+atomic], 1), 1);
      Var<int> quotient;
      lines[divisor] = next_line();
      quotient = 60 / (a[i] - errors[+divisor]);
      if_(i + 1 < n, [&] { u.at(i, 2) = a[i + 1] + quotient; });
    });
    for_each_group(1, 6, [&](Index, Index item) {
      LocalArray<int> shared(6);
      lines[local] = next_line();
      shared[item + errors[+local]] = 1;
      barrier();
    });
  }

  void run_with(Site site, int error) {
    errors.write(tabulate(sites, [&](int each) { return each == site ? error : 0; }));
    program->run();
  }

  Array<int> a, parent;
  Field<int, 2> u;
  Array<int> errors;
  std::array<std::string, sites> lines;
  std::optional<Program> program;
};

class Checked : public EverySchedule {};
INSTANTIATE_FOR_EVERY_SCHEDULE(Checked);

TEST_P(Checked, ItemsNameTheMemoryTheIndexAndTheLineAndCorruptNothing) {
  using enum Suspects::Site;
  Suspects s(device(), options());
  s.program->run();
  EXPECT_EQ(s.parent.read(), tabulate(n + 2, [](int i) { return i <= n ? i : 0; }));
  EXPECT_EQ(s.u.read(), tabulate(3 * n, [](int i) {
              const int x = i % n;
              return i < n ? 1 : i == n ? n : i < 2 * n || x + 1 == n ? 0 : x + 2 + 60 / (x + 1);
            }));
  const auto expect = [&](Suspects::Site site, int error, const char* what) {
    s.run_with(site, error);
    EXPECT_TRUE(wait_throws(device(), what, s.lines[site]));
  };
  expect(load, 1, "field \"a\" (19) is read out of range, at index (19), in ");
  EXPECT_EQ(s.parent.read(), tabulate(n + 2, [](int i) { return i > 0 && i < n ? i + 1 : 0; }));
  expect(store, -1, "(19) of field \"parent\" (21) is written out of range, at index (-1)");
  EXPECT_EQ(s.parent.read().front(), 0);
  expect(row, 2'000'000'000, "\"u\" (19 x 3) is written out of range, at index (7, 2000000000)");
  expect(atomic, n, "\"u\" (19 x 3) is written out of range, at index (19, 1)");
  expect(table, -5, "a Table (3) is read out of range, at index (-5)");
  expect(own, 1, "a PrivateArray (2) is written out of range, at index (2)");
  expect(local, 1, "a LocalArray (6) is written out of range, at index (6)");
  expect(divisor, 18, "an integer division by zero, in work-item (17)");
  s.run_with(load, 0);
  EXPECT_EQ(s.a.read(), counting(n, 1));
}

TEST_P(Checked, WholeFieldsNameTheCellAndSpareWhatIsThrownAway) {
  Field<int, 2> d(device(), {n, 3}, Boundary::nearest()), guarded(device(), {n, 3});
  Field<float, 2> x(device(), {n, 3}), root(device(), {n, 3});
  Scalar<int> bias(device(), 1);
  root.set_name("root");
  d.write(tabulate(3 * n, [](int i) { return i == n + 17 ? 0 : 5; }));
  x.write(tabulate<float>(3 * n, [](int i) { return i == 2 * n + 4 ? 0 : 9; }));
  auto inner = guarded.view({1, 0}, {n, 3});
  inner.set_name("guarded");
  std::string divides, roots;
  Options with_nan = options();
  with_nan.check_nan = true;
  const Program program(
      [&] {
        guarded = select(d != 0 && 10 / d > 1, 10 % d, 7) + cast<int>(d == 0 || 10 / d > 1);
        divides = next_line();
        inner += (60 / (d.view({1, 0}, {n, 3}) + (bias & 1)))(0, 1);
        roots = next_line();
        root = sqrt(x + cast<float>(bias));
        root = 2 * root;
      },
      with_nan);
  program.run();
  EXPECT_EQ(guarded.read()[n + 17], 18);
  bias = 0;
  program.run();
  EXPECT_TRUE(wait_throws(device(), "division by zero", "guarded", "at (16, 0)", divides));
  bias = -1;
  program.run(3);
  EXPECT_TRUE(wait_throws(device(), "NaN", "\"root\" (19 x 3), at (4, 2), in step 2 ", roots));
}

TEST(Nan, IsFoundOnlyOnRequestAndInTheStepThatMakesIt) {
  Array<float> a(device(), std::vector<float>(n, 100), Boundary::periodic(), Layout::blocked(8));
  Array<float> copy(device(), n);
  Scalar<float> total(device());
  const auto body = [&] { a = log(a(1)); };  // 4.6, 1.5, 0.42, -0.86, NaN
  Program(body, {.check_nan = true, .tile_depth = 4}).run(8);
  EXPECT_TRUE(wait_throws(device(), "NaN", "in step 4 "));
  Program(body, {.checked = true}).run();
  Program([&] { copy = a; }, {.check_nan = true}).run();
  EXPECT_TRUE(std::isnan(copy.read()[3]));

  copy.write(tabulate<float>(n, [](int i) {
    return i == 2 ? HUGE_VALF : i == 5 ? -HUGE_VALF : 1;
  }));
  Program([&] { total = sum(copy); }, {.check_nan = true}).run();
  EXPECT_TRUE(wait_throws(device(), "a reduction gives NaN"));
}

Device device_with_checks(const char* which) {
  const ScopedVariable variable("HEDDLE_CHECK", which);
  return fresh_device();
}

TEST(Environment, ChecksStatementsThatRunAtOnceEachWithItsOwnLine) {
  const Device checked = device_with_checks("nan");
  Array<int> a(checked, counting(n));
  a = 60 / (a + 1);
  const std::string line = next_line();
  a = 60 / (a + -60);
  EXPECT_TRUE(wait_throws(checked, "division by zero", "at (0)", line));
  Scalar<float> ratio(checked, 0);
  const std::string scalar_line = next_line();
  ratio = ratio / ratio;
  EXPECT_TRUE(wait_throws(checked, "NaN", scalar_line));
  Array<float> b(checked, n);
  for_each(n, [&](Index i) { b[i] = 0 / cast<float>(i - 3); });
  EXPECT_TRUE(wait_throws(checked, "NaN", "at (3)"));
}

TEST(Environment, TakesOtherSpellingsAndRefusesUnknownWords) {
  const auto checks_of = [](const char* word) {
    Array<float> a(device_with_checks(word), n);
    return Program([&] { for_each(n, [&](Index i) { a[i + 1] = 1 / a[i + 1]; }); }).source();
  };
  EXPECT_NE(checks_of("0"), checks_of("1"));
  EXPECT_NE(checks_of("1"), checks_of("nan"));
  EXPECT_EQ(checks_of("Off"), checks_of("0"));
  EXPECT_EQ(checks_of("true"), checks_of("1"));
  EXPECT_EQ(checks_of("NaN"), checks_of("nan"));
  EXPECT_TRUE(
      throws_with([] { device_with_checks("nans"); }, "HEDDLE_CHECK", "\"nans\"", "or nan"));
}

TEST(Environment, ThrowsTheFirstFailureOnceAtEveryKindOfWait) {
  const Device checked = device_with_checks("1");
  Array<int> a(checked, n);
  const Scalar<int> s(checked, 0);
  HostArray<int> host(checked, n);
  const auto stray = [&](int index) { for_each(1, [&](Index i) { a[i + index] = 1; }); };
  const std::vector<std::function<void()>> waits{
      [&] { a.read(); }, [&] { s.get(); }, [&] { a.read_async().get(); },
      [&] { a.read_async(host), host.data(); }, [&] { HostView(a).read([](auto) {}); }};
  for (const auto& wait : waits) {
    stray(100);
    stray(200);
    EXPECT_TRUE(throws_with(wait, "index (100)"));
    EXPECT_NO_THROW(wait());
  }
  const Program program([&] { stray(n); });
  EXPECT_THAT(program.report(), ::testing::HasSubstr("it is checked"));
  EXPECT_NO_THROW(checked.wait());

  const Warnings warnings;
  std::jthread([&] { program.run(); }).join();
  EXPECT_THAT(warnings.all, ::testing::ElementsAre(::testing::HasSubstr("index (19)")));
  EXPECT_TRUE(wait_throws(checked, "index (19)"));
}

TEST(CheckedText, CompilesAsCuda) {
  SKIP_WITHOUT_NVRTC();
  for (const int width : {1, 4}) {
    const Suspects suspects(Device::offline(), {.vector_width = width});
    const std::string source = suspects.program->source(Dialect::cuda);
    EXPECT_THAT(source, ::testing::HasSubstr("atomicCAS"));
    EXPECT_FALSE(compiled_by_nvrtc(source).empty());
  }
}

TEST(CheckedCompaction, ComputesOnlyTheCellsThatItKeeps) {
  Array<int> cells(device(), Ints{6, 7, 8});
  const Array<int> divisors(device(), Ints{2, 0, 4});
  Program([&] { compact(cells, cells / divisors, divisors != 0); }, {.checked = true}).run();
  EXPECT_EQ(cells.view(0, 2).read(), (Ints{3, 2}));
}

}  // namespace
}  // namespace heddle::test
