// Each pass that makes or changes a schedule, with the form before and after it.
#include "generator/schedule/fuse.hpp"
#include "generator/schedule/hazards.hpp"
#include "generator/transform/blocks.hpp"
#include "small_steps.hpp"

namespace heddle::test {
namespace {

class Scheduling : public SmallSteps {
 protected:
  static detail::StepSchedule placed(const detail::StepGraph& graph) {
    detail::StepSchedule schedule = fuse(graph, context_of(graph));
    place_outputs(schedule);
    return schedule;
  }
};

TEST_F(Scheduling, FusionPassesAValueInARegister) {
  const auto& graph = graph_of([&] {
    v = sqrt(u);
    w = v + 1;
    u = v(1);
  });
  EXPECT_EQ(text(graph), R"(
v.3[x], over 8
  = sqrt(u.1[x])
w.4[x], over 8
  = (v.3[x] + 1.0f)
u.5[x], over 8
  = v.3[x+1 wrap]
leaves v.3, u.5, w.4
)");
  EXPECT_EQ(text(fuse(graph, context_of(graph))), R"(
stage over 8
  t1 = sqrt(u.1[x])
  v.3[x] = t1
  w.4[x] = (t1 + 1.0f)
stage over 8
  u.5[x] = v.3[x+1 wrap]
)");
}

TEST_F(Scheduling, WhatANeighbourStillReadsGoesToASecondBuffer) {
  const auto& graph = graph_of([&] {
    u = u(1);
    v += 1;
  });
  EXPECT_EQ(text(fuse(graph, context_of(graph))), R"(
stage over 8
  u.2[x] = u.0[x+1 wrap]
  v.3[x] = (v.1[x] + 1.0f)
)");
  EXPECT_EQ(text(placed(graph)), R"(
stage over 8
  u.2[x] = u.0[x+1 wrap]
  v.3[x] = (v.1[x] + 1.0f)
  u.2 goes to a second buffer
)");
}

TEST_F(Scheduling, OppositeShiftsTradePlaces) {
  const auto& graph = graph_of([&] {
    const auto left = u(-1) + 1, right = v(1) + 2;
    u = left;
    v = right;
  });
  const auto in_phase = [&](detail::InPlacePhase phase) {
    detail::StepSchedule schedule = placed(graph);
    stream_in_place(schedule, phase, context_of(graph));
    return text(schedule);
  };
  using enum detail::InPlacePhase;
  EXPECT_EQ(in_phase(off), R"(
stage over 8
  u.2[x] = (u.0[x-1 wrap] + 1.0f)
  v.3[x] = (v.1[x+1 wrap] + 2.0f)
  u.2 goes to a second buffer
  v.3 goes to a second buffer
)");
  EXPECT_EQ(in_phase(scatter), R"(
stage over 8
  v.3[x+1 wrap] = (u.0[x-1 wrap] + 1.0f)
  u.2[x-1 wrap] = (v.1[x+1 wrap] + 2.0f)
)");
  EXPECT_EQ(in_phase(gather), R"(
stage over 8
  u.2[x] = (v.1[x] + 1.0f)
  v.3[x] = (u.0[x] + 2.0f)
)");
  EXPECT_EQ(in_phase(restore_order), R"(
stage over 8
  u.2[x] = v.1[x+1 wrap]
  v.3[x+1 wrap] = u.0[x]
)");
}

TEST_F(Scheduling, BlockedFieldsAreSweptBySlot) {
  Array<float> a(device, 8, Boundary::periodic(), Layout::blocked(4));
  Array<float> b(device, 8, Boundary::periodic(), Layout::blocked(4));
  a.set_name("a");
  b.set_name("b");
  detail::StepSchedule schedule = placed(graph_of([&] { b = a(1); }));
  EXPECT_EQ(text(schedule), R"(
stage over 8
  b.2[x] = a.1[x+1 wrap]
)");
  sweep_blocks(schedule);
  EXPECT_EQ(text(schedule), R"(
stage over 16
  first refreshes the rings for a.1[x+1 wrap]
  b.2[x] = a.1[x+1]
)");
}

}  // namespace
}  // namespace heddle::test
