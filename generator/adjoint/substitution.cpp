#include "generator/adjoint/substitution.hpp"

#include "elements/recorder.hpp"

namespace heddle::detail::autodiff {
namespace {

class SubstituteRecorder {
 public:
  explicit SubstituteRecorder(const Statement& first)
      : substitute_(*first.substitute),
        where_(first.where),
        map_{.kind = Role::Kind::linear, .map = first.substitute} {}

  std::vector<Role> record(std::span<const Statement> originals) {
    std::vector<NodeRef> old;
    for (const ViewRef& result : substitute_.results) old.push_back(read_node(result));
    for (const NodeRef& tree : substitute_.coefficients)
      map_.coefficients.push_back(
          tree && !is_literal(tree->op)
              ? stored(tree, tree->shaped != nullptr ? tree->shaped->shape : Shape{})
              : nullptr);
    if (substitute_.residual) {
      const ViewRef& x = substitute_.results.front();
      add(x, make_constant(old[0]->type, {}), Role::Kind::given);
      const NodeRef residual = substitute_.residual(substitute_);
      roles_.resize(recorded_statements().size() - start_, {Role::Kind::inner});
      map_.sources = {stored(residual, substitute_.source_shape)};
    } else {
      for (const NodeRef& tree : substitute_.sources)
        map_.sources.push_back(stored(tree, substitute_.source_shape));
    }
    for (std::size_t k = 0; k < old.size(); ++k)
      map_.results.push_back(field_for(old[k]->type, substitute_.results[k]->shape));
    append_statement({RoutineCall{nullptr, {}, map_.results}, where_});
    roles_.push_back(map_);
    for (std::size_t k = 0; k < old.size(); ++k) {
      const NodeRef value = read_node(map_.results[k]), &kept = substitute_.kept_cells;
      add(substitute_.results[k],
          kept ? make_op(Op::select, value->type, kept, old[k], value) : value, Role::Kind::given);
    }
    add_by_products(originals);
    return std::move(roles_);
  }

 private:
  static ViewRef field_for(Type type, const Shape& shape) {
    return whole_view(plan_grid("operand", type, shape), type);
  }

  void add(const ViewRef& target, const NodeRef& value, Role::Kind kind) {
    append_statement({FieldAssignment{target, value, {}}, where_});
    roles_.push_back({kind});
  }

  ViewRef stored(const NodeRef& tree, const Shape& shape) {
    ViewRef field = field_for(tree->type, shape);
    add(field, tree, Role::Kind::inner);
    return field;
  }

  /// Such as a count of iterations.
  void add_by_products(std::span<const Statement> originals) {
    RoutineCall call;
    for (const auto& entry : inventory_of_program(originals).grids) {
      if (entry.written && entry.grid->shape.rank == 0)
        call.writes.push_back(whole_view(entry.grid, Type::u8));
    }
    if (call.writes.empty()) return;
    append_statement({std::move(call), where_});
    roles_.push_back({.kind = Role::Kind::opaque, .obstacle = "a solve's own figures"});
  }

  const Substitute& substitute_;
  Where where_;
  Role map_;
  std::size_t start_ = recorded_statements().size();
  std::vector<Role> roles_;
};

}  // namespace

std::vector<Role> record_substitute(const Statement& first, std::span<const Statement> originals) {
  return SubstituteRecorder(first).record(originals);
}

}  // namespace heddle::detail::autodiff
