#include "generator/adjoint/tape_choice.hpp"

// g++ doubts the iterators of Boost.Graph once it has inlined them.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#pragma GCC diagnostic pop

#include <set>

namespace heddle::detail::autodiff {
namespace {

/// A value is an edge from its vertex `2 * value` to the next.
class Network {
 public:
  explicit Network(std::size_t values)
      : graph_(2 * values + 2), source(2 * values), sink(source + 1) {}

  static constexpr double unlimited = 1e30;

  void join(std::size_t from, std::size_t to, double capacity = unlimited) {
    const auto forth = add_edge(from, to, {capacity}, graph_).first;
    graph_[forth].reverse = add_edge(to, from, {0, 0, forth}, graph_).first;
  }

  /// Of the least cuts, it takes that nearest the sink.
  void cut() {
    colours_.resize(num_vertices(graph_));
    boykov_kolmogorov_max_flow(graph_, get(&Edge::capacity, graph_), get(&Edge::left, graph_),
                               get(&Edge::reverse, graph_), colours_.data(),
                               get(boost::vertex_index, graph_), sink, source);
  }
  bool is_past_cut(std::size_t vertex) const { return colours_[vertex] == boost::black_color; }

 private:
  struct Edge {
    double capacity = 0;
    double left = 0;
    boost::adjacency_list_traits<boost::vecS, boost::vecS>::edge_descriptor reverse = {};
  };
  boost::adjacency_list<boost::vecS, boost::vecS, boost::directedS, boost::no_property, Edge>
      graph_;
  std::vector<boost::default_color_type> colours_;

 public:
  const std::size_t source, sink;
};

/// Those that it is computed again from, if it can be. A Scalar is too small to be worth that, and
/// might be rounded in another way.
std::optional<std::vector<ValueId>> sources_of(const ValueGraph& graph, ValueId id) {
  const Value& value = graph.values[id];
  if (value.producer < 0 || (value.held_after >= 0 && graph.member_of(id).grid->shape.rank == 0))
    return std::nullopt;
  const Operation& operation = graph.operations[value.producer];
  if (operation.kind >= Operation::Kind::opaque || operation.is_given) return std::nullopt;
  std::vector<ValueId> sources = graph.values_read_by(operation.roots());
  if (operation.keeps_cells) sources.push_back(operation.before);
  return sources;
}

}  // namespace

TapeChoice::TapeChoice(const ValueGraph& graph, std::span<const ValueId> wanted,
                       const MemberFlags& written) {
  const auto is_constant = [&](ValueId id) {
    return graph.values[id].producer < 0 && !written[graph.values[id].member];
  };
  const auto entry = [](ValueId id) { return 2 * static_cast<std::size_t>(id); };
  // Its edges run against time.
  Network network(graph.values.size());
  std::set<ValueId, std::greater<>> needed(wanted.begin(), wanted.end());
  for (const ValueId id : wanted) network.join(network.sink, entry(id));
  for (const ValueId id : needed) {
    if (is_constant(id)) continue;
    network.join(entry(id), entry(id) + 1,
                 graph.values[id].held_after < 0
                     ? Network::unlimited
                     : static_cast<double>(graph.member_of(id).bytes()));
    const auto sources = sources_of(graph, id);
    if (!sources) network.join(entry(id) + 1, network.source);
    for (const ValueId source : sources.value_or(std::vector<ValueId>())) {
      network.join(entry(id) + 1, entry(source));
      needed.insert(source);
    }
  }
  network.cut();
  needed = {wanted.begin(), wanted.end()};
  for (const ValueId id : needed) {
    const auto sources = network.is_past_cut(entry(id) + 1) ? sources_of(graph, id) : std::nullopt;
    if (sources) needed.insert(sources->begin(), sources->end());
    std::vector<ValueId>& list = is_constant(id) ? constant : sources ? recomputed : stored;
    list.insert(list.begin(), id);
  }
}

}  // namespace heddle::detail::autodiff
