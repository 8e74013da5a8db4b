#include "generator/adjoint/item_statements.hpp"

#include <algorithm>
#include <unordered_map>

#include "elements/recorder.hpp"
#include "elements/subscripts.hpp"
#include "generator/adjoint/linear_form.hpp"

namespace heddle::detail::autodiff {
namespace {

constexpr std::int64_t max_unrolled_actions = 20'000;

struct Obstacle {
  std::string what;
};

NodeRef index_tree(std::int64_t value) { return make_constant(Type::i64, Number(value)); }

// A null condition always holds.
NodeRef both(const NodeRef& a, const NodeRef& b) {
  return a && b ? make_op(Op::bit_and, Type::boolean, a, b) : a ? a : b;
}
NodeRef unless(const NodeRef& condition) {
  return condition ? make_op(Op::bit_not, Type::boolean, condition)
                   : make_constant(Type::boolean, {});
}
NodeRef chosen(const NodeRef& condition, const NodeRef& value, const NodeRef& otherwise) {
  return condition ? make_op(Op::select, value->type, condition, value, otherwise) : value;
}

class ItemReader {
 public:
  ItemReader(const ItemKernel& kernel, Where where) : shape_{kernel.rank}, where_(where) {
    if (kernel.is_over_particles) throw Obstacle{"work on particles"};
    if (kernel.group_size) throw Obstacle{"a for_each_group, or an algorithm that uses one"};
    for (int axis = 0; axis < kernel.rank; ++axis)
      shape_.extents[axis] = static_cast<std::int64_t>(kernel.counts[axis]->bits);
    if (shape_.cells() == 0) return;
    const ViewRef items = whole_view(plan_grid("items", Type::u8, shape_), Type::u8);
    for (int axis = 0; axis < kernel.rank; ++axis) ids_.push_back(coordinate_node(items, axis));
    run(kernel.body, {});
  }

  ModelPart result;

 private:
  /// A pinned node has its tree already. Others are made anew in each round of a loop.
  NodeRef tree_of(const NodeRef& root) {
    const auto is_done = [&](const Node& node) {
      return node.scope == 0 || pinned_.contains(&node) || trees_.contains(&node);
    };
    const auto known = [&](const NodeRef& node) {
      if (node->scope == 0) return node;
      return (pinned_.contains(node.get()) ? pinned_ : trees_).at(node.get());
    };
    visit_operands_first(*root, is_done, [&](const Node& node) {
      if (node.op == Op::item_id) return void(trees_[&node] = ids_[node.bits]);
      if (node.op == Op::atomic) throw Obstacle{"a use of the value that an atomic gives"};
      if (!is_elementwise(node.op)) throw Obstacle{"a for_each that asks about its device"};
      auto copy = new_node(node.op, node.type, node.bits);
      copy->payload = node.payload;
      for (const NodeRef& operand : node.operands) add_operand(*copy, known(operand));
      trees_[&node] = share(std::move(copy));
    });
    return known(root);
  }

  void run(const Actions& actions, const NodeRef& in_branch) {
    for (const Action& action : actions) {
      if (++actions_ > max_unrolled_actions) {
        throw Obstacle{
            fmt::format("a for_each that has more than {} loads, stores and branches "
                        "once its loops are unrolled",
                        max_unrolled_actions)};
      }
      const NodeRef is_here = both(both(in_branch, in_item_), both(in_loop_, in_round_));
      if (action.kind == Action::Kind::evaluate) {
        evaluate(*action.node, is_here);
      } else if (action.kind == Action::Kind::branch) {
        const NodeRef condition = tree_of(action.node);
        run(action.body, both(in_branch, condition));
        run(action.otherwise, both(in_branch, unless(condition)));
      } else if (action.kind == Action::Kind::loop) {
        unroll(action, is_here);
      } else {
        NodeRef& stays = action.jump == Jump::return_item  ? in_item_
                         : action.jump == Jump::break_loop ? in_loop_
                                                           : in_round_;
        stays = both(stays, unless(is_here));
      }
    }
  }

