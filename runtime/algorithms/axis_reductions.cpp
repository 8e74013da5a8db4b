// Each pass folds the axis onto a shorter one: cell i takes cells i, i + m, i + 2m and so on.
// Neighbouring items then read neighbouring cells whichever axis it is, there are many items
// however few the results, and a sum is a tree of short chains.
#include <heddle/runtime/algorithms/axis_reductions.hpp>

#include "elements/fail.hpp"
#include "elements/substitute.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/exact_totals.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace algorithms {
namespace {

constexpr std::int64_t max_terms = 32;

Shape without_axis(const Shape& shape, int axis) {
  Shape result;
  for (int each = 0; each < shape.rank; ++each) {
    if (each != axis) result.extents[result.rank++] = shape[each];
  }
  return result;
}

struct Fold {
  ReductionKind kind;
  Type type;
  int axis;
  CellReader source;
  std::int64_t length;

  /// Reduces the cells that lie a multiple of `stride` beyond `cell`.
  Value from(const Values& cell, std::int64_t stride) const {
    constexpr std::int64_t unrolled = 4;
    const auto term = [&](const Value& j) {
      Values place = cell;
      place[axis] = cell[axis] + j * stride;
      return source.at(place);
    };
    const Variable result(identity(kind, type));
    const auto take = [&](const Value& first, std::int64_t count) {
      Values terms;
      for (int j = 0; j < count; ++j) terms.push_back(term(first + j));
      result.set(combine(kind, result.get(), combine(kind, terms)));
    };

    const std::int64_t whole = length / stride, rest = whole % unrolled;
    if (whole > rest) loop(0, whole - rest, unrolled, [&](const Value& j) { take(j, unrolled); });
    if (rest > 0) take(whole - rest, rest);
    if (length % stride != 0) when(cell[axis] < length % stride, [&] { take(whole, 1); });
    return result.get();
  }
};

/// As whole-field statements, which ranks share: each folds the upper half onto the lower.
void reduce_by_halves(ReductionKind kind, const ViewRef& result, const NodeRef& values, int axis,
                      Where where) {
  const ViewRef work = evaluated(values, where);
  const auto layers = [&](std::int64_t from, std::int64_t count) {
    Coordinates low{}, high = work->shape.extents;
    low[axis] = from;
    high[axis] = from + count;
    return box_view(work, low, high, where);
  };
  for (std::int64_t length = work->shape[axis]; length > 1; length -= length / 2) {
    const ViewRef lower = layers(0, length / 2), upper = layers(length - length / 2, length / 2);
    assign(lower, combine(kind, make_read(lower), make_read(upper)).node(), where);
  }
  assign(result, make_read(slice_view(work, axis, 0, where)), where);
}

void reduce_axis(ReductionKind kind, const ViewRef& result, const NodeRef& values, int axis,
                 Where where) {
  if (is_distributed(*result->grid) && values->shaped->shape[axis] > 0) {
    return reduce_by_halves(kind, result, values, axis, where);
  }
  Shape shape = values->shaped->shape;
  Fold fold{kind, values->type, axis,
            CellReader(values, *result, CellReader::Writes::any_cell, where), shape[axis]};
  while (fold.length > max_terms) {
    constexpr std::int64_t widest_vector = 16;
    const std::int64_t stride =
        round_up(ceil_div(fold.length, max_terms), axis == 0 ? widest_vector : 1);
    shape.extents[axis] = stride;
    const ViewRef partial = workspace(device_of(result), values->type, shape.used());
    const auto shorten = [&](const Values& cell) {
      Memory(partial).store(cell, fold.from(cell, stride));
    };
    for_each_cell(shape, shorten, where);
    fold.source = CellReader(partial);
    fold.length = stride;
  }
  const auto finish = [&](const Values& cell) {
    Values first = cell;
    first.insert(first.begin() + axis, 0);
    Memory(result).store(cell, fold.from(first, 1));
  };
  for_each_cell(result->shape, finish, where);
}

void reduce_exactly(ReductionKind kind, const ViewRef& result, const NodeRef& values, int axis,
                    Where where) {
  const ExactTotal total(kind, values, values->shaped->shape[axis]);
  if (total.is_plain()) return reduce_axis(kind, result, values, axis, where);
  Values reduced;
  for (const Value& operand : total.operands) {
    const ViewRef wide = workspace(device_of(result), operand.type(), result->shape.used());
    reduce_axis(kind, wide, operand.node(), axis, where);
    reduced.emplace_back(make_read(wide));
  }
  assign(result, total.from(reduced).node(), where);
}

/// A result's value at each cell that it comes from.
Value spread(const ViewRef& result, const Shape& shape, int axis, Where where) {
  Coordinates axes{0, 1, 2, 3};
  std::shift_left(axes.begin() + axis, axes.end(), 1);
  return make_read(broadcast_view(result, shape.used(), axes, where));
}

/// Of each cell in its result. Cells that tie for an extreme share it equally.
Value weighted(ReductionKind kind, const Value& changes, const NodeRef& values, int axis,
               Where where) {
  const Shape &shape = values->shaped->shape, left = without_axis(shape, axis);
  const auto reduced = [&](ReductionKind how, const Value& terms) {
    const ViewRef field = workspace(device_of(values, where), terms.type(), left.used());
    reduce_axis(how, field, terms.node(), axis, where);
    return spread(field, shape, axis, where);
  };
  const Value is_extreme = Value(values) == reduced(kind, values);
  const Value ties = reduced(ReductionKind::sum, is_extreme.as(Type::i64));
  return choose(is_extreme, changes / ties.as(changes.type()), 0);
}

void apply_derivative(ReductionKind kind, const Substitute::Application& map, int axis,
                      Where where) {
  Value changes = map.is_transposed ? spread(map.from[0], map.to[0]->shape, axis, where)
                                    : Value(make_read(map.from[0]));
  if (kind != ReductionKind::sum)
    changes = weighted(kind, changes, map.coefficients[0], axis, where);
  if (map.is_transposed) return assign(map.to[0], changes.node(), where);
  reduce_axis(ReductionKind::sum, map.to[0], changes.node(), axis, where);
}

}  // namespace
}  // namespace algorithms

void submit_axis_reduction(ReductionKind kind, const ViewRef& result, const NodeRef& values,
                           int axis, Where where) {
  const View& target = algorithms::writable(result, where);
  const Shape& shape = algorithms::shape_of(values, "a reduction along an axis", where);
  if (axis < 0 || axis >= shape.rank) {
    fail(where, "an expression of {} has no axis {}", describe(*values->shaped), axis);
  }
  if (const Shape left = algorithms::without_axis(shape, axis); left != target.shape) {
    fail(where, "shapes differ: reducing {} along axis {} leaves {}, but the result is {}",
         describe(shape), axis, describe(left), describe(target));
  }
  if (target.shape.cells() == 0) return;
  const auto reduce = [&] { algorithms::reduce_exactly(kind, result, values, axis, where); };
  if (!is_floating(values->type)) return reduce();
  const auto apply = [=](const Substitute::Application& map) {
    algorithms::apply_derivative(kind, map, axis, where);
  };
  record_with({{result}, {values}, apply, shape, {kind == ReductionKind::sum ? NodeRef() : values}},
              reduce);
}

}  // namespace heddle::detail
