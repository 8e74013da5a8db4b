// Each transform of a graph, with the form before and after it.
#include "generator/graph/graph_writer.hpp"
#include "generator/transform/compute_again.hpp"
#include "generator/transform/cut_for_ranks.hpp"
#include "generator/transform/dead_values.hpp"
#include "generator/transform/delay_observers.hpp"
#include "generator/transform/inline_calls.hpp"
#include "generator/transform/passing_values.hpp"
#include "generator/transform/reorder.hpp"
#include "generator/transform/unroll.hpp"
#include "small_steps.hpp"

namespace heddle::test {
namespace {

class Transforms : public SmallSteps {
 protected:
  static const detail::GridRef& grid_of(const Array<float>& field) {
    return detail::Inside::handle(field)->grid;
  }

  /// As if every shifted read reached another rank.
  std::string segments_of(const detail::StepGraph& graph) const {
    const auto shifted_reads = [&](const detail::GraphNode& node) {
      std::vector<detail::TermId> reads = node.reads;
      std::erase_if(reads, [&](detail::TermId id) { return graph.edge(id).origins()[0] == 0; });
      return reads;
    };
    const auto make_like = [&](const detail::GridRef&) { return grid_of(kept); };
    std::string all;
    for (const auto& segment : cut_for_ranks(graph, {shifted_reads, make_like}))
      all += text(*segment);
    return all;
  }

  static std::string unrolled(const detail::StepGraph& graph, int steps) {
    const detail::CellStep step(graph, context_of(graph));
    return '\n' +
           to_text(graph, unroll(stencils_of(step, {0, graph.size(), true}, context_of(graph)),
                                 steps, {}));
  }