  void unroll(const Action& loop, const NodeRef& is_here) {
    constexpr const char* unknown = "a loop of unknown length";
    if (!loop.node) throw Obstacle{unknown};
    const NodeRef begin = tree_of(loop.node->operands[0]), end = tree_of(loop.node->operands[1]),
                  stride = tree_of(loop.node->operands[2]);
    LinearForm length(*end);
    length.add(*begin, -1);
    const LinearForm first(*begin), step(*stride);
    if (!length.is_constant() || !step.is_constant() || step.constant == 0) throw Obstacle{unknown};
    const NodeRef outer_loop = std::exchange(in_loop_, {}), outer_round = in_round_;
    for (std::int64_t at = 0; step.constant > 0 ? at < length.constant : at > length.constant;
         at += step.constant) {
      pinned_[loop.node.get()] = first.is_constant()
                                     ? index_tree(first.constant + at)
                                     : make_op(Op::add, Type::i64, begin, index_tree(at));
      trees_.clear();
      in_round_ = {};
      run(loop.body, is_here);
      if (loop.body.empty()) break;
    }
    in_loop_ = outer_loop;
    in_round_ = outer_round;
  }

  void evaluate(const Node& node, const NodeRef& is_here) {
    if (node.op == Op::print) return;
    if (node.op == Op::raw) throw Obstacle{"raw text"};
    if (node.op == Op::atomic && static_cast<AtomicKind>(node.bits) != AtomicKind::add)
      throw Obstacle{"an atomic other than atomic_add"};
    std::vector<NodeRef> operands;
    for (const NodeRef& operand : node.operands) operands.push_back(tree_of(operand));
    if (node.op == Op::load) {
      pinned_[&node] = load(node, operands);
      return;
    }
    const NodeRef value = operands.back();
    operands.pop_back();
    if (const Scratch* scratch = node.scratch()) return keep(*scratch, operands, value, is_here);
    store(*node.view(), operands, value, is_here, node.op == Op::atomic);
  }

  NodeRef load(const Node& node, std::span<const NodeRef> subscripts) {
    const Scratch* scratch = node.scratch();
    if (scratch == nullptr) return load(*node.view(), subscripts);
    if (scratch->kind == ScratchKind::table)
      return subscripted_read(std::get<ScratchRef>(node.payload), subscripts, sound_access);
    NodeRef value;
    for_each_element(*scratch, subscripts, [&](NodeRef& element, const NodeRef& is_meant) {
      value = value ? chosen(is_meant, element, value) : element;
    });
    return value ? value : make_constant(node.type, {});
  }

  NodeRef load(const ViewRef& view, std::span<const NodeRef> subscripts) const {
    if (view->shape.rank == 0) throw Obstacle{"one of the library's own kernels"};
    NodeRef read = subscripted_read(view, subscripts, sound_access);
    // Nothing else has seen it yet.
    if (read->operands.size() > 1) const_cast<Node&>(*read->operands[0]).bits = now();
    return read;
  }

  std::uint64_t now() const { return recorded_statements().size() + result.statements.size(); }

  void keep(const Scratch& scratch, std::span<const NodeRef> subscripts, const NodeRef& value,
            const NodeRef& is_here) {
    const NodeRef rounded = scratch.stored == Type::f16 ? make_convert(Type::f16, value) : value;
    for_each_element(scratch, subscripts, [&](NodeRef& element, const NodeRef& is_meant) {
      element = chosen(both(is_here, is_meant), rounded, element);
    });
  }

  /// Those that the subscripts may mean.
  void for_each_element(const Scratch& scratch, std::span<const NodeRef> subscripts,
                        Callback<void(NodeRef&, const NodeRef&)> visit) {
    if (scratch.size > max_unrolled_actions) throw Obstacle{"a PrivateArray of that size"};
    std::vector<NodeRef>& elements = variables_[&scratch];
    if (elements.empty())
      elements.assign(scratch.size, make_constant(loaded_type(scratch.stored), {}));
    if (subscripts.empty()) return visit(elements[0], {});
    if (const LinearForm at(*subscripts[0]); at.is_constant()) {
      if (at.constant >= 0 && at.constant < scratch.size) visit(elements[at.constant], {});
      return;
    }
    actions_ += scratch.size;
    for (std::int64_t k = 0; k < scratch.size; ++k)
      visit(elements[k], make_op(Op::equal, Type::boolean, subscripts[0], index_tree(k)));
  }

