// What statements become, and what the verifier makes of a broken graph.
#include <gmock/gmock.h>

#include "small_steps.hpp"

namespace heddle::test {
namespace {

using ::testing::HasSubstr;
using Graph = SmallSteps;

TEST_F(Graph, AnExpressionReadsTheVersionThatItWasMadeFrom) {
  const auto& graph = graph_of([&] {
    const auto old = u(1) + 0.5;
    u = v;
    swap(u, w);
    v = old - u;
  });
  EXPECT_EQ(text(graph), R"(
u.3[x], over 8
  = v.1[x]
u.2, w.3, by a swap
v.4[x], over 8
  = ((u.0[x+1 wrap] + 0.5f) - u.2[x])
leaves u.2, v.4, w.3
)");
}

TEST_F(Graph, SpellsOutBoundaryRules) {
  const Array<float> walled = array("walled", Boundary::dirichlet(3));
  EXPECT_EQ(text(graph_of([&] { u = walled(-1); })), R"(
u.2[x], over 8
  = select((((x * 1) + -1) <= -1), ((3.0f + 3.0f) - walled.1[x-1 mirror]), walled.1[x-1 mirror])
leaves u.2
)");
}

TEST_F(Graph, HoldsItemsAndCalledPrograms) {
  const Program smooth([&] { u = u(1) + u(-1); });
  const auto& graph = graph_of([&] {
    for_each(8, [&](const Index& i) { u[i] = v[7 - i]; });
    smooth.run(3);
  });
  EXPECT_EQ(text(graph), R"(
u.2, by a for_each on v.0, u.1
u.3, by 3 steps on u.2
  u.1[x], over 8
    = (u.0[x+1 wrap] + u.0[x-1 wrap])
  leaves u.1
leaves u.3
)");
}

TEST_F(Graph, TheVerifierFindsAReadBeforeItsWrite) {
  const auto& graph = graph_of([&] {
    v = u(1);
    w = v(1);
  });
  EXPECT_EQ(fault_in(graph.with_nodes({graph[1], graph[0]})),
            "node 0 reads a version that its grid has not held");
}

TEST_F(Graph, TheVerifierFindsASecondWriteAndAMissingEdge) {
  const auto& graph = graph_of([&] { v = u(1) + w; });
  EXPECT_THAT(fault_in(graph.with_nodes({graph[0], graph[0]})), HasSubstr("exists already"));
  detail::GraphNode node = graph[0];
  node.reads.pop_back();
  EXPECT_THAT(fault_in(graph.with_nodes({node})), HasSubstr("other edges"));
}

}  // namespace
}  // namespace heddle::test
