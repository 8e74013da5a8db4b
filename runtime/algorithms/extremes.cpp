#include <heddle/runtime/algorithms/extremes.hpp>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/ordering.hpp"

namespace heddle::detail {
namespace algorithms {
namespace {

Value reduced(ReductionKind kind, const Value& values, const Device& device, Where where) {
  const Assignment assignment{make_scalar(device, values.type()), values.node(), kind};
  assign({&assignment, 1}, where);
  return make_read(assignment.target);
}

/// Each cell's place, with x fastest.
Value places(const View& shaped) {
  const auto view = std::make_shared<const View>(shaped);
  Value place = make_coordinate(view, shaped.shape.rank - 1);
  for (int axis = shaped.shape.rank - 2; axis >= 0; --axis) {
    place = place * shaped.shape[axis] + make_coordinate(view, axis);
  }
  return place;
}

/// An unsigned integer that is least where the value wins.
Value rank(ReductionKind kind, const Value& values) {
  const Type type = values.type(), bits = bits_type(type);
  const Value order = ordinal(type == Type::boolean ? values.as(bits) : values.bits_as(bits), type);
  if (kind == ReductionKind::max) return ~order;
  return is_floating(type) ? order + 1 : order;  // NaN wraps round to the front
}

Value extreme_index(ReductionKind kind, const NodeRef& values, const Device& device, Where where) {
  constexpr auto min = ReductionKind::min;
  const std::int64_t cells = values->shaped->shape.cells();
  if (cells == 0) return -1;
  const Value place = places(*values->shaped);

  if (size_of(values->type) <= 4 && cells >> 32 == 0) {
    const Value both = rank(kind, values).as(Type::u64) << 32 | place.as(Type::u64);
    return reduced(min, both, device, where).as(Type::u32).as(Type::i64);
  }
  // Two sweeps must see the same bits, and two kernels may round one expression differently.
  const bool is_stored = values->op == Op::read;
  const Value ranks = rank(kind, is_stored ? values : make_read(evaluated(values, where)));
  const Value best = reduced(min, ranks, device, where);
  return reduced(min, choose(ranks == best, place, cells), device, where);
}

}  // namespace
}  // namespace algorithms

ViewRef submit_extreme_index(ReductionKind kind, const NodeRef& values, Where where) {
  algorithms::shape_of(values, kind == ReductionKind::min ? "argmin" : "argmax", where);
  const Device device = device_of(values, where);
  ViewRef index = make_scalar(device, Type::i64);
  assign(index, algorithms::extreme_index(kind, values, device, where).node(), where);
  return index;
}

}  // namespace heddle::detail
