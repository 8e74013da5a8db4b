// Random kernels whose subscripts stay near their ids, or at known cells, against one device. Their
// values are integers, so atomics have one result.
#include <heddle/heddle.hpp>

#include "generator/random/trial.hpp"
#include "job.hpp"

namespace heddle::oracle {
namespace {

using Subscript = Expr<std::int64_t>;
using Plane = Field<unsigned, 2>;

class NearKernels {
 public:
  NearKernels(std::uint64_t seed, const Device& device)
      : dice_(seed),
        shape_{dice_.pick({1, 5, 24, 70}), dice_.pick({2, 9, 64, 200})},
        rule_(dice_.pick({Boundary::none(), Boundary::periodic(), Boundary::nearest()})),
        u_(device, shape_, rule_),
        v_(device, shape_, rule_),
        bins_(device, dice_.pick({1, 3, 40})) {
    const std::vector<int> pattern = test::pattern(u_.size());
    u_.write(std::vector<unsigned>(pattern.begin(), pattern.end()));
  }

  std::vector<unsigned> run() {
    const Options options{.vector_width = dice_.pick({0, 0, 4}),
                          .checked = dice_.percent(15),
                          .tile_depth = dice_.pick({0, 2})};
    const bool has_sources = dice_.percent(30);
    if (has_sources) {
      u_.set_boundary(dice_.percent(70) ? Boundary::periodic() : Boundary::nearest());
      v_ = 7 * u_;
      bins_ = cast<unsigned>(bins_.index(0));
    }
    const auto step = [&] {
      if (has_sources) return add_sources();
      add_kernel();
      if (dice_.percent(50)) u_ += v_;
      swap(u_, v_);
    };
    if (dice_.percent(25)) {
      step();
    } else {
      Program(step, options).run(4);
    }
    std::vector<unsigned> all = u_.read();
    for (const auto& more : {v_.read(), bins_.read()})
      all.insert(all.end(), more.begin(), more.end());
    return all;
  }

 private:
  /// No two items get the same.
  Subscript own(const Subscript& id, std::int64_t n) {
    switch (dice_.below(6)) {
      case 0: return (id + 1) % n;
      case 1: return select(id == 0, Subscript(n - 1), id - 1);
      case 2: return dice_.percent(50) ? n - 1 - id : id;
      default: return id;
    }
  }

  Subscript near(const Subscript& id, std::int64_t n, const Subscript& offset) {
    const Subscript moved = id + (dice_.percent(50) ? offset : Subscript(dice_.between(-3, 3)));
    switch (dice_.below(8)) {
      case 0: return Subscript(dice_.between(0, n - 1));
      case 1:
      case 2: return clamp(moved, 0, n - 1);
      case 3: return (moved + 4 * n) % n;
      case 4: return (moved % n + n) % n;
      case 5: {
        Var<std::int64_t> cell = moved;
        if_(cell < 0, [&] { cell = n - 1; });
        if_(cell >= n, [&] { cell = 0; });
        return cell;
      }
      default: return own(id, n);
    }
  }

  void add_body(const Subscript& x, const Subscript& y) {
    const auto [nx, ny] = shape_;
    const Subscript by_data = cast<std::int64_t>(u_.at(x, y) % 3) - 1;
    Var<unsigned> total = cast<unsigned>(x + 3 * y);
    const auto add_read = [&](const Subscript& offset) {
      const Subscript i = near(x, nx, offset), j = near(y, ny, offset);
      total = 5 * total + u_.at(i, j);
    };
    add_read(by_data);
    if (dice_.percent(40)) for_(-2, 2, add_read);
    if (dice_.percent(40)) if_(y == dice_.between(0, ny - 1), [&] { add_read(by_data); });
    if (dice_.percent(20)) if_(total % 5 == 0, [] { return_(); });
    const bool scatters = dice_.percent(30);
    const Subscript i = scatters ? near(x, nx, by_data) : own(x, nx);
    const Subscript j = scatters ? near(y, ny, by_data) : own(y, ny);
    const int write = dice_.below(5);
    if (scatters) {
      atomic_add(v_.at(i, j), total);
    } else if (write == 0) {
      v_.at(i, j) += total;
    } else if (write == 1) {
      if_(v_.at(i, j) % 2 == 0, [&] { v_.at(i, j) = total; });
    } else if (write == 2) {
      total += atomic_xor(v_.at(i, j), total);
    } else if (write == 3) {
      v_.at(i, j) = total;
    }
    if (dice_.percent(write == 4 ? 0 : 70)) return;
    const Expr<unsigned> bin = total % static_cast<unsigned>(bins_.size());
    dice_.percent(50) ? atomic_add(bins_[bin], total) : atomic_min(bins_[bin], total);
  }

  void add_kernel() {
    const std::int64_t nx = shape_[0], ny = shape_[1];
    bins_ = ~bins_;
    switch (dice_.below(6)) {
      case 0: return for_each(nx * ny, [&](Index k) { add_body(k % nx, k / nx); });
      case 1: return for_each_group(ny, nx, [&](Index y, Index x) { add_body(x, y); });
      case 2: {
        const Table<int> rows(std::vector{static_cast<int>(ny) - 1, 0});
        return for_each(2,
                        [&](Index k) { add_body(Subscript(nx / 2), cast<std::int64_t>(rows[k])); });
      }
      default: for_each({nx, ny}, [&](Index x, Index y) { add_body(x, y); });
    }
  }

  /// They may run between the exchanges of a time tile.
  void add_sources() {
    const std::int64_t nx = shape_[0], ny = shape_[1], x = dice_.between(0, nx - 1);
    const Table<int> rows(std::vector{static_cast<int>(ny) - 1, static_cast<int>(ny - 1) / 2});
    const int kind = dice_.below(3);
    u_ = u_(0, 1) + 3 * u_(0, -1) + 5 * u_(1, 0);
    for_each(kind == 0 ? ny : 2, [&](Index k) {
      const Subscript y = kind == 0   ? Subscript(k)
                          : kind == 1 ? cast<std::int64_t>(rows[k])
                                      : k * (ny / 2);
      u_.at(x, y) += cast<unsigned>(k + 1) + bins_[k % bins_.size()] + v_.at(x, y);
    });
  }

  Dice dice_;
  std::array<std::int64_t, 2> shape_;
  Boundary rule_;
  Plane u_, v_;
  Array<unsigned> bins_;
};

TEST(RandomPrograms, WithNearSubscriptsAgreeWithOneDevice) {
  const std::array devices{test::distributed(), test::distributed({.ranks_along = {0, 1, 1}}),
                           test::distributed({.ranks_along = {test::ranks() % 2 == 0 ? 2 : 1, 0, 0},
                                              .weight = 1.0 + test::rank() % 3})};
  const std::uint64_t first = setting("HEDDLE_RANDOM_FIRST", 0);
  for (std::uint64_t seed = first; seed < first + setting("HEDDLE_RANDOM_COUNT", 8); ++seed) {
    const std::vector<unsigned> on_ranks = NearKernels(seed, devices[seed % devices.size()]).run();
    if (test::rank() > 0) continue;
    EXPECT_TRUE(on_ranks == NearKernels(seed, test::device()).run()) << "seed " << seed;
  }
}

}  // namespace
}  // namespace heddle::oracle
