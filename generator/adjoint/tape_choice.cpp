#include "generator/adjoint/tape_choice.hpp"

// g++ doubts the iterators of Boost.Graph once it has inlined them.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif
#include <boost/graph/adjacency_list.hpp>
#include <boost/graph/boykov_kolmogorov_max_flow.hpp>
#pragma GCC diagnostic pop

#include <climits>

namespace heddle::detail::autodiff {
namespace {

/// An item is an edge from its vertex `2 * item` to the next.
class Network {
 public:
  explicit Network(std::size_t items)
      : graph_(2 * items + 2), source(2 * items), sink(source + 1) {}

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

/// Its operation, if it can be computed again. A Scalar is too small to be worth that, and might be
/// rounded in another way.
const Operation* repeatable_producer(const ValueGraph& graph, ValueId id) {
  const Value& value = graph.values[id];
  if (value.producer < 0 || (value.held_after >= 0 && graph.member_of(id).grid->shape.rank == 0))
    return nullptr;
  const Operation& operation = graph.operations[value.producer];
  return operation.kind >= Operation::Kind::opaque || operation.is_given ? nullptr : &operation;
}

/// Whether the step's own field can serve the read. A swap may have moved a value that is read
/// round the ends out of a field that has other rules, and a blocked field's ghost cells serve one
/// rule.
bool can_read_in_place(const ValueGraph& graph, const Access& read) {
  if (read.version < 0 || graph.values[read.version].held_after < 0) return false;
  const Member& member = graph.member_of(read.version);
  for (int axis = 0; axis < member.grid->shape.rank; ++axis) {
    if ((member.wraps >> axis & 1) != 0 && !member.grid->is_periodic(axis) &&
        read.placement.axes[axis].origin != 0)
      return false;
  }
  return !member.grid->layout.is_blocked();
}

/// For each term, after how many statements the step's fields have all that it reads.
std::vector<int> times_ready(const ValueGraph& graph) {
  const Formula& formula = graph.formula;
  std::vector<int> ready(formula.size());
  for (TermId id = 0; id < formula.size(); ++id) {
    const Term& term = formula[id];
    for (const TermId operand : term.operands) ready[id] = std::max(ready[id], ready[operand]);
    if (term.op == Op::read) {
      const Access& read = formula.access(id);
      ready[id] = can_read_in_place(graph, read) ? graph.values[read.version].held_after : INT_MAX;
    }
    // On its own, it could fail a guard in a branch that the step throws away.
    if ((term.op == Op::divide || term.op == Op::modulo) && !is_floating(term.type) &&
        formula[term.operands[1]].op != Op::constant)
      ready[id] = INT_MAX;
  }
  return ready;
}

/// For each term, the operation with which the step can store it; or null.
std::vector<const Operation*> keepers_of_terms(const ValueGraph& graph, const Wanted& wanted) {
  const Formula& formula = graph.formula;
  struct Uses {
    const Operation *any = nullptr, *keeper = nullptr;
    bool differ_in_cells = false;
  };
  std::vector<Uses> uses(formula.size());
  const auto add = [&](TermId id, const Uses& more) {
    Uses& own = uses[id];
    if (more.any == nullptr) return;
    if (own.any == nullptr) own.any = more.any;
    own.differ_in_cells |= more.differ_in_cells || own.any->shape != more.any->shape ||
                           own.any->wraps != more.any->wraps;
    if (own.keeper == nullptr || (more.keeper != nullptr && more.keeper < own.keeper))
      own.keeper = more.keeper;
  };
  for (const auto& [term, operation] : wanted.terms) add(term, {operation});
  for (const Operation& operation : graph.operations) {
    for (const TermId root : operation.roots()) {
      const bool is_run = graph.values[operation.result].held_after >= 0 && !operation.is_given;
      add(root, {&operation, is_run && operation.shape.rank > 0 ? &operation : nullptr});
    }
  }
  const std::vector<int> ready = times_ready(graph);
  std::vector<const Operation*> keepers(formula.size());
  for (TermId id = formula.size(); id-- > 0;) {
    const Uses& own = uses[id];
    for (const TermId operand : formula[id].operands) add(operand, own);
    // A gather's first operand is no number, but a place to count from.
    const bool is_read = formula[id].op == Op::read;
    if (own.keeper != nullptr && !own.differ_in_cells && !is_read &&
        is_floating(formula[id].type) && ready[id] <= own.keeper->statement)
      keepers[id] = own.keeper;
  }
  return keepers;
}

/// The values, and after them the terms.
class Items {
 public:
  Items(const ValueGraph& graph, const MemberFlags& written, std::vector<const Operation*> keepers)
      : graph_(graph), written_(written), keepers_(std::move(keepers)) {}

