#include "generator/adjoint/substitution.hpp"

#include <algorithm>

#include "elements/moved_reads.hpp"
#include "elements/recorder.hpp"

namespace heddle::detail::autodiff {
namespace {

/// A call of more steps than this stays a call, which has no derivative.
constexpr std::int64_t max_unrolled_steps = 32;

/// Records them, with the statements of the Programs that they run in place of the calls.
void record_unrolled(std::span<const Statement> statements) {
  std::vector<std::size_t> starts;
  ReadMover mover([&](Node& read) { read.bits = starts[read.bits]; });
  for (std::size_t end = 0; const Statement& statement : statements) {
    const bool is_part = starts.size() < end;
    if (!is_part) end = after_whole(statements, starts.size());
    starts.push_back(recorded_statements().size());
    const auto* call =
        is_part || statement.substitute ? nullptr : std::get_if<Call>(&statement.action);
    if (call == nullptr || call->control || call->steps > max_unrolled_steps) {
      append_statement(mover.copy_of(statement));
      continue;
    }
    for (std::int64_t step = 0; step < call->steps; ++step)
      record_unrolled(call->program->statements);
  }
}

class SubstituteRecorder {
 public:
  explicit SubstituteRecorder(const Statement& first)
      : substitute_(*first.substitute),
        where_(first.where),
        map_{.kind = Role::Kind::linear, .map = first.substitute} {}

  std::vector<Role> record(std::span<const Statement> originals) {
    if (substitute_.apply) {
      add_map();
      add_by_products(originals);
    } else {
      add_by_products(originals);
      for (const ViewRef& result : substitute_.results) add(result, zero_of(result), given_);
    }
    return std::move(roles_);
  }

 private:
  static ViewRef field_for(Type type, const Shape& shape) {
    return whole_view(plan_grid("operand", type, shape), type);
  }
  static NodeRef zero_of(const ViewRef& field) {
    return make_constant(loaded_type(field->placement.type), {});
  }

  void add(const ViewRef& target, const NodeRef& value, const Role& role) {
    append_statement({FieldAssignment{target, value, {}}, where_});
    roles_.push_back(role);
  }

  ViewRef stored(const NodeRef& tree, const Shape& shape) {
    ViewRef field = field_for(tree->type, shape);
    add(field, tree, inner_);
    return field;
  }

  void add_map() {
    std::vector<NodeRef> old;
    for (const ViewRef& result : substitute_.results) old.push_back(read_node(result));
    for (const NodeRef& tree : substitute_.coefficients)
      map_.coefficients.push_back(
          tree && !is_literal(tree->op)
              ? stored(tree, tree->shaped != nullptr ? tree->shaped->shape : Shape{})
              : nullptr);
    for (const NodeRef& tree : sources())
      map_.sources.push_back(stored(tree, substitute_.source_shape));
    if (substitute_.equation) add_preconditioner(*substitute_.equation);
    for (std::size_t k = 0; k < old.size(); ++k)
      map_.results.push_back(field_for(old[k]->type, substitute_.results[k]->shape));
    RoutineCall call{nullptr, {}, map_.results};
    if (substitute_.equation) call.reads = substitute_.equation->solution;
    append_statement({std::move(call), where_});
    roles_.push_back(map_);
    for (std::size_t k = 0; k < old.size(); ++k) {
      const NodeRef value = read_node(map_.results[k]), &kept = substitute_.kept_cells;
      add(substitute_.results[k],
          kept ? make_op(Op::select, value->type, kept, old[k], value) : value, given_);
    }
  }

  std::vector<NodeRef> sources() {
    std::vector<NodeRef> trees = substitute_.sources;
    if (substitute_.residual) {
      add(substitute_.results.front(), zero_of(substitute_.results.front()), given_);
      trees = {substitute_.residual(substitute_)};
      roles_.resize(recorded_statements().size() - start_, inner_);
    }
    // Those fields hold 0 at the walls, where no equation is solved.
    for (std::size_t k = 0; substitute_.equation && k < trees.size(); ++k) {
      add(substitute_.equation->residual[k], trees[k], inner_);
      trees[k] = read_node(substitute_.equation->residual[k]);
    }
    return trees;
  }

  void add_preconditioner(const Equation& equation) {
    if (equation.preconditioner.empty()) return;
    for (const ViewRef& field : equation.residual) add(field, zero_of(field), inner_);
    const std::vector<Statement> unrolled =
        record_program([&] { record_unrolled(equation.preconditioner); });
    for (const Role& role : record_model(unrolled)) roles_.emplace_back(role).is_inner = true;
    for (const ViewRef& field : equation.preconditioned)
      map_.preconditioned.push_back(stored(read_node(field), substitute_.source_shape));
    spoil_foreign_grids(inventory_of_program(unrolled));
  }

  bool is_foreign(const Grid& grid) const {
    return substitute_.is_foreign && substitute_.is_foreign(grid);
  }

  void add_opaque(RoutineCall call, const char* obstacle) {
    if (call.writes.empty()) return;
    append_statement({std::move(call), where_});
    roles_.push_back({.kind = Role::Kind::opaque, .obstacle = obstacle});
  }

  /// The lambdas leave there what they have made of some iterate.
  void spoil_foreign_grids(const Inventory& uses) {
    RoutineCall call;
    for (const auto& entry : uses.grids) {
      if (!entry.written || is_foreign(*entry.grid))
        (entry.written ? call.writes : call.reads).push_back(whole_view(entry.grid, Type::u8));
    }
    if (substitute_.equation)
      call.reads.insert(call.reads.end(), map_.sources.begin(), map_.sources.end());
    add_opaque(std::move(call), "what the iterations of a solve leave behind");
  }

  /// Such as a count of iterations.
  void add_by_products(std::span<const Statement> originals) {
    const Inventory uses = inventory_of_program(originals);
    RoutineCall call;
    for (const auto& entry : uses.grids) {
      if (entry.written && entry.grid->shape.rank == 0)
        call.writes.push_back(whole_view(entry.grid, Type::u8));
    }
    add_opaque(std::move(call), "a solve's own figures");
    if (!substitute_.apply) spoil_foreign_grids(uses);
  }

  const Substitute& substitute_;
  Where where_;
  Role map_;
  const Role inner_{.is_inner = true}, given_{.kind = Role::Kind::given};
  std::size_t start_ = recorded_statements().size();
  std::vector<Role> roles_;
};

}  // namespace

std::vector<Role> record_substitute(const Statement& first, std::span<const Statement> originals) {
  return SubstituteRecorder(first).record(originals);
}

}  // namespace heddle::detail::autodiff
