// Makes a `ValueGraph`.
#include <algorithm>

#include "elements/fail.hpp"
#include "generator/adjoint/plain_reads.hpp"
#include "generator/adjoint/value_graph.hpp"
#include "generator/graph/term_walk.hpp"

namespace heddle::detail::autodiff {
namespace {

class GraphReader {
 public:
  explicit GraphReader(ValueGraph& to)
      : from_(*to.model->graph), to_(to), members_(*to.members), formula_(to.formula) {
    for (int place = 0; const auto& entry : from_.inventory().grids) start(*entry.grid, place++);
    for (const auto& entry : from_.scratch()) start(*entry.grid, no_version);
    to_.last = to_.first;
  }

  void read_nodes() {
    for (const GraphNode& node : from_.nodes()) {
      node_ = &node;
      const Role& role = to_.model->roles[node.statement];
      blank_ = {.where = node.where, .statement = role.statement, .shape = node.shape};
      blank_.is_given = role.kind == Role::Kind::given && !from_.is_scratch(*node.target().grid);
      is_inner_ = role.is_inner;
      if (node.kind == GraphNode::Kind::swap) {
        add_swap();
        continue;
      }
      if (node.is_over_cells()) {
        add_over_cells(role);
      } else if (role.kind == Role::Kind::linear) {
        add_map(role);
      } else {
        role.kind == Role::Kind::scatter ? add_scatter(role) : add_opaque(role.obstacle);
      }
      for (const Access& write : node.writes) {
        for (const MemberId member : members_.of(*write.grid))
          held_[key(write.version, member)] = to_.last.at(member);
      }
    }
  }

 private:
  using Key = std::tuple<Version, std::int64_t, Type>;
  Key key(Version version, MemberId member) const {
    return {version, members_[member].offset, members_[member].type};
  }

  void start(const Grid& grid, Version version) {
    for (const MemberId member : members_.of(grid)) {
      held_[key(version, member)] = to_.first[member] = static_cast<ValueId>(to_.values.size());
      to_.values.push_back({member, -1, members_[member].is_virtual() ? -1 : 0});
    }
  }

  ValueId value_at(const Access& access) const {
    return held_.at({access.version, access.placement.byte_offset, access.placement.type});
  }

  MemberId member_at(const Access& access) {
    return members_.of(from_.entry_of(*access.grid).grid, access.placement.byte_offset,
                       access.placement.type);
  }

  void note_wraps(MemberId member, const Placement& placement) {
    for (int axis = 0; axis < max_rank; ++axis) {
      const int source = placement.axes[axis].source;
      if (source >= 0 && (blank_.wraps >> source & 1) != 0) members_[member].wraps |= 1 << axis;
    }
  }

  TermId plain_read(const Access& access) {
    const ValueId value = value_at(access);
    if (access.is_gathered()) return no_term;
    note_wraps(to_.values[value].member, access.placement);
    return without_folds(formula_, access, *node_, blank_.wraps, [&](const Placement& placement) {
      return to_.read(value, placement.axes);
    });
  }

  /// It undoes the sum of subscripts times strides.
  TermId gather(const Term& load) {
    const Formula& old = from_.formula();
    const Access& first = old.access(load.operands[0]);
    if (first.grid->layout.is_blocked()) {
      fail(node_->where, "a derivative cannot read {} by subscript, since its layout is blocked",
           describe(*first.grid));
    }
    std::vector<TermId> subscripts;
    for (TermId sum = load.operands[1]; old[sum].op == Op::add; sum = old[sum].operands[0]) {
      const TermId origin = formula_.index(first.placement.axes[subscripts.size()].origin);
      subscripts.push_back(
          formula_.apply(Op::add, terms_[old[old[sum].operands[1]].operands[0]], origin));
    }
    return to_.gather(value_at(first), subscripts);
  }

  TermId copied_value() {
    const Formula& old = from_.formula();
    terms_.restart();
    terms_.copy(old, {&node_->value, 1}, [&](TermId id, const Term& term) {
      if (term.op == Op::read) return plain_read(old.access(id));
      if (term.op == Op::load && term.operands.size() == 2) return gather(old[id]);
      // Those are parts of an address.
      return std::ranges::count(term.operands, no_term) > 0 ? no_term : formula_.add(term);
    });
    const TermId value = terms_[node_->value];
    if (node_->kind == GraphNode::Kind::reduce) return value;
    const Type stored = node_->target().placement.type;
    return stored == Type::boolean ? formula_[value].operands[0] : formula_.decode(value, stored);
  }

