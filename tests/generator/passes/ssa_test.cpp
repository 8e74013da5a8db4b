// Each pass over a kernel, with the form before and after it, and the kernel's verifier.
#include <gmock/gmock.h>

#include "generator/ir/barriers.hpp"
#include "generator/ir/batch_divisions.hpp"
#include "generator/ir/builder.hpp"
#include "generator/ir/join_accesses.hpp"
#include "generator/ir/print_ssa.hpp"
#include "generator/ir/scalarise.hpp"
#include "generator/ir/verify_ssa.hpp"

namespace heddle::detail {
namespace {

using ::testing::HasSubstr;

class Ssa : public ::testing::Test {
 protected:
  static std::string text(const Kernel& kernel) {
    EXPECT_EQ(fault_in(kernel), "");
    return '\n' + to_text(kernel);
  }
  void SetUp() override { b.kernel().summary = "Small."; }
  Value is_first() { return b.apply(Op::equal, item, b.index(0)); }

  Builder b;
  int u = b.add_memory({.type = Type::f32, .name = "u", .written = true});
  Value item = b.id(Code::global_id, 0, 4);
};

TEST_F(Ssa, ScalarisingKeepsOnlyAlignedAccessesWhole) {
  const Value place = b.times(item, 2), cells = b.load(u, place, 2, true);
  b.store(u, place, b.apply(Op::multiply, cells, cells), 2, true);
  EXPECT_EQ(text(b.kernel()), R"(
kernel: Small.
  %1: int32_t = global_id.0
  %2: int32_t = multiply %1 2
  %3: float x 2 = load u#0 %2 aligned
  %4: float x 2 = multiply %3 %3
  store u#0 %4 %2 aligned
)");
  EXPECT_EQ(text(scalarise(b.kernel())), R"(
kernel: Small.
  %1: int32_t = global_id.0
  %2: int32_t = multiply %1 2
  %3: float x 2 = load u#0 %2 aligned
  %4: float = extract.0 %3
  %5: float = extract.1 %3
  %6: float = multiply %4 %4
  %7: float = multiply %5 %5
  %8: float x 2 = compose %6 %7
  store u#0 %8 %2 aligned
)");
}

TEST_F(Ssa, ElementsThatFillAnAlignedVectorAreJoined) {
  const Value even = b.times(item, 2), odd = b.plus(even, 1), next = b.plus(even, 2);
  const Value second = b.load(u, odd), first = b.load(u, even), third = b.load(u, next);
  b.store(u, even, b.apply(Op::add, second, third));
  b.store(u, odd, first);
  EXPECT_EQ(text(with_accesses_joined(b.kernel())), R"(
kernel: Small.
  %1: int32_t = global_id.0
  %2: int32_t = multiply %1 2
  %3: int32_t = add %2 2
  %4: float x 2 = load u#0 %2 aligned
  %5: float = extract.0 %4
  %6: float = extract.1 %4
  %7: float = load u#0 %3
  %8: float = add %6 %7
  %9: float x 2 = compose %8 %5
  store u#0 %9 %2 aligned
)");
}

TEST_F(Ssa, NoAccessIsJoinedPastOneThatMayMeetIt) {
  const Value even = b.times(item, 2), odd = b.plus(even, 1), first = b.load(u, even);
  b.store(u, even, b.apply(Op::add, first, first));
  b.store(u, b.times(item, 4), first);
  b.store(u, odd, first);
  b.store(u, even, b.load(u, odd));
  EXPECT_EQ(text(with_accesses_joined(b.kernel())), text(b.kernel()));
}

TEST_F(Ssa, IndependentDivisionsShareOneBranch) {
  const Value a = b.load(u, item), two = b.constant(Type::f32, floating_literal(Type::f32, 2));
  const Value quotient = b.apply(Op::divide, two, a), later = b.apply(Op::divide, a, quotient);
  const Value root = b.apply(Op::sqrt, Type::f32, {b.apply(Op::divide, a, two)});
  b.store(u, item, b.apply(Op::add, later, root));
  EXPECT_EQ(text(with_divisions_batched(b.kernel())), R"(
kernel: Small.
  %1: int32_t = global_id.0
  %2: float = load u#0 %1
  %3: float = estimate divide 2.0f %2
  %4: bool = is_exact true %3 2.0f
  declare quotient#1 %3
  %5: float = divide %2 2.0f
  %6: float = estimate sqrt %5
  %7: bool = is_exact %4 %6 %5
  declare root#2 %6
  %8: bool = bit_not %7
  branch %8
    %9: float = seldom divide 2.0f %2
    store quotient#1 %9
    %10: float = seldom sqrt %5
    store root#2 %10
  %11: float = load quotient#1
  %12: float = load root#2
  %13: float = divide %2 %11
  %14: float = add %13 %12
  store u#0 %14 %1
)");
}

TEST_F(Ssa, FencesSurroundControlFlowThatHoldsABarrier) {
  b.loop(b.index(0), b.index(3), b.index(1), "round", [&](Value round) {
    b.store(u, item, b.load(u, round));
    b.barrier();
    b.store(u, round, b.load(u, item));
  });
  EXPECT_EQ(text(b.kernel()), R"(
kernel: Small.
  %1: int32_t = global_id.0
  loop %2 0 3 1
    %2: int32_t = counter
    %3: float = load u#0 %2
    store u#0 %3 %1
    barrier.1
    %4: float = load u#0 %1
    store u#0 %4 %2
)");
  fence_control_flow(b.kernel());
  EXPECT_EQ(text(b.kernel()), R"(
kernel: Small.
  %1: int32_t = global_id.0
  barrier
  loop %2 0 3 1
    barrier
    %2: int32_t = counter
    %3: float = load u#0 %2
    store u#0 %3 %1
    barrier.1
    %4: float = load u#0 %1
    store u#0 %4 %2
    barrier
  barrier
)");
}

TEST_F(Ssa, TheVerifierFindsAValueOutsideItsBlock) {
  Value inner = no_value;
  b.branch(is_first(), [&] { b.store(u, b.index(1), inner = b.load(u, item)); });
  EXPECT_EQ(fault_in(b.kernel()), "");
  b.store(u, item, inner);
  EXPECT_THAT(fault_in(b.kernel()), HasSubstr("outside the block that defines it"));
}

TEST_F(Ssa, TheVerifierFindsMixedTypes) {
  const Value cell = b.load(u, item), square = b.apply(Op::multiply, cell, cell);
  b.kernel().instructions[square].operands[1] = item;
  EXPECT_THAT(fault_in(b.kernel()), HasSubstr("another type than its result"));
}

}  // namespace
}  // namespace heddle::detail
