// A kernel keeps a value that it has read only for reads that would find the same one.
#include <algorithm>

#include "support/schedules.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

class Reuse : public EverySchedule {
 protected:
  static Options marching() {
    Options pinned = options();
    pinned.march = 4;
    return pinned;
  }
};

INSTANTIATE_FOR_EVERY_SCHEDULE(Reuse);

struct Rule {
  Boundary boundary;
  /// The row that a read at `y` finds among `n`; or -1, for the fixed value.
  int (*row)(int y, int n);
};

TEST_P(Reuse, OfARecomputedFieldFollowsThatFieldsRule) {
  constexpr int nx = 16, ny = 6, fixed = 1000;
  const std::array<Rule, 4> rules{
      {{Boundary::periodic(), [](int y, int n) { return (y + n) % n; }},
       {Boundary::nearest(), [](int y, int n) { return std::clamp(y, 0, n - 1); }},
       {Boundary::mirror(),
        [](int y, int n) { return y < 0 ? -1 - y : std::min(y, 2 * n - 1 - y); }},
       {Boundary::fixed(fixed), [](int y, int n) { return y >= 0 && y < n ? y : -1; }}}};
  for (const Rule& rule : rules) {
    std::vector<Field<int, 2>> sources, results;
    for (const Rule& own : rules) {
      sources.push_back(Field<int, 2>(device(), {nx, ny}, own.boundary));
      sources.back().write(counting(nx * ny));
      results.push_back(Field<int, 2>(device(), {nx, ny}));
    }
    const auto body = [&] {
      for (std::size_t k = 0; k < rules.size(); ++k) {
        Field<int, 2> doubled(device(), {nx, ny}, rule.boundary);
        doubled = 2 * sources[k];
        results[k] = sources[k] + 3 * doubled(0, 2) + 7 * doubled(0, -2);
      }
    };
    Program(body, marching()).run();
    const auto expected = tabulate(nx * ny, [&](int cell) {
      const auto doubled = [&](int shift) {
        const int y = rule.row(cell / nx + shift, ny);
        return y < 0 ? fixed : 2 * (y * nx + cell % nx);
      };
      return cell + 3 * doubled(2) + 7 * doubled(-2);
    });
    for (const auto& result : results) EXPECT_EQ(result.read(), expected);
  }
}

TEST_P(Reuse, TellsTwoSlicesOfOneFieldApart) {
  constexpr int nx = 16, n = 6;
  Field<int, 3> u(device(), {nx, n, n}, Boundary::periodic());
  u.write(counting(nx * n * n));
  Field<int, 2> result(device(), {nx, n});
  Program([&] { result = u.slice(2, 0) + 3 * u.slice(1, 0)(0, 1); }, marching()).run();
  EXPECT_EQ(result.read(), tabulate(nx * n, [](int cell) {
              return cell + 3 * (cell % nx + (cell / nx + 1) % n * nx * n);
            }));
}

}  // namespace
}  // namespace heddle::test
