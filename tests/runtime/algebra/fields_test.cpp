// Fields of several components behave alike in either storage.
#include "runtime/algebra/samples.hpp"

namespace heddle::test {
namespace {

constexpr int nx = 19, ny = 5, cells = nx * ny;
using Int2 = Vec<int, 2>;
using Grid = Field<Int2, 2>;

Int2 start(int x, int y) { return {x + 100 * y, -3 * x - y}; }

template <class Value>
std::vector<Int2> on_grid(const Value& value) {
  return tabulate<Int2>(cells, [&](int i) { return value(i % nx, i / nx); });
}

class Components : public ::testing::TestWithParam<Storage> {
 protected:
  static Grid started(const Boundary& boundary = Boundary::periodic()) {
    Grid u(device(), {nx, ny}, boundary, GetParam());
    u.write(on_grid(start));
    return u;
  }
};

INSTANTIATE_TEST_SUITE_P(, Components, ::testing::ValuesIn(both_storages), [](const auto& test) {
  return test.param == Storage::interleaved ? "Interleaved" : "ByComponent";
});

TEST_P(Components, StartAtZeroAndReportThemselves) {
  Grid u(device(), {nx, ny}, {}, GetParam());
  u.set_name("velocity");
  EXPECT_EQ(u.read(), std::vector<Int2>(cells));
  EXPECT_EQ(u.shape(), (std::array<std::int64_t, 2>{nx, ny}));
  EXPECT_EQ(u.storage(), GetParam());
  EXPECT_EQ(u.view({0, 0}, {1, 1}).name(), "velocity");
  EXPECT_NE(Program([&] { u += 1; }).source().find("velocity"), std::string::npos);
  EXPECT_TRUE(Grid(device(), {0, ny}, {}, GetParam()).read().empty());
}

TEST_P(Components, AnAssignmentReadsBeforeItWrites) {
  Grid u = started();
  const auto turn = [&] { u = {u(1, 0)[1], u(0, -1)[0]}; };
  turn();
  EXPECT_EQ(u.read(), on_grid([](int x, int y) {
              return Int2{start((x + 1) % nx, y)[1], start(x, (y + ny - 1) % ny)[0]};
            }));
  Program(turn).run(3);
  EXPECT_EQ(u.read(), on_grid([](int x, int y) { return start((x + 2) % nx, (y + ny - 2) % ny); }));
}

TEST_P(Components, AComponentIsAFieldAndLeavesTheOthersAlone) {
  Grid u = started();
  Field<int, 2> second = u.component(1);
  second = second(1, 0) + cast<int>(u.index(1));
  EXPECT_EQ(u.read(), on_grid([](int x, int y) {
              return Int2{start(x, y)[0], start((x + 1) % nx, y)[1] + y};
            }));
  second.write(counting(cells));
  EXPECT_EQ(second.read(), counting(cells));
  EXPECT_EQ(second.clone().read(), counting(cells));
  EXPECT_EQ(u.read(), on_grid([](int x, int y) { return Int2{start(x, y)[0], x + nx * y}; }));
  EXPECT_EQ(sum(second).get(), cells * (cells - 1) / 2);
  EXPECT_TRUE(throws_with([&] { u.component(2); }, "component 2"));
}

TEST_P(Components, BoundariesHoldForEach) {
  Grid u = started(Boundary::fixed(-1000));
  u.set_boundary(0, Side::low, Boundary::nearest());
  u = u(-1, 1);
  EXPECT_EQ(u.read(), on_grid([](int x, int y) {
              return y + 1 < ny ? start(std::max(x - 1, 0), y + 1) : Int2{-1000, -1000};
            }));
}

TEST_P(Components, ARuleForOneComponentNeverReachesAnother) {
  Grid u = started(Boundary::fixed(0));
  const Scalar<int> lid(device(), 7);
  const auto drive = [&] { u.component(0).set_boundary(1, Side::high, Boundary::fixed(lid)); };
  const bool apart = GetParam() == Storage::by_component;
  if (apart) {
    drive();
  } else {
    EXPECT_TRUE(throws_with(drive, "by_component"));
    EXPECT_TRUE(throws_with([&] { u.set_boundary(Boundary::fixed(lid)); }, "by_component"));
  }
  EXPECT_TRUE(throws_with([&] { u.set_boundary(Boundary::fixed(0.5)); }, "0.5", "int32_t"));
  u = u(0, 1);
  EXPECT_EQ(u.read(), on_grid([&](int x, int y) {
              return y + 1 < ny ? start(x, y + 1) : Int2{apart ? 7 : 0, 0};
            }));
}

TEST_P(Components, ViewsShareMemory) {
  Grid u = started();
  u.view({1, 0}, {nx, ny}) = u.view({0, 0}, {nx - 1, ny});
  Grid corner = u.view({2, 1}, {4, 2});
  EXPECT_EQ(corner.read(), (std::vector{start(1, 1), start(2, 1)}));
  corner.write({{7, 8}, {7, 8}});
  EXPECT_EQ(u.read(), on_grid([](int x, int y) {
              return y == 1 && x / 2 == 1 ? Int2{7, 8} : start(std::max(x - 1, 0), y);
            }));
}

TEST_P(Components, CloneSwapAndReset) {
  Grid u = started();
  u.set_name("u");
  Grid v = u.clone();
  EXPECT_EQ(v.name(), "u");
  EXPECT_EQ(v.storage(), GetParam());
  Program([&] {
    v = u(1, 0);
    swap(u, v);
  }).run(2);
  std::swap(u, v);
  EXPECT_EQ(u.read(), on_grid([](int x, int y) { return start((x + 1) % nx, y); }));
  EXPECT_EQ(v.read(), on_grid([](int x, int y) { return start((x + 2) % nx, y); }));
  u.reset(v);
  v.write(on_grid(start));
  EXPECT_EQ(u.read(), on_grid(start));
}

TEST_P(Components, AFieldMadeInAProgramStartsEachStepAtZero) {
  Grid u = started();
  Program([&] {
    Grid scratch(device(), {nx, ny}, {}, GetParam());
    scratch.component(1) += 5;
    u += scratch;
  }).run(3);
  EXPECT_EQ(u.read(), on_grid([](int x, int y) {
              return Int2{start(x, y)[0], start(x, y)[1] + 15};
            }));
}

TEST_P(Components, ElementsKeepTheValueThatTheyHad) {
  Grid u = started(), v = started();
  for_each({nx, ny}, [&](const Index& x, const Index& y) {
    auto old = u.at(x, y);
    u.at(x, y) = {old[1], old[0]};
    u.at(x, y)[0] += 1;
    old[0] = 2 * old[0];
    old += 1;
    v.at(x, y) = old;
  });
  EXPECT_EQ(u.read(), on_grid([](int x, int y) {
              return Int2{start(x, y)[1] + 1, start(x, y)[0]};
            }));
  EXPECT_EQ(v.read(), on_grid([](int x, int y) {
              return Int2{2 * start(x, y)[0] + 1, start(x, y)[1] + 1};
            }));
}

TEST_P(Components, BadInputThrowsAndLosesNothing) {
  Grid u = started(), small(device(), {3, 3}, {}, GetParam());
  Grid other(device(), {nx, ny}, {}, both_storages[GetParam() == both_storages[0]]);
  EXPECT_TRUE(throws_with([&] { u.write(std::vector<Int2>(7)); }, "7", "95"));
  EXPECT_TRUE(throws_with([&] { u.write_async(std::vector<Int2>(7)); }, "7", "95"));
  EXPECT_TRUE(throws_with([&] { u = {0, small.component(0)}; }, "19 x 5", "3 x 3"));
  EXPECT_TRUE(throws_with([&] { swap(u, small); }, "19 x 5", "3 x 3"));
  EXPECT_TRUE(throws_with([&] { swap(u, other); }, "interleaved"));
  const Grid taken = std::move(small);
  EXPECT_TRUE(throws_with([&] { small = 1; }, "moved from"));  // NOLINT(bugprone-use-after-move)
  EXPECT_EQ(u.read(), on_grid(start));
}

Particle particle(int i) {
  const auto x = static_cast<float>(i);
  const auto small = static_cast<std::int16_t>(-i);
  return {
      static_cast<std::uint8_t>(i), {x, 2 * x, -x}, x / 4, {i % 3, x / 2}, {small, 9}, i % 2 == 0};
}

TEST_P(Components, StructMembersInStatements) {
  std::vector<Particle> right = tabulate<Particle>(cells, particle);
  Array<Particle> p(device(), right, {}, GetParam());
  Program([&] {
    const Expr<Particle> old = p;
    p.member(&Particle::position) += old.charge * vec(old.index.b, 1, 0);
    p.member(&Particle::index).member(&Pair::a) = select(old.alive, old.history[0], 70);
    p.member(&Particle::history).component(1) += 1;
  }).run();
  for (Particle& each : right) {
    each.position[0] += each.charge * each.index.b;
    each.position[1] += each.charge;
    each.index.a = each.alive ? each.history[0] : 70;
    each.history[1] += 1;
  }
  EXPECT_EQ(p.read(), right);
  EXPECT_EQ(p.member(&Particle::index).read(),
            tabulate<Pair>(cells, [&](int i) { return right[i].index; }));
}

TEST_P(Components, StructMembersInKernels) {
  Array<Particle> p(device(), tabulate<Particle>(cells, particle), {}, GetParam());
  Array<Pair> total(device(), 1, {}, GetParam());
  for_each(cells, [&](const Index& i) {
    Var<Particle> v = select(i < 90, p[i], particle(7));
    if_(v.alive, [&] { v.index = {v.index.a + 10, 0.5}; });
    p[i] = v;
    p[i].position[2] = p[i].charge;
    p[i].size += 200;
    atomic_add(total[0].a, 2);
  });
  EXPECT_EQ(p.read(), tabulate<Particle>(cells, [](int i) {
              Particle right = particle(i < 90 ? i : 7);
              if (right.alive) right.index = {right.index.a + 10, 0.5};
              right.position[2] = right.charge;
              right.size += 200;
              return right;
            }));
  EXPECT_EQ(total.read()[0], (Pair{2 * cells, 0}));
}

#pragma pack(push, 1)
struct Packed {
  std::uint8_t flag;
  float value;
};
#pragma pack(pop)
HEDDLE_STRUCT(Packed, flag, value);

TEST(Structs, APackedOneIsRefused) {
  EXPECT_TRUE(throws_with([] { Array<Packed>(device(), 4); }, "float", "byte 1", "not aligned"));
}

TEST(Populations, NineteenStreamAndKeepTheirMass) {
  constexpr int count = 19, n = 23;
  using Populations = Vec<int, count>;
  Field<Populations, 2> f(device(), {n, 2}, Boundary::periodic());
  Field<int, 2> density(device(), {n, 2});
  const auto value = [](int i, int q) { return (i + n) % n * (q + 1); };
  const auto populations = [&](int steps) {
    return tabulate<Populations>(2 * n, [&](int i) {
      Populations cell;
      for (int q = 0; q < count; ++q) cell[q] = value(i - steps * (q % 3 - 1), q);
      return cell;
    });
  };
  f.write(populations(0));
  Program([&] {
    Expr<Populations> arrived;
    for (int q = 0; q < count; ++q) arrived[q] = f.component(q)(1 - q % 3, 0);
    f = arrived;
    density = sum_components(arrived);
  }).run(4);
  EXPECT_EQ(f.read(), populations(4));
  EXPECT_EQ(sum(density).get(), 2 * (n * (n - 1) / 2) * (count * (count + 1) / 2));
}

}  // namespace
}  // namespace heddle::test
