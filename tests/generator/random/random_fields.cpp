#include <algorithm>
#include <heddle/algebra/stages.hpp>
#include <numeric>

#include "expressions.hpp"
#include "random_statements.hpp"

namespace heddle::oracle {
namespace {

class FieldStatements : Expressions {
 public:
  FieldStatements(Dice& dice, const World& world)
      : Expressions(dice, world),
        fields_(world.fields),
        scalars_(world.scalars),
        shift_chance_(dice.pick({0, 15, 40, 70})) {
    choose_box();
  }

  /// Pairs of fields that are read at opposite shifts, and all written from those.
  void add_streams() {
    box_ = world_.shape;
    corner_ = {};
    sliced_axis_ = -1;
    Coordinates shift{};
    for (std::size_t k = 0; k < fields_.size(); ++k) {
      for (int axis = 0; axis < box_.rank; ++axis) {
        shift[axis] = k % 2 == 1 ? -shift[axis] : dice_.pick({-2, -1, -1, 0, 1, 1, 4});
      }
      const NodeRef read = make_read(fields_[k]);
      arrived_.push_back(
          has_rules_for(*read, shift) ? make_shift(read, std::span(shift).first(box_.rank)) : read);
    }
    for (std::size_t k = 0; k < fields_.size(); ++k) {
      assign(fields_[k], blend(bounded_value(value_type_of(fields_[k]), 2), arrived_[k]));
    }
    arrived_.clear();
  }

  void add_statement() {
    if (dice_.percent(15)) choose_box();
    const int kind = static_cast<int>(dice_.between(is_stencil() ? 4 : 0, 19));
    if (kind < 4) {
      add_reduction();
    } else if (kind < 6) {
      assign_scalar();
    } else if (kind < 8) {
      assign_two_fields();
    } else if (kind < 10) {
      use_temporary();
    } else {
      assign_field(dice_.pick(fields_));
    }
    if (dice_.percent(25)) swap_any(dice_.percent(85) ? fields_ : scalars_);
  }

 private:
  bool is_stencil() const { return world_.family == Family::stencils; }

  /// The whole shape, its interior, a face, a slice or any box.
  void choose_box() {
    box_ = world_.shape;
    corner_ = {};
    sliced_axis_ = -1;
    const int kind = dice_.below(10), face_axis = dice_.below(box_.rank);
    for (int axis = 0; axis < box_.rank; ++axis) {
      std::int64_t& extent = box_.extents[axis];
      if (kind < 2 && extent > 2) {
        corner_[axis] = 1;
        extent -= 2;
      } else if (kind == 2 && axis == face_axis && extent > 0) {
        corner_[axis] = dice_.percent(50) ? 0 : extent - 1;
        extent = 1;
        if (box_.rank > 1 && !is_stencil() && dice_.percent(50)) sliced_axis_ = axis;
      } else if (kind == 3) {
        corner_[axis] = dice_.between(0, extent / 2);
        extent -= corner_[axis] + dice_.between(0, extent / 3);
      }
    }
  }

  ViewRef box_of(const ViewRef& field) {
    const ViewRef box = random_view(dice_, field, box_, corner_, is_stencil() ? 3 : 40);
    return sliced_axis_ < 0 ? box : slice_view(box, sliced_axis_, 0, {});
  }

  Shape statement_shape() const {
    Shape shape;
    for (int axis = 0; axis < box_.rank; ++axis) {
      if (axis != sliced_axis_) shape.extents[shape.rank++] = box_[axis];
    }
    return shape;
  }