  Array<float> kept = array("kept");
};

TEST_F(Transforms, DeadValuesGo) {
  const auto& graph = graph_of([&] {
    Array<float> scratch = array("scratch");
    scratch = u(-1);
    v = scratch;
    v = u(1);
  });
  EXPECT_EQ(text(graph), R"(
scratch.3[x], over 8
  = 0.0f
scratch.4[x], over 8
  = u.1[x-1 wrap]
v.5[x], over 8
  = scratch.4[x]
v.6[x], over 8
  = u.1[x+1 wrap]
leaves v.6
)");
  EXPECT_EQ(text(without_dead_values(graph)), R"(
v.6[x], over 8
  = u.1[x+1 wrap]
leaves v.6
)");
}

TEST_F(Transforms, AnUpdateWaitsForTheSweepThatReadsItsFieldsAnyway) {
  Scalar<float> b(device);
  b.set_name("b");
  const Array<float> q = array("q");
  const auto& graph = graph_of([&] {
    u += w;
    v -= q;
    b = sum(v * v);
    w = v - b * w;
  });
  EXPECT_EQ(text(graph), R"(
u.6[x], over 8
  = (u.0[x] + w.1[x])
v.7[x], over 8
  = (v.2[x] - q.3[x])
s4.8, the sum over 8
  = (v.7[x] * v.7[x])
b.9
  = s4.8
w.10[x], over 8
  = fma(negate(b.9), w.1[x], v.7[x])
leaves u.6, w.10, v.7, b.9
)");
  EXPECT_EQ(text(reordered(graph, context_of(graph))), R"(
v.7[x], over 8
  = (v.2[x] - q.3[x])
s4.8, the sum over 8
  = (v.7[x] * v.7[x])
b.9
  = s4.8
u.6[x], over 8, in a new kernel
  = (u.0[x] + w.1[x])
w.10[x], over 8
  = fma(negate(b.9), w.1[x], v.7[x])
leaves u.6, w.10, v.7, b.9
)");
}

TEST_F(Transforms, UnrollingGivesEachStepALevel) {
  const auto& graph = graph_of([&] {
    v = u(-1) + u(1);
    swap(u, v);
  });
  EXPECT_EQ(text(graph), R"(
v.2[x], over 8
  = (u.1[x-1 wrap] + u.1[x+1 wrap])
u.2, v.1, by a swap
leaves v.1, u.2
)");
  EXPECT_EQ(unrolled(graph, 2), R"(
2 steps over 8
level with a halo of (2) before and (2) after
  a0 = u.1[x]
level with a halo of (1) before and (1) after
  a1 = (a0[x-1] + a0[x+1])
level with a halo of (0) before and (0) after
  a2 = (a1[x-1] + a1[x+1])
leaves a1 in v.1[x]
leaves a2 in u.2[x]
)");
}

TEST_F(Transforms, AFluxIsOneValueHoweverItIsWrittenUntilASweepComputesItAgain) {
  const Array<float> walled = array("walled", Boundary::nearest());
  const auto flux = [](const Expr<float>& a, const Expr<float>& b) { return log(a + b); };
  const auto& graph = graph_of([&] { u = flux(walled, walled(1)) - flux(walled(-1), walled); });
  EXPECT_EQ(text(graph), R"(
shared0.2[x], over 9
  = log((walled.1[x-1 clamp] + walled.1[x]))
u.3[x], over 8
  = (shared0.2[x+1] - shared0.2[x])
leaves u.3
)");
  EXPECT_EQ(text(with_cheap_values_computed_again(graph, {})), R"(
u.3[x], over 8
  = (log((walled.1[x] + walled.1[x+1 clamp])) - log((walled.1[x-1 clamp] + walled.1[x])))
leaves u.3
)");
}

TEST_F(Transforms, CallsOfFewStepsAreInlined) {
  const Program few([&] { u = u(1); }), many([&] { v = v(1); });
  const auto graph = std::make_shared<const detail::StepGraph>(graph_of([&] {
    few.run(2);
    many.run(5);
  }));
  EXPECT_EQ(text(*with_calls_inlined(graph).graph), R"(
u.2[x], over 8
  = u.0[x+1 wrap]
u.3[x], over 8
  = u.2[x+1 wrap]
v.4, by 5 steps on v.1
  v.1[x], over 8
    = v.0[x+1 wrap]
  leaves v.1
leaves u.3, v.4
)");
}

TEST_F(Transforms, AnObserverWaitsForWhatCanFuseAcrossIt) {
  const auto& graph = graph_of([&] {
    v = u;
    for_each(1, [&](const Index&) { w[0] = v[3]; });
    u = 2 * u;
  });
  const detail::StepGraph delayed = with_observers_delayed(graph);
  EXPECT_NE(delayed[2].items, nullptr);
  EXPECT_EQ(delayed[1].target().grid, grid_of(u).get());
}

TEST_F(Transforms, AStageIsPrivateUntilTheLastStep) {
  const auto& graph = graph_of([&] {
    v = u(1) - u;
    u += v - v(-1);
  });
  const detail::StepGraphRef inner = with_passing_values_private(graph);
  ASSERT_NE(inner, nullptr);
  EXPECT_THAT(text(*inner), ::testing::EndsWith("leaves u.3\n"));
  EXPECT_EQ(with_passing_values_private(graph_of([&] {
              u += v;
              v = u(1);
            })),
            nullptr);
}

TEST_F(Transforms, UnrollingMakesSelectsOfViewsAndFaces) {
  Array<float> walled = array("walled", Boundary::mirror());
  const auto& graph = graph_of([&] {
    walled = walled(1);
    walled.view(2, 4) = 7;
  });
  EXPECT_EQ(text(graph), R"(
walled.1[x], over 8
  = walled.0[x+1 mirror]
walled.2[x+2 mirror], over 2
  = 7.0f
leaves walled.2
)");
  EXPECT_EQ(unrolled(graph, 1), R"(
1 steps over 8
level with a halo of (0) before and (1) after
  a0 = walled.0[x]
level with a halo of (0) before and (0) after
 only near 2 to 3
  a2 = select(bit_and(bit_and(true, (2 <= x)), (x < 4)), 7.0f, select((x == 7), a0[x], a0[x+1]))
leaves a2 in walled.2[x]
)");
}

TEST_F(Transforms, RanksAreCutBeforeANewValueCrossesBetweenThem) {
  const auto& graph = graph_of([&] {
    v = u(1);
    w = v + u(-1);
    u = v(-1);
  });
  EXPECT_EQ(text(graph), R"(
v.3[x], over 8
  = u.1[x+1 wrap]
w.4[x], over 8
  = (v.3[x] + u.1[x-1 wrap])
u.5[x], over 8
  = v.3[x-1 wrap]
leaves v.3, u.5, w.4
)");
  EXPECT_EQ(segments_of(graph), R"(
v.3[x], over 8
  = u.1[x+1 wrap]
w.4[x], over 8
  = (v.3[x] + u.1[x-1 wrap])
leaves v.3, w.4

u.2[x], over 8
  = v.1[x-1 wrap]
leaves u.2
)");
}

TEST_F(Transforms, AVersionThatOutlivesACutIsCopied) {
  const auto& graph = graph_of([&] {
    const auto old = u + 1;
    u = v;
    w = u(1) + old;
  });
  EXPECT_EQ(text(graph), R"(
u.3[x], over 8
  = v.1[x]
w.4[x], over 8
  = (u.3[x+1 wrap] + (u.0[x] + 1.0f))
leaves u.3, w.4
)");
  EXPECT_EQ(segments_of(graph), R"(
kept.2[x], over 8
  = u.0[x]
leaves kept.2

u.2[x], over 8
  = v.1[x]
leaves u.2

w.3[x], over 8
  = (u.1[x+1 wrap] + (kept.2[x] + 1.0f))
leaves w.3
)");
}

TEST_F(Transforms, AGraphMovesToOtherGrids) {
  const auto& graph = graph_of([&] { u += v(1); });
  const auto other = [&](const detail::GridRef& grid) {
    return grid == grid_of(u) ? grid_of(kept) : grid;
  };
  EXPECT_EQ(text(graph), R"(
u.2[x], over 8
  = (u.0[x] + v.1[x+1 wrap])
leaves u.2
)");
  EXPECT_EQ(text(*on_other_grids(graph, other)), R"(
kept.2[x], over 8
  = (kept.0[x] + v.1[x+1 wrap])
leaves kept.2
)");
}

}  // namespace
}  // namespace heddle::test
