// Races that the indices prove are refused, and checked mode finds the others.
#include <gtest/gtest.h>

#include <cmath>
#include <heddle/heddle.hpp>

#include "support/device.hpp"
#include "support/failures.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

using ItemBody = std::function<void(Index)>;
using GroupBody = std::function<void(Index, Index)>;
constexpr int items = 1000;

class ProvenRaces : public ::testing::Test {
 protected:
  static void record(const ItemBody& body) {
    Program([&] { for_each(items, body); });
  }
  static void record(const GroupBody& body) {
    Program([&] { for_each_group(4, 64, body); });
  }

  Device offline = Device::offline();
  Array<float> a{offline, items}, b{offline, items};
  Field<float, 2> u{offline, {30, 30}};
};

TEST_F(ProvenRaces, AreRefusedWithTheLine) {
  a.set_name("a");
  const std::string line = next_line();
  const ItemBody move_up = [&](Index i) { a[i + 1] = a[i]; };
  EXPECT_TRUE(throws_with([&] { for_each(items - 1, move_up); }, "race", "field \"a\"", line));
  for (const ItemBody& body : std::vector<ItemBody>{
           move_up,
           [&](Index i) { if_(i > 0 && i < items - 1, [&] { a[i] = a[i - 1] + a[i + 1]; }); },
           [&](Index i) { a[(i + 1) % items] = a[i]; }, [&](Index i) { a[i] = a[items - 1 - i]; },
           [&](Index i) { if_(i < 300, [&] { a[2 * i + 346] = a[2 * i]; }); },
           [&](Index i) {
             if_(i % 40 > 5 && i >= 40 && i < items - 40, [&] { a[i] = a[i - 40]; });
           },
           [&](Index i) { a[0] += b[i]; }, [&](Index i) { a[i % 333] = b[i]; },
           [&](Index i) { a[i & 63] += 1; }, [&](Index i) { a[i / 2] = b[i]; },
           [&](Index i) { a.view(1, items)[i] = a[i]; },
           [&](Index i) { for_(0, 3, [&](Index j) { a[i + j] = b[i]; }); }}) {
    EXPECT_TRUE(throws_with([&] { record(body); }, "race"));
  }
  const auto transpose = [&](Index x, Index y) { u.at(y, x) = u.at(x, y); };
  EXPECT_TRUE(throws_with([&] { for_each({30, 30}, transpose); }, "race"));

  const auto shift_by = [&](int k) { for_each(10, [&](Index i) { a[i + k] = 2 * a[i]; }); };
  shift_by(10);
  EXPECT_TRUE(throws_with([&] { shift_by(9); }, "race"));
}

TEST_F(ProvenRaces, IncludeAMissingBarrier) {
  const auto reverse = [&](bool waits) {
    record([&](Index group, Index item) {
      LocalArray<float> tile(64);
      tile[item] = a[64 * group + item];
      if (waits) barrier();
      a[64 * group + item] = tile[63 - item];
    });
  };
  reverse(true);
  EXPECT_TRUE(throws_with([&] { reverse(false); }, "LocalArray", "barrier()"));
  const GroupBody across_groups = [&](Index group, Index item) {
    const Expr<float> next = a[64 * group + item + 1];
    barrier();
    a[64 * group + item] = next;
  };
  EXPECT_TRUE(throws_with([&] { record(across_groups); }, "race", "of group"));
}

TEST_F(ProvenRaces, AreNoneWhereItemsKeepApartOrAgree) {
  for (const ItemBody& body : std::vector<ItemBody>{
           [&](Index i) { a[i] = a[i] + b[i + 1]; },
           [&](Index i) { if_(i % 2 == 0, [&] { a[i] = a[i + 1]; }); },
           [&](Index i) { a[i] = select(i % 2 == 0, a[i + 1], a[i]); },
           [&](Index i) { if_(b[i] > 0, [&] { a[i + 1] = a[i]; }); },
           [&](Index i) {
             if_(i == 0, [&] { for_(1, items, [&](Index j) { a[j] += a[j - 1]; }); });
           },
           [&](Index) { a[0] = 1; }, [&](Index i) { a[i / 2] = b[i / 2]; },
           [&](Index i) { atomic_add(a[0], b[i]); },
           [&](Index i) {
             if_(i >= items / 2, [&] { return_(); });
             const Expr<float> low = a[i], high = a[items - 1 - i];
             a[i] = high;
             a[items - 1 - i] = low;
           }}) {
    EXPECT_NO_THROW(record(body));
  }
  EXPECT_NO_THROW(record([&](Index group, Index item) { b[group] = group_sum(a[item]); }));
}

TEST(CheckedRaces, AreFoundThroughData) {
  if (on_oclgrind()) GTEST_SKIP() << "Oclgrind reports these races itself";
  for (const int width : {1, 4}) {
    Array<int> to(device(), counting(items)), from(device(), counting(items)), a(device(), items),
        flag(device(), 1);
    a.set_name("a");
    const Program scatter(
        [&] {
          for_each(items, [&](Index i) {
            a[to[i]] = a[from[i]] + cast<int>(i);
            if_(to[i] > 0, [&] { flag[0] = 1; });
          });
        },
        {.vector_width = width, .checked = true});
    scatter.run(2);
    EXPECT_EQ(a.read(), tabulate(items, [](int i) { return 2 * i; }));
    from.view(700, 701) = 3;
    scatter.run();
    EXPECT_TRUE(wait_throws(device(), "a race", "\"a\" (1000)", "at index (3)", "in step 2 "));
    to.view(700, 701) = 3;
    scatter.run();
    EXPECT_TRUE(wait_throws(device(), "a race", "at index (3)"));
  }
}

TEST(CheckedRaces, KnowOfBarriersAndAtomics) {
  if (on_oclgrind()) GTEST_SKIP() << "Oclgrind reports these races itself";
  Array<int> bins(device(), counting(128)), counts(device(), 128), out(device(), 2);
  const auto count = [&](bool is_atomic) {
    const auto body = [&](Index group, Index item) {
      LocalArray<int> own(128);
      own[item] = 0;
      own[item + 64] = 0;
      barrier();
      if (is_atomic) {
        atomic_add(own[bins[64 * group + item]], 1);
      } else {
        own[bins[64 * group + item]] += 1;
      }
      barrier();
      counts[64 * group + item] = own[64 * group + 63 - item];
      barrier();
      out[group] = counts[64 * group + 63];
    };
    Program([&] { for_each_group(2, 64, body); }, {.checked = true}).run();
  };
  count(false);
  EXPECT_EQ(out.read(), (std::vector{1, 1}));
  bins.view(70, 71) = 64;
  count(true);
  EXPECT_EQ(out.read(), (std::vector{1, 2}));
  count(false);
  EXPECT_TRUE(wait_throws(device(), "a race", "LocalArray (128)", "at index (64)"));
}

TEST(CheckedAtomics, NameTheNanThatTheyMake) {
  Array<float> terms(device(), std::vector{HUGE_VALF, 1.0F, -HUGE_VALF}), total(device(), 1);
  const auto add = [&] { for_each(3, [&](Index i) { atomic_add(total[0], terms[i]); }); };
  Program(add, {.check_nan = true}).run();
  EXPECT_TRUE(wait_throws(device(), "NaN", "at (0)"));
}

}  // namespace
}  // namespace heddle::test