  int size() const { return of(graph_.formula.size()); }
  int of(TermId term) const { return static_cast<int>(graph_.values.size()) + term; }
  bool is_term(int item) const { return item >= of(0); }
  PlacedTerm term_of(int item) const { return {item - of(0), keepers_[item - of(0)]}; }
  bool is_constant(int item) const {
    return !is_term(item) && graph_.values[item].producer < 0 &&
           !written_[graph_.values[item].member];
  }

  double bytes(int item) const {
    if (!is_term(item)) {
      return graph_.values[item].held_after < 0
                 ? Network::unlimited
                 : static_cast<double>(graph_.member_of(item).bytes());
    }
    const auto [term, keeper] = term_of(item);
    return keeper == nullptr
               ? Network::unlimited
               : static_cast<double>(keeper->shape.cells() * size_of(graph_.formula[term].type));
  }

  /// Those that it is computed from, if it can be.
  std::optional<std::vector<int>> sources_of(int item) const {
    std::vector<int> sources;
    if (is_term(item)) {
      const TermId id = term_of(item).term;
      for (const TermId operand : graph_.formula[id].operands) sources.push_back(of(operand));
      if (graph_.formula[id].op == Op::read && graph_.formula.access(id).version >= 0)
        sources.push_back(graph_.formula.access(id).version);
    } else if (!is_constant(item)) {
      const Operation* operation = repeatable_producer(graph_, item);
      if (operation == nullptr) return std::nullopt;
      for (const TermId root : operation->roots()) sources.push_back(of(root));
      if (operation->keeps_cells) sources.push_back(operation->before);
    }
    return sources;
  }

  /// Visits the wanted ones, and the sources that a visit gives, once each.
  void follow(const Wanted& wanted, Callback<std::vector<int>(int)> visit) const {
    std::vector<bool> is_seen(size());
    for (std::vector<int> open = of(wanted); !open.empty();) {
      const int item = open.back();
      open.pop_back();
      if (is_seen[item]) continue;
      is_seen[item] = true;
      std::ranges::copy(visit(item), std::back_inserter(open));
    }
  }

  std::vector<int> of(const Wanted& wanted) const {
    std::vector<int> items = wanted.values;
    for (const PlacedTerm& each : wanted.terms) items.push_back(of(each.term));
    return items;
  }

 private:
  const ValueGraph& graph_;
  const MemberFlags& written_;
  std::vector<const Operation*> keepers_;
};

}  // namespace

TapeChoice::TapeChoice(const ValueGraph& graph, const Wanted& wanted, const MemberFlags& written,
                       bool may_store_terms) {
  const Items items(graph, written,
                    may_store_terms ? keepers_of_terms(graph, wanted)
                                    : std::vector<const Operation*>(graph.formula.size()));
  const auto entry = [](int item) { return 2 * static_cast<std::size_t>(item); };
  // Its edges run against time.
  Network network(items.size());
  for (const int item : items.of(wanted)) network.join(network.sink, entry(item));
  items.follow(wanted, [&](int item) {
    network.join(entry(item), entry(item) + 1, items.bytes(item));
    const auto sources = items.sources_of(item);
    if (!sources) network.join(entry(item) + 1, network.source);
    for (const int source : sources.value_or(std::vector<int>()))
      network.join(entry(item) + 1, entry(source));
    return sources.value_or(std::vector<int>());
  });
  network.cut();
  items.follow(wanted, [&](int item) {
    const auto sources =
        network.is_past_cut(entry(item) + 1) ? items.sources_of(item) : std::nullopt;
    if (!items.is_term(item)) {
      (items.is_constant(item) ? constant : sources ? recomputed : stored).push_back(item);
    } else if (!sources) {
      stored_terms.push_back(items.term_of(item));
    }
    return sources.value_or(std::vector<int>());
  });
  for (std::vector<ValueId>* list : {&constant, &stored, &recomputed}) std::ranges::sort(*list);
  std::ranges::sort(stored_terms, {}, &PlacedTerm::term);
}

}  // namespace heddle::detail::autodiff
