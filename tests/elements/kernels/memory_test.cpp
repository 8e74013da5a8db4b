// Subscripts into global, private, constant and local memory, and atomics.
#include <heddle/heddle.hpp>

#include "support/schedules.hpp"
#include "support/values.hpp"

namespace heddle::test {
namespace {

class Memory : public EverySchedule {};
INSTANTIATE_FOR_EVERY_SCHEDULE(Memory);

TEST_P(Memory, IsGatheredAndScatteredByAnySubscript) {
  constexpr int n = 37;
  const auto shuffled = [](int i) { return 10 * i % n; };  // 26 is the inverse of 10
  const Array<int> a(device(), counting(2 * n, 100));
  const Array<std::uint8_t> order(device(), tabulate<std::uint8_t>(n, shuffled));
  const Array<half> halves(device(), counting<half>(n));
  const auto window = a.view({3}, {n + 3});
  const Table<float> weights{0.5F, -1.0F, 1.0F / 3};
  run([&](Checks& check) {
    auto& next = check.output(counting(n, 101));
    auto& strided = check.output(tabulate(n, [&](int i) { return 2 * i + (n - 1 - i) + 203; }));
    auto& gathered = check.output(tabulate<float>(n, shuffled));
    auto& scattered = check.output(tabulate(n, [&](int i) { return 100 + 26 * i % n; }));
    auto& looked_up = check.output(tabulate<float>(n, [](int i) {
      return std::array{0.5F, -1.0F, 1.0F / 3}[i % 3];
    }));
    auto& own = check.output(tabulate(n, [](int i) { return i % 4 == 1 ? 7 + i : i; }));
    auto& reread = check.output(tabulate(n, [](int i) { return i % 2 == 0 ? 3 : 2; }));
    for_each(n, [&](Index i) {
      next[i] = a[i + 1];
      strided[i] = a[2 * i] + window[n - 1 - i];
      gathered[i] = halves[order[i]];
      scattered[order[i]] = a[i];
      looked_up[i] = weights[i % 3];

      PrivateArray<int> bins(4);
      bins[1] = 7;
      bins[i % 4] += cast<int>(i);
      own[i] = bins[i % 4] + bins[(i + 1) % 4] * cast<int>(i % 4 != 0);

      // A store through another subscript must be seen by the next load.
      reread[i] = 1;
      const auto before = reread[i];
      if_(i % 2 == 0, [&] { reread[a[i] - 100] = 2; });
      reread[i] = before + reread[i];
    });
  });
}

TEST_P(Memory, ATableKeepsTheBitsOfNanAndInfinity) {
  const std::array<std::uint32_t, 3> bits{0x7fc01234, 0xff800000, 0x3f800000};
  const auto entry = [&](int k) { return std::bit_cast<float>(bits[k]); };
  const Table<float> table{entry(0), entry(1), entry(2)};
  run([&](Checks& check) {
    auto& found = check.output(tabulate<std::uint32_t>(19, [&](int i) { return bits[i % 3]; }));
    for_each(19, [&](Index i) { found[i] = bit_cast<std::uint32_t>(table[i % 3]); });
  });
}

TEST_P(Memory, IsSharedByAGroupAcrossBarriers) {
  constexpr int groups = 3, size = 22, n = groups * size;
  const Array<int> a(device(), counting(n)), rounds(device(), std::vector{0, 3, 1});
  run([&](Checks& check) {
    auto& reversed =
        check.output(tabulate(n, [](int i) { return i / size * size + size - 1 - i % size; }));
    auto& totals = check.output(tabulate(groups, [](int g) { return g * size * size + 231; }));
    auto& turned = check.output(tabulate<float>(n, [](int i) {
      return (i % size + std::array{0, 3, 1}[i / size]) % size;
    }));
    for_each_group(groups, size, [&](Index group, Index item) {
      const Index i = group * size + item;
      LocalArray<int> tile(size);
      tile[item] = a[i];
      barrier();
      reversed[i] = tile[size - 1 - item];
      for (int stride = 16; stride > 0; stride /= 2) {
        barrier();
        if_(item < stride && item + stride < size, [&] { tile[item] += tile[item + stride]; });
      }
      if_(item == 0, [&] { totals[group] = tile[0]; });

      // The count is loaded at an index that the group shares, so barriers may stand in the loop.
      LocalArray<float> ring(size + 1);
      Var<float> mine = cast<float>(item);
      for_(0, rounds[group], [&](Index) {
        ring[item + 1] = mine;
        barrier();
        mine = ring[(item + 1) % size + 1];
        barrier();
      });
      turned[i] = mine;
    });
  });
}

TEST_P(Memory, IsTransposedThroughTilesOfTwoAxes) {
  constexpr int tile_size = 6, nx = 12, ny = 18;
  Field<int, 2> in(device(), {nx, ny}), out(device(), {ny, nx});
  in.write(counting(in.size()));
  const auto transpose_tile = [&](Index gx, Index gy, Index x, Index y) {
    LocalArray<int> tile(36);
    tile[y * tile_size + x] = in.at(gx * tile_size + x, gy * tile_size + y);
    barrier();
    out.at(gy * tile_size + x, gx * tile_size + y) = tile[x * tile_size + y];
  };
  Program([&] { for_each_group({2, 3}, {tile_size, tile_size}, transpose_tile); }, options()).run();
  EXPECT_EQ(out.read(), tabulate(out.size(), [](int i) { return i % ny * nx + i / ny; }));
}

TEST_P(Memory, GivesEachItemItsOwnTicket) {
  constexpr int n = 37, takers = 25;
  Array<int> counter(device(), 1), taken(device(), n);
  const auto take = [&](Index i) {
    if_(i % 3 != 2, [&] { atomic_add(taken[atomic_add(counter[0], 1)], 1); });
  };
  Program([&] { for_each(n, take); }, options()).run();
  EXPECT_EQ(counter.read()[0], takers);
  EXPECT_EQ(taken.read(), tabulate(n, [](int i) { return i < takers; }));
}

constexpr int atomic_items = 21;

/// Every atomic on cells that start at 10, by items whose values are 1 to 21.
template <class T, class Cells>
void apply_atomics(Cells& cells, const Index& item) {
  const Expr<T> value = cast<T>(item + 1);
  atomic_add(cells[0], value);
  atomic_min(cells[1], value);
  atomic_max(cells[2], value);
  // What the exchanges hand back and what they leave add up to all that was ever there.
  atomic_add(cells[4], atomic_exchange(cells[3], value));
  atomic_add(cells[6], cast<T>(atomic_compare_exchange(cells[5], 10, 99) == 10));
  if constexpr (std::integral<T>) {
    atomic_or(cells[7], value);
    atomic_and(cells[8], value | 8);
    atomic_xor(cells[9], value);
  }
}

template <class T>
void expect_atomic_results(const std::vector<T>& cells) {
  EXPECT_EQ(cells[0], T{241});
  EXPECT_EQ(cells[1], T{1});
  EXPECT_EQ(cells[2], T{21});
  EXPECT_EQ(cells[3] + cells[4], T{251});
  EXPECT_EQ(cells[5], T{99});
  EXPECT_EQ(cells[6], T{11});
  if constexpr (std::integral<T>) {
    EXPECT_EQ(std::vector(cells.begin() + 7, cells.end()), (std::vector<T>{31, 8, 11}));
  }
}

template <class T>
void check_atomics(const Device& device, const Options& options) {
  Array<T> global(device, std::vector<T>(10, 10)), from_local(device, 10);
  const auto body = [&](Index, Index item) {
    LocalArray<T> local(10);
    if_(item < 10, [&] { local[item] = 10; });
    barrier();
    apply_atomics<T>(global, item);
    apply_atomics<T>(local, item);
    barrier();
    if_(item < 10, [&] { from_local[item] = local[item]; });
  };
  Program([&] { for_each_group(1, atomic_items, body); }, options).run();
  expect_atomic_results(global.read());
  expect_atomic_results(from_local.read());
}

bool has_64_bit_atomics() {
  bool found = false;
  detail::reopen(device(), [&](detail::Target& target) { found = target.has_64_bit_atomics; });
  return found;
}

// Atomics go lane by lane at any width, so the types share the widths out between them.
TEST(PrivateArrays, FitAtAnyWidthHoweverARowIsPadded) {
  SKIP_ON_OCLGRIND();
  Field<float, 2> u(device(), {8, 32});
  const auto body = [&](Index, Index, Index x, Index y) {
    PrivateArray<float> own(4096);
    own[x * y] = 5;
    u.at(x, y) = own[x * y] + own[4095 - x];
  };
  Program([&] { for_each_group({1, 1}, {8, 32}, body); }, {.vector_width = 16}).run();
  EXPECT_EQ(u.read(), std::vector<float>(256, 5));
}

TEST(Atomics, WorkOn32Bits) {
  check_atomics<int>(device(), {});
  check_atomics<std::uint32_t>(device(), {.vector_width = 16});
  check_atomics<float>(device(), {.vector_width = 1});
  check_atomics<float>(device(), {.vector_width = 4});
}

TEST(Atomics, WorkOn64Bits) {
  if (!has_64_bit_atomics()) GTEST_SKIP() << "the device has no 64-bit atomics";
  SKIP_WITHOUT_DOUBLE();
  check_atomics<std::int64_t>(device(), {.vector_width = 8});
  check_atomics<std::uint64_t>(device(), {});
  check_atomics<double>(device(), {.vector_width = 2, .unaligned = true});
}

TEST(Atomics, LoseNothingUnderContentionAndOrderNegativeValues) {
  const int n = on_oclgrind() ? 500 : 200'000;
  Array<float> floats(device(), 3);
  Array<int> ints(device(), 2);
  Array<std::uint32_t> words(device(), 1);
  for_each(n, [&](Index i) {
    atomic_add(floats[0], 1);
    atomic_min(floats[1], -cast<float>(i));
    atomic_max(floats[2], -cast<float>(i) - 1);
    atomic_add(ints[0], -1);
    atomic_min(ints[1], 5 - cast<int>(i));
    atomic_max(words[0], ~cast<std::uint32_t>(i));
  });
  const auto count = static_cast<float>(n);
  EXPECT_EQ(floats.read(), (std::vector<float>{count, 1 - count, 0}));
  EXPECT_EQ(ints.read(), (std::vector{-n, 6 - n}));
  EXPECT_EQ(words.read()[0], 0xffffffff);
}

}  // namespace
}  // namespace heddle::test