  /// One of its slices in place of all, or its neighbours, or mostly the box itself.
  ViewRef disguised(const ViewRef& box) {
    const int rank = box->shape.rank, axis = dice_.below(rank);
    if (rank > 1 && box->shape[axis] > 0 && dice_.percent(is_stencil() ? 1 : 6)) {
      std::vector<std::int64_t> others(rank);
      std::iota(others.begin(), others.end(), 0);
      others.erase(others.begin() + axis);
      const ViewRef slice = slice_view(box, axis, dice_.between(0, box->shape[axis] - 1), {});
      return broadcast_view(slice, box->shape.used(), others, {});
    }
    if (dice_.percent(94)) return box;
    Coordinates offset{};
    offset[axis] = dice_.between(-2, 2);
    const ViewRef moved = neighbour_view(box, std::span(offset).first(rank));
    return has_rules_for(*make_read(moved), {}) ? moved : box;
  }

  Assignment assignment_to(const ViewRef& field) {
    const ViewRef target = box_of(field);
    NodeRef result = bounded_value(value_type_of(field), dice_.pick({0, 1, 2, 2, 3, 3}));
    // Without this, a statement would often hide what earlier ones did.
    if (latest_ && dice_.percent(50)) result = blend(result, read_of(latest_));
    return {target, result};
  }

  void submit(std::initializer_list<Assignment> assignments) {
    assign({assignments.begin(), assignments.size()}, {});
    if (world_.at_once) earlier_.clear();
  }

  void assign_field(const ViewRef& field) {
    if (dice_.percent(30)) earlier_.push_back(make_read(box_of(field)));
    submit({assignment_to(field)});
    latest_ = field;
  }

  void assign_two_fields() {
    const int first = dice_.below(static_cast<int>(fields_.size()) - 1);
    submit({assignment_to(fields_[first]), assignment_to(fields_[first + 1])});
    latest_ = fields_[first];
  }

  void use_temporary() {
    const ViewRef user = dice_.pick(world_.fields), temporary = world_.make_temporary(dice_);
    fields_.push_back(temporary);
    latest_ = temporary;
    assign_field(temporary);
    Assignment use = assignment_to(user);
    use.value = blend(use.value, read_of(temporary));
    submit({use});
  }

  void assign_scalar() {
    const ViewRef scalar = dice_.pick(world_.scalars);
    earlier_.push_back(make_read(scalar));
    shapeless_ = true;
    const NodeRef result = bounded_value(value_type_of(scalar), dice_.below(3));
    shapeless_ = false;
    submit({{scalar, result}});
    latest_ = scalar;
  }

  NodeRef reduced_value(ReductionKind kind, Type type) {
    const int depth = dice_.below(3);
    if (kind == ReductionKind::sum) return orderless_value(type, depth);
    if (kind != ReductionKind::product) return without_negative_zero(value(type, depth));
    if (is_integer(type)) return operation(Op::bit_or, {value(type, depth), number(type, 1)});
    return operation(Op::select, {value(Type::boolean, depth), number(type, -1), number(type, 1)});
  }

  void add_reduction() {
    const ViewRef scalar = dice_.pick(world_.scalars);
    const auto kind = dice_.pick({ReductionKind::sum, ReductionKind::sum, ReductionKind::sum,
                                  ReductionKind::min, ReductionKind::max, ReductionKind::product});
    NodeRef operand = reduced_value(kind, value_type_of(scalar));
    while (operand->shaped == nullptr) operand = reduced_value(kind, value_type_of(scalar));
    if (kind == ReductionKind::sum && size_of(operand->type) < 4) {
      const bool is_unsigned = is_integer(operand->type) && !is_signed(operand->type);
      operand = make_convert(integer_type(8, !is_unsigned), operand);
    }
    latest_ = make_scalar(world_.machine.device, operand->type);
    scalars_.push_back(latest_);
    submit({{latest_, operand, kind}});
    submit({{scalar, adapt(value_type_of(scalar), make_read(latest_))}});
    if (dice_.percent(40)) assign_field(dice_.pick(fields_));
  }

  void swap_any(const std::vector<ViewRef>& candidates) {
    const ViewRef first = dice_.pick(candidates);
    for (const ViewRef& second : candidates) {
      if (!can_swap(first, second)) continue;
      swap_contents(first, second, {});
      if (world_.at_once) earlier_.clear();
      return;
    }
  }