  ValueId add(Operation operation) {
    const MemberId member = operation.member;
    const auto result = static_cast<ValueId>(to_.values.size());
    const int after = operation.statement + 1;
    operation.before = to_.last.contains(member) ? to_.last[member] : no_value;
    if (!operation.is_given && operation.before != no_value &&
        to_.values[operation.before].held_after == after)
      to_.values[operation.before].held_after = -1;
    to_.last[member] = operation.result = result;
    to_.values.push_back({member, static_cast<int>(to_.operations.size()),
                          is_inner_ || members_[member].is_virtual() ? -1 : after});
    to_.operations.push_back(std::move(operation));
    return result;
  }

  void add_over_cells(const Role& role) {
    const Access& target = node_->target();
    const bool is_operand = role.kind == Role::Kind::operand && !from_.is_scratch(*target.grid);
    if (!is_operand) blank_.wraps = wrapping_axes(from_, *node_);
    Operation operation = blank_;
    operation.value = copied_value();
    if (is_operand) {
      operands_.push_back(operation.value);
      item_shape_ = node_->shape;
      return;
    }
    operation.member = member_at(target);
    operation.target = target.placement;
    if (node_->kind == GraphNode::Kind::reduce) return add_reduction(operation);
    operation.keeps_cells = node_->shape.cells() < target.grid->shape.cells();
    note_wraps(operation.member, target.placement);
    add(operation);
    for (const MemberId member : members_.of(*target.grid)) {
      if (member != operation.member && members_[member].overlaps(target.placement))
        add_overlapped(operation, member);
    }
  }

  /// Whole cells are copied and cleared as words.
  void add_overlapped(Operation operation, MemberId member) {
    const Member& own = members_[member];
    const Placement written = operation.target;
    const std::int64_t within = own.offset - written.byte_offset;
    const bool is_inside = within >= 0 && within + size_of(own.type) <= size_of(written.type);
    const Term value = formula_[operation.value];
    const Access* words = copied_words(from_, *node_);
    operation.member = member;
    if (is_inside && value.op == Op::constant && value.bits == 0) {
      operation.value = formula_.constant(loaded_type(own.type), {});
    } else if (is_inside && words != nullptr) {
      Access read = *words;
      read.placement.byte_offset += within;
      read.placement.type = own.type;
      operation.value = formula_.decode(plain_read(read), own.type);
    } else {
      operation.kind = Operation::Kind::opaque;
      operation.obstacle = "a store to a part of a number";
      operation.inputs = to_.values_read_by({&operation.value, 1});
      operation.value = no_term;
      operation.keeps_cells = true;
    }
    note_wraps(member, written);
    add(std::move(operation));
  }

  /// Gives a read of it.
  TermId add_helper(const Operation& like, TermId value, std::optional<ReductionKind> reduction) {
    const Type type = formula_[value].type;
    const GridRef grid = plan_grid("helper", type, reduction ? Shape{} : like.shape);
    Operation helper = like;
    helper.kind = reduction ? Operation::Kind::reduce : Operation::Kind::assign;
    helper.reduction = reduction.value_or(ReductionKind::sum);
    helper.member = members_.of(grid, 0, type);
    helper.target = whole_access(*grid, no_value, type).placement;
    helper.value = value;
    note_wraps(helper.member, helper.target);
    return to_.read_whole(add(std::move(helper)));
  }

  /// Cells that tie for an extreme share its derivative.
  TermId weight_in(const Operation& reduction) {
    const Type type = formula_[reduction.value].type;
    const TermId zero = formula_.constant(type, {}), one = formula_.constant(type, Number(1));
    // Computed twice, it might be rounded in two ways.
    const TermId cell = add_helper(reduction, reduction.value, {});
    const auto count = [&](TermId holds) {
      const TermId ones = formula_.add({Op::convert, Type::i64, {holds}});
      return formula_.add({Op::convert, type, {add_helper(reduction, ones, ReductionKind::sum)}});
    };
    if (reduction.reduction != ReductionKind::product) {
      const TermId is_extreme =
          formula_.apply(Op::equal, cell, add_helper(reduction, cell, reduction.reduction));
      return formula_.select(is_extreme, formula_.apply(Op::divide, one, count(is_extreme)), zero);
    }
    const TermId is_zero = formula_.apply(Op::equal, cell, zero);
    const TermId factor = formula_.select(is_zero, one, cell);
    const TermId others =
        formula_.apply(Op::divide, add_helper(reduction, factor, ReductionKind::product), factor);
    const TermId is_only =
        formula_.apply(Op::equal, count(is_zero), formula_.select(is_zero, one, zero));
    return formula_.select(is_only, others, zero);
  }

