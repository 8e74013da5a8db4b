// The interpreter against values worked out by hand. Nothing here runs on a device.
#include "interpreter.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <heddle/heddle.hpp>
#include <list>

#include "elements/recorder.hpp"

namespace heddle {
namespace {

using detail::Op;
using detail::Type;
using oracle::Bits;
using Ints = std::vector<int>;

class Interpreter : public testing::Test {
 protected:
  template <int N = 1>
  Field<int, N> field(const std::type_identity_t<detail::PerAxis<N>>& shape,
                      const Ints& values = {}, const Boundary& boundary = {}) {
    Field<int, N> result(device_, shape, boundary);
    std::ranges::copy(std::as_bytes(std::span(values)), cells(result).begin());
    return result;
  }

  template <int N>
  Ints values(const Field<int, N>& field) {
    Ints result(field.size());
    std::memcpy(result.data(), cells(field).data(), cells(field).size());
    return result;
  }

  void run(detail::Callback<void()> body, int steps = 1) {
    interpreter_.run(recordings_.emplace_back(detail::Recording{detail::record_program(body)}),
                     steps);
  }

 private:
  template <int N>
  oracle::Cells& cells(const Field<int, N>& field) {
    return interpreter_.cells(detail::Inside::handle(field)->grid);
  }

  Device device_ = Device::offline();
  std::list<detail::Recording> recordings_;
  oracle::Interpreter interpreter_;
};

TEST_F(Interpreter, FollowsBoundaryRulesAtAnyReach) {
  const auto shifted = [&](const Boundary& low, const Boundary& high, int offset) {
    auto u = field(3, {1, 2, 3}, low);
    u.set_boundary(0, Side::high, high);
    run([&] { u = u(offset + 5)(-5); });
    return values(u);
  };
  EXPECT_EQ(shifted(Boundary::periodic(), Boundary::periodic(), -7), (Ints{3, 1, 2}));
  EXPECT_EQ(shifted(Boundary::nearest(), Boundary::fixed(9), -1), (Ints{1, 1, 2}));
  EXPECT_EQ(shifted(Boundary::nearest(), Boundary::fixed(9), 2), (Ints{3, 9, 9}));
  EXPECT_EQ(shifted(Boundary::mirror(), Boundary::mirror(), 5), (Ints{1, 1, 2}));
  EXPECT_EQ(shifted(Boundary::mirror(), Boundary::fixed(9), -4), (Ints{9, 3, 2}));
  EXPECT_THROW(shifted(Boundary::none(), Boundary::nearest(), -1), std::exception);
}

TEST_F(Interpreter, TheHighestAxisWinsAtAFixedCorner) {
  auto u = field<2>({2, 2}, {1, 2, 3, 4}, Boundary::fixed(7));
  u.set_boundary(1, Side::low, Boundary::fixed(8));
  run([&] { u = u(-1, -1); });
  EXPECT_EQ(values(u), (Ints{8, 8, 7, 1}));
}

TEST_F(Interpreter, AViewReadsItsParentAndCountsFromItsCorner) {
  auto u = field(5, {10, 20, 30, 40, 50});
  auto inner = u.view(1, 4);
  run([&] { inner = (inner + cast<int>(inner.index(0)))(-1); });
  EXPECT_EQ(values(u), (Ints{10, 9, 20, 31, 50}));
}

TEST_F(Interpreter, AnExpressionKeepsItsValueAcrossStoresAndSwaps) {
  auto u = field(2, {1, 2}), v = field(2, {10, 20});
  run([&] {
    const Expr<int> old = u;
    u = u * 3;
    swap(u, v);
    u = u + old + sum(v);
  });
  EXPECT_EQ(values(u), (Ints{20, 31}));
  EXPECT_EQ(values(v), (Ints{3, 6}));
}

TEST_F(Interpreter, EachProgramCountsItsOwnSteps) {
  auto u = field(1), v = field(1);
  const Program inner([&] { u = 10 * u + cast<int>(step_index()); });
  const auto outer = [&] {
    inner.run(2);
    Array<int> fresh(v.device(), 1);
    fresh += cast<int>(step_index());
    v = 10 * v + fresh;
  };
  run(outer, 3);
  EXPECT_EQ(values(u), Ints{12345});
  EXPECT_EQ(values(v), Ints{12});
}

TEST_F(Interpreter, RunsLoopsAndJumps) {
  auto u = field(4);
  run([&] {
    for_each(4, [&](Index i) {
      if_(i == 3, [] { return_(); });
      Var<int> digits = 0;
      for_(7, 0, -1 - i, [&](Index k) {
        if_(k == 5, [] { continue_(); });
        if_(k == 2, [] { break_(); }).else_([&] { digits = 10 * digits + cast<int>(k); });
      });
      while_([&] { return digits > 1000; }, [&] { digits /= 2; });
      u[i] = digits;
    });
  });
  EXPECT_EQ(values(u), (Ints{955, 731, 741, 0}));
}

TEST_F(Interpreter, ItemsMeetAtBarriers) {
  auto u = field(6, {1, 2, 3, 4, 5, 6}), total = field(1, {100});
  run([&] {
    for_each_group(2, 3, [&](Index group, Index item) {
      LocalArray<int> tile(3);
      tile[item] = u[3 * group + item];
      barrier();
      u[3 * group + item] = tile[2 - item];
      atomic_add(total[0], tile[0]);
    });
  });
  EXPECT_EQ(values(u), (Ints{3, 2, 1, 6, 5, 4}));
  EXPECT_EQ(values(total), Ints{115});
}

TEST(InterpretedValues, IntegersWrapInTheirOwnWidth) {
  const auto signed_byte = [](Op op, int a, int b) {
    return static_cast<int>(oracle::compute(op, Type::i8, {Bits(a), Bits(b)}));
  };
  EXPECT_EQ(signed_byte(Op::add, 100, 100), -56);
  EXPECT_EQ(signed_byte(Op::add_sat, 100, 100), 127);
  EXPECT_EQ(signed_byte(Op::divide, -128, -1), -128);
  EXPECT_EQ(signed_byte(Op::modulo, -7, 2), -1);
  EXPECT_EQ(signed_byte(Op::shift_right, -16, 10), -4);
  EXPECT_EQ(signed_byte(Op::rotate, -127, 1), 3);
  EXPECT_EQ(signed_byte(Op::mul_hi, -100, 100), -40);
  EXPECT_EQ(signed_byte(Op::clz, 5, 0), 5);
}

TEST(InterpretedValues, ConversionsRoundAndSaturate) {
  using oracle::rounded;
  EXPECT_EQ(rounded(Type::u8, 300.5), 255U);
  EXPECT_EQ(rounded(Type::u8, -3), 0U);
  EXPECT_EQ(rounded(Type::i32, std::numeric_limits<float>::quiet_NaN()), 0U);
  EXPECT_EQ(rounded(Type::i32, 2.5, Rounding::nearest), 2U);
  EXPECT_EQ(rounded(Type::f32, 16777217), 0x4b800000U);
  EXPECT_EQ(rounded(Type::f32, 16777217, Rounding::up), 0x4b800001U);
  EXPECT_EQ(rounded(Type::f32, 1e300, Rounding::zero), 0x7f7fffffU);
  EXPECT_EQ(oracle::encode_half(1 + 0x1p-11), 0x3c00);
  EXPECT_EQ(oracle::encode_half(-65519), 0xfbff);
  EXPECT_EQ(oracle::encode_half(65520), 0x7c00);
  EXPECT_EQ(oracle::decode_half(1), 0x33800000U);
}

}  // namespace
}  // namespace heddle
