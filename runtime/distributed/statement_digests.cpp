#include "runtime/distributed/statement_digests.hpp"

#include <algorithm>

#include "elements/boundary_rule.hpp"
#include "runtime/distributed/distribution.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace {

template <class... Figure>
void mix(std::uint64_t& digest, Figure... figures) {
  digest = fingerprint(std::array{static_cast<std::int64_t>(figures)...}, digest);
}

ScalarSource source_of(const GridRef& scalar, const Ranks& ranks) {
  const auto found = ranks.scalar_sources.find(scalar);
  const bool is_current =
      found != ranks.scalar_sources.end() && found->second.changed_at == scalar->changed_at;
  return is_current ? found->second : ScalarSource{};
}

void set_source(const GridRef& scalar, ScalarSource source, Ranks& ranks) {
  source.changed_at = scalar->changed_at;
  ranks.scalar_sources[scalar] = source;
  if (ranks.scalar_sources.size() <= 2 * ranks.live_scalar_sources) return;
  std::erase_if(ranks.scalar_sources, [](const auto& entry) { return entry.first.expired(); });
  ranks.live_scalar_sources = ranks.scalar_sources.size();
}

}  // namespace

class StatementDigests::Walk {
 public:
  explicit Walk(StatementDigests& digests) : statement_digests_(digests) {}

  void add(const Statement& statement) {
    digests_ = {};
    mix(digests_[form], statement.action.index());
    std::visit([this](const auto& action) { add(action); }, statement.action);
    statement_digests_.digests_.push_back(digests_);
  }

 private:
  void add(const FieldAssignment& assignment) {
    mix(digests_[form], assignment.reduction ? 1 + static_cast<int>(*assignment.reduction) : 0);
    if (assignment.target->grid->shape.rank > 0) add(*assignment.target);
    add(*assignment.value);
  }

  void add(const ItemKernel& kernel) {
    digests_[numbers] = fingerprint(kernel.group_size.value_or(Shape{}).extents, digests_[numbers]);
    for (const NodeRef& count : kernel.counts) add(*count);
    for_each_action(kernel.body, [this](const Action& action) {
      mix(digests_[form], action.kind, action.jump, action.body.size(), action.otherwise.size());
      if (action.node) add(*action.node);
    });
  }

  void add(const Exchange& exchange) {
    add(exchange.a);
    add(exchange.b);
  }

  /// The callee notes the rest when it runs.
  void add(const Call& call) {
    mix(digests_[numbers], call.steps, call.control ? call.control->count : 0);
    statement_digests_.uses_step_index_ |= call.is(Control::Kind::every);
  }
  void add(const RoutineCall& /*refused*/) {}

  void add(const Node& root) {
    visit_operands_first(
        root, [&](const Node& node) { return places_.contains(&node); },
        [&](const Node& node) {
          places_.emplace(&node, places_.size());
          add_contents(node);
        });
    mix(digests_[form], places_.at(&root));
  }

  void add_contents(const Node& node) {
    mix(digests_[form], node.op, node.type);
    for (const NodeRef& operand : node.operands) mix(digests_[form], places_.at(operand.get()));
    statement_digests_.uses_step_index_ =
        statement_digests_.uses_step_index_ || node.op == Op::step_index;
    // A read's bits are a time on this process's own clock.
    if (node.op != Op::read) mix(digests_[is_literal(node.op) ? numbers : form], node.bits);
    if (const auto* offsets = std::get_if<Coordinates>(&node.payload)) {
      digests_[views] = fingerprint(*offsets, digests_[views]);
    } else if (const ViewRef* view = node.view()) {
      add(**view);
    } else if (const Scratch* scratch = node.scratch()) {
      if (!places_.emplace(scratch, places_.size()).second) return;
      mix(digests_[tables], scratch->size);
      for (const std::uint64_t entry : scratch->entries) mix(digests_[tables], entry);
    } else if (node.op == Op::raw) {
      for (const std::string& piece : node.text().pieces)
        digests_[form] = fingerprint_of_bytes(piece, digests_[form]);
    }
  }

  void add(const View& view) {
    digests_[views] = fingerprint_of(view, digests_[views]);
    add(view.grid);
  }

  void add(const GridRef& grid) {
    if (is_distributed(*grid)) mix(digests_[form], distribution_of(*grid).number);
    if (!places_.emplace(grid.get(), places_.size()).second) return;
    if (grid->shape.rank == 0) statement_digests_.scalars_.push_back(grid);
    for_each_word_of_rules(*grid, [this](std::uint64_t word) { mix(digests_[boundaries], word); });
    grid->for_each_boundary_value([this](const View& value) { add(value); });
  }

  StatementDigests& statement_digests_;
  std::array<std::uint64_t, kinds> digests_{};
  std::unordered_map<const void*, std::size_t> places_;  // of nodes, tables and grids
};

StatementDigests::StatementDigests(std::span<const Statement> statements)
    : statements_(statements) {
  Walk walk(*this);
  for (const Statement& statement : statements) walk.add(statement);
}

std::uint64_t StatementDigests::digest() const {
  std::uint64_t all = 0;
  for (const auto& digests : digests_) {
    for (const std::uint64_t digest : digests) mix(all, digest);
  }
  return all;
}

void StatementDigests::note_statements(Ranks& ranks) const {
  constexpr std::array<const char*, kinds> names{
      "numbers in a statement", "views or shifts in a statement",
      "boundary rules or values for a statement's fields", "tables in a statement",
      "fields or operations in a statement"};
  for (std::size_t k = 0; k < statements_.size(); ++k) {
    for (std::size_t kind = 0; kind < kinds; ++kind)
      ranks.note({names[kind], statements_[k].where}, digests_[k][kind]);
  }
}

void StatementDigests::note_scalars(Ranks& ranks) const {
  for (const GridRef& scalar : scalars_) {
    const ScalarSource source = source_of(scalar, ranks);
    ranks.note({"numbers in a Scalar", source.where}, source.digest);
  }
}

void StatementDigests::run_on_scalars(Ranks& ranks, Callback<void()> run) const {
  std::vector<std::pair<GridRef, ScalarSource>> results;
  std::uint64_t inputs = digest();
  for (const GridRef& scalar : scalars_) mix(inputs, source_of(scalar, ranks).digest);
  for (const Statement& statement : statements_) {
    if (const auto* swap = std::get_if<Exchange>(&statement.action)) {
      results.emplace_back(swap->a, source_of(swap->b, ranks));
      results.emplace_back(swap->b, source_of(swap->a, ranks));
    } else {
      results.emplace_back(std::get<FieldAssignment>(statement.action).target->grid,
                           ScalarSource{inputs, statement.where});
    }
  }
  run();
  for (const auto& [scalar, source] : results) set_source(scalar, source, ranks);
}

}  // namespace heddle::detail