  void add_reduction(Operation operation) {
    operation.kind = Operation::Kind::reduce;
    operation.reduction = node_->reduction;
    if (node_->reduction != ReductionKind::sum && is_floating(formula_[operation.value].type) &&
        operation.shape.cells() > 0) {
      operation.weight = weight_in(operation);
    }
    add(std::move(operation));
  }

  void add_scatter(const Role& role) {
    Operation operation = blank_;
    operation.kind = Operation::Kind::scatter;
    operation.shape = item_shape_;
    operation.member = members_.of(*role.target);
    operation.keeps_cells = true;
    operation.adds = role.adds;
    operation.value = operands_.back();
    operation.condition = operands_.end()[-2];
    operation.subscripts.assign(operands_.begin(), operands_.end() - 2);
    operands_.clear();
    const ValueId result = add(operation);
    for (const MemberId member : members_.of(*role.target->grid)) {
      if (member != operation.member && members_[member].overlaps(role.target->placement))
        add_opaque(member, {result}, "a store to a part of a number");
    }
  }

  void add_opaque(MemberId member, std::vector<ValueId> inputs, std::string obstacle) {
    Operation operation = blank_;
    operation.kind = Operation::Kind::opaque;
    operation.member = member;
    operation.keeps_cells = true;
    operation.inputs = std::move(inputs);
    operation.obstacle = std::move(obstacle);
    add(std::move(operation));
  }

  void add_opaque(const std::string& obstacle) {
    std::vector<ValueId> inputs;
    for (const TermId read : node_->reads) {
      const Grid& grid = *from_.edge(read).grid;
      for (const MemberId member : members_.of(grid)) inputs.push_back(to_.last.at(member));
      // A kernel may have read a Scalar before its last change.
      for (ValueId value = 0; grid.shape.rank == 0 && value < std::ssize(to_.values); ++value) {
        if (to_.member_of(value).grid.get() == &grid) inputs.push_back(value);
      }
    }
    for (const Access& write : node_->writes) {
      for (const MemberId member : members_.of(*write.grid)) add_opaque(member, inputs, obstacle);
    }
  }

  void add_map(const Role& role) {
    Operation operation = blank_;
    operation.kind = Operation::Kind::linear;
    operation.map = role.map.get();
    const auto value_of = [&](const ViewRef& field) {
      return field ? to_.last.at(members_.of(*field)) : no_value;
    };
    std::ranges::transform(role.sources, std::back_inserter(operation.inputs), value_of);
    std::ranges::transform(role.coefficients, std::back_inserter(operation.coefficients), value_of);
    if (const auto& equation = role.map->equation) {
      std::ranges::transform(equation->solution, std::back_inserter(operation.solution), value_of);
      std::ranges::transform(equation->residual, std::back_inserter(operation.residual), value_of);
      std::ranges::transform(role.preconditioned, std::back_inserter(operation.preconditioned),
                             value_of);
    }
    for (std::size_t k = 0; k < role.results.size(); ++k)
      operation.results.push_back(static_cast<ValueId>(to_.values.size() + k));
    for (const ViewRef& result : role.results) {
      operation.member = members_.of(*result);
      add(operation);
    }
  }

  void add_swap() {
    const GridRef& second = from_.entry_of(*node_->writes[1].grid).grid;
    for (const MemberId member : members_.of(*node_->writes[0].grid)) {
      Operation swap = blank_;
      swap.kind = Operation::Kind::swap;
      swap.member = member;
      swap.other = members_.of(second, members_[member].offset, members_[member].type);
      swap.before = to_.last.at(member);
      swap.result = to_.last.at(swap.other);
      std::swap(to_.last[member], to_.last[swap.other]);
      to_.operations.push_back(std::move(swap));
    }
  }

  const StepGraph& from_;
  ValueGraph& to_;
  Members& members_;
  Formula& formula_;
  std::map<Key, ValueId> held_;
  TermCopier terms_;
  const GraphNode* node_ = nullptr;
  Operation blank_;  // for that node
  bool is_inner_ = false;
  std::vector<TermId> operands_;
  Shape item_shape_;
};

}  // namespace

ValueGraph::ValueGraph(const Model& source, Members& all) : model(&source), members(&all) {
  GraphReader(*this).read_nodes();
}

}  // namespace heddle::detail::autodiff
