// Whole-field statements: each node becomes an array with a value for every cell.
#include "interpreter.hpp"

namespace heddle::oracle {
namespace {

using Values = std::vector<Bits>;

Coordinates moved(Coordinates cell, const Coordinates& offset) {
  for (int axis = 0; axis < max_rank; ++axis) cell[axis] += offset[axis];
  return cell;
}

/// A shifted one wraps as the cell does, and counts from the view's corner.
Bits coordinate(const Node& node, const Coordinates& cell, bool is_shifted) {
  const View& view = **node.view();
  for (int axis = 0; is_shifted && axis < view.grid->shape.rank; ++axis) {
    const AxisMap& map = view.placement.axes[axis];
    const auto wraps = [&](Side side) {
      return view.grid->rule(axis, side).kind == BoundaryKind::periodic;
    };
    if (std::cmp_not_equal(map.source, node.bits) || !wraps(Side::low) || !wraps(Side::high))
      continue;
    const std::int64_t in_grid = map.origin + map.step * cell[node.bits];
    return floor_div(floor_mod(in_grid, view.grid->shape[axis]) - map.origin, map.step);
  }
  return cell[node.bits];
}

class FieldEvaluator {
 public:
  FieldEvaluator(const Shape& shape, History& history, std::int64_t step)
      : shape_(shape), history_(history), step_(step) {}

  const Values& evaluate(const Node& node, const Coordinates& offset) {
    if (node.op == Op::shift) {
      return evaluate(*node.operands[0], moved(offset, std::get<Coordinates>(node.payload)));
    }
    const auto [entry, is_new] = known_.try_emplace({&node, offset}, shape_.cells());
    Values& values = entry->second;
    if (!is_new) return values;

    if (node.op == Op::load) return values = subscripted(node, offset);

    std::vector<const Bits*> operands;
    for (const NodeRef& each : node.operands) operands.push_back(evaluate(*each, offset).data());
    const std::size_t arity = operands.size();
    for (std::int64_t i = 0, count = shape_.cells(); i < count; ++i) {
      Arguments arguments{};
      for (std::size_t k = 0; k < arity; ++k) arguments[k] = operands[k][i];
      values[i] = arity > 0 ? compute(node, arguments) : leaf(node, i, offset);
    }
    return values;
  }

 private:
  /// One that is out of range gives 0, which nothing may use.
  Values subscripted(const Node& node, const Coordinates& offset) {
    const Shape bounds = node.bounds();
    std::vector<const Values*> subscripts(bounds.rank);
    const Node* list = node.operands.back().get();
    for (int axis = bounds.rank; --axis > 0; list = list->operands[0].get())
      subscripts[axis] = &evaluate(*list->operands[1], offset);
    subscripts[0] = &evaluate(*list, offset);
    Values values(shape_.cells());
    for (std::size_t i = 0; i < values.size(); ++i) {
      Coordinates at{};
      bool fits = true;
      for (int axis = 0; axis < bounds.rank; ++axis) {
        at[axis] = static_cast<std::int64_t>((*subscripts[axis])[i]);
        fits = fits && at[axis] >= 0 && at[axis] < bounds[axis];
      }
      if (!fits) continue;
      values[i] = node.scratch() != nullptr
                      ? node.scratch()->entries[at[0]]
                      : history_.at(node.operands[0]->bits).load(**node.view(), at);
    }
    return values;
  }

  Bits leaf(const Node& node, std::int64_t position, const Coordinates& offset) {
    if (is_literal(node.op)) return node.bits;
    if (node.op == Op::step_index) return step_;
    const Coordinates cell = moved(cell_at(shape_, position), offset);
    if (node.op == Op::coordinate) return coordinate(node, cell, offset[node.bits] != 0);
    return history_.at(node.bits).read(**node.view(), cell);
  }

  Shape shape_;
  History& history_;
  std::int64_t step_;
  std::map<std::pair<const Node*, Coordinates>, Values> known_;
};

Bits fold(Op op, Type type, Bits result, const Values& values) {
  for (const Bits value : values) result = compute(op, type, {result, value});
  return result;
}

Bits reduction_of(ReductionKind kind, Type type, const Values& values) {
  if (kind == ReductionKind::min) return fold(Op::min, type, highest_literal(type), values);
  if (kind == ReductionKind::max) return fold(Op::max, type, lowest_literal(type), values);
  const bool is_sum = kind == ReductionKind::sum;
  if (!is_floating(type)) return fold(is_sum ? Op::add : Op::multiply, type, !is_sum, values);
  Exact result = is_sum ? 0 : 1;
  for (const Bits bits : values) {
    const Exact value = exact_value(type, bits);
    result = is_sum ? result + value : result * value;
  }
  return rounded(type, result);
}

}  // namespace

void run_assignment(const FieldAssignment& assignment, HostMemory& memory, History& history,
                    std::int64_t step) {
  const Shape& shape = assignment.shape();
  FieldEvaluator evaluator(shape, history, step);
  const Values& values = evaluator.evaluate(*assignment.value, {});
  if (assignment.reduction) {
    memory.store(*assignment.target, {},
                 reduction_of(*assignment.reduction, assignment.value->type, values));
    return;
  }
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    const Coordinates cell = cell_at(shape, i);
    memory.store(*assignment.target, cell, memory.held_or(*assignment.target, cell, values[i]));
  }
}

}  // namespace heddle::oracle