  NodeRef read_of(const ViewRef& whole) {
    if (whole->shape.rank == 0) return make_read(whole);
    return maybe_shifted(make_read(disguised(box_of(whole))), shift_chance_);
  }

  NodeRef leaf() override {
    const bool takes_any_field = world_.family == Family::fields;
    return maybe_looked_up(plain_leaf(), takes_any_field ? 8 : 4,
                           takes_any_field ? std::span(fields_) : std::span<ViewRef>());
  }

  NodeRef plain_leaf() {
    if (!arrived_.empty()) return dice_.pick(arrived_);
    if (!earlier_.empty() && dice_.percent(20)) {
      NodeRef known = dice_.pick(earlier_);
      if (known->shaped == nullptr) return known;
      if (!shapeless_ && known->shaped->shape == statement_shape())
        return maybe_shifted(known, shift_chance_ / 2);
    }
    if (!world_.at_once && dice_.percent(shapeless_ ? 20 : 3)) return node_of(step_index());
    if (shapeless_ || dice_.percent(10)) return read_of(dice_.pick(scalars_));
    const ViewRef field = dice_.pick(fields_);
    if (dice_.percent(90)) return read_of(field);
    const ViewRef box = box_of(field);
    return maybe_shifted(make_coordinate(box, dice_.below(box->shape.rank)), shift_chance_ / 2);
  }

  NodeRef finish(NodeRef node) override {
    if (!arrived_.empty()) return node;
    if (is_small(*node)) earlier_.push_back(node);
    return maybe_shifted(node, shift_chance_ / 5);
  }

  std::int64_t random_offset(int axis) {
    const std::int64_t extent = world_.shape[axis];
    if (is_stencil()) return dice_.pick({-3, -2, -1, -1, -1, 0, 0, 0, 0, 1, 1, 1, 2});
    if (world_.shared_blocks && dice_.percent(70)) return dice_.between(-1, 1);
    switch (dice_.below(24)) {
      case 0: return dice_.between(-3 * extent - 2, 3 * extent + 2);
      case 1: return dice_.pick({-extent - 1, -extent, 1 - extent, extent - 1, extent, extent + 1});
      case 2: return dice_.pick({-17, -16, -8, -4, 4, 8, 16, 17});
      case 3:
      case 4:
      case 5: return dice_.between(-4, 4);
      default: return dice_.between(-1, 1);
    }
  }

  NodeRef maybe_shifted(const NodeRef& node, int chance) {
    if (node->shaped == nullptr || !dice_.percent(chance)) return node;
    Coordinates offset{};
    const int rank = node->shaped->shape.rank;
    for (int axis = 0; axis < rank; ++axis) {
      offset[axis] = random_offset(axis);
      if (!has_rules_for(*node, offset)) offset[axis] = 0;
    }
    // By chance it may look like a stage of a time step.
    const NodeRef meant = node->operands.empty() ? node : extended_nodes({node}).front();
    return make_shift(meant, std::span(offset).first(rank));
  }

  std::vector<ViewRef> fields_;
  std::vector<ViewRef> scalars_;
  int shift_chance_;
  Shape box_;
  Coordinates corner_{};
  int sliced_axis_ = -1;
  bool shapeless_ = false;
  /// The field or scalar that was last assigned.
  ViewRef latest_;
  /// Expressions to use again, perhaps after their operands have changed.
  std::vector<NodeRef> earlier_;
  /// If there are any, the only leaves.
  std::vector<NodeRef> arrived_;
};

}  // namespace

void make_field_statements(Dice& dice, const World& world, int count, const Program* inner) {
  FieldStatements statements(dice, world);
  if (world.family == Family::streams) return statements.add_streams();
  const int inner_position = dice.below(count + 1);
  for (int position = 0; position <= count; ++position) {
    if (inner != nullptr && position == inner_position) inner->run(dice.pick({0, 1, 1, 2, 3}));
    if (position < count) statements.add_statement();
  }
}

}  // namespace heddle::oracle