  /// If each item has a cell of its own, evenly spaced.
  std::optional<View> region_at(const View& view, std::span<const NodeRef> subscripts) const {
    std::array<AxisMap, max_rank> maps{};
    for (int axis = 0; axis < view.shape.rank; ++axis) {
      const LinearForm form(*subscripts[axis]);
      maps[axis].origin = form.constant;
      std::int64_t last = form.constant;
      for (const auto& [tree, factor] : form.factors) {
        const auto source = static_cast<int>(tree->bits);
        if (form.factors.size() > 1 || tree->op != Op::coordinate || factor < 0 ||
            std::ranges::count(maps, source, &AxisMap::source) > 0) {
          return std::nullopt;
        }
        maps[axis] = {source, form.constant, factor};
        last += factor * (shape_[source] - 1);
      }
      if (form.constant < 0 || last >= view.shape[axis]) return std::nullopt;
    }
    for (int axis = 0; axis < shape_.rank; ++axis) {
      if (shape_[axis] > 1 && std::ranges::count(maps, axis, &AxisMap::source) == 0)
        return std::nullopt;
    }
    View region{view.grid, shape_, view.placement, view.is_member};
    for (AxisMap& map : region.placement.axes) {
      if (map.source < 0) continue;
      const AxisMap& inner = maps[map.source];
      map = {inner.source, map.origin + map.step * inner.origin, map.step * inner.step};
    }
    return region;
  }

  /// What a store adds to the value that is there, if it is written so.
  NodeRef addend_in(const Node& value, const ViewRef& view, std::span<const NodeRef> subscripts) {
    if (value.op != Op::add && value.op != Op::subtract) return {};
    const Node& old = *value.operands[0];
    if (!is_subscripted_read(old) || old.view() == nullptr || *old.view() != view ||
        old.operands[0]->bits != now() ||
        !std::ranges::equal(subscripts_of(old), subscripts, {}, &NodeRef::get, &NodeRef::get)) {
      return {};
    }
    const NodeRef& rest = value.operands[1];
    return value.op == Op::add ? rest : make_op(Op::negate, rest->type, rest);
  }

  void store(const ViewRef& view, std::span<const NodeRef> subscripts, NodeRef value,
             const NodeRef& is_here, bool adds) {
    if (view->shape.rank == 0) throw Obstacle{"one of the library's own kernels"};
    if (view->shape.cells() == 0) return;
    // An assignment would put the wall's value there.
    const auto region = view->grid->holds_any_wall() ? std::nullopt : region_at(*view, subscripts);
    if (region) {
      const NodeRef old = load(view, subscripts);
      if (adds) value = make_op(Op::add, value->type, old, value);
      return add(
          {FieldAssignment{std::make_shared<const View>(*region), chosen(is_here, value, old), {}},
           where_},
          {});
    }
    if (const NodeRef addend = adds ? NodeRef() : addend_in(*value, view, subscripts)) {
      value = addend;
      adds = true;
    }
    for (int axis = 0; axis < view->grid->shape.rank; ++axis) {
      const auto [source, origin, step] = view->placement.axes[axis];
      const NodeRef steps =
          source < 0 ? index_tree(0)
                     : make_op(Op::multiply, Type::i64, subscripts[source], index_tree(step));
      add_operand_statement(make_op(Op::add, Type::i64, steps, index_tree(origin)));
    }
    add_operand_statement(is_here ? is_here : make_constant(Type::boolean, Number(true)));
    add_operand_statement(value);
    add({RoutineCall{nullptr, {}, {view}}, where_}, {Role::Kind::scatter, view, adds});
  }

  void add_operand_statement(const NodeRef& value) {
    const ViewRef target = whole_view(plan_grid("operand", value->type, shape_), value->type);
    add({FieldAssignment{target, value, {}}, where_}, {Role::Kind::operand});
  }

  void add(Statement statement, Role role) {
    result.statements.push_back(std::move(statement));
    result.roles.push_back(std::move(role));
  }

  Shape shape_;
  Where where_;
  std::vector<NodeRef> ids_;
  std::unordered_map<const Node*, NodeRef> pinned_, trees_;
  std::unordered_map<const Scratch*, std::vector<NodeRef>> variables_;
  NodeRef in_item_, in_loop_, in_round_;  // whether no jump has left it
  std::int64_t actions_ = 0;
};

}  // namespace

ModelPart item_statements(const ItemKernel& kernel, Where where) {
  try {
    return ItemReader(kernel, where).result;
  } catch (const Obstacle& obstacle) {
    return {.obstacle = obstacle.what};
  }
}

}  // namespace heddle::detail::autodiff
