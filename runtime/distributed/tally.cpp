#include "runtime/distributed/tally.hpp"

#include <heddle/runtime/view_ref.hpp>

namespace heddle::detail {
namespace {

std::uint64_t neutral_literal(const TalliedMember& member) {
  switch (member.kind) {
    case AtomicKind::add: return is_floating(member.type) ? floating_literal(member.type, -0.0) : 0;
    case AtomicKind::min: return highest_literal(member.type);
    case AtomicKind::max: return lowest_literal(member.type);
    case AtomicKind::bit_and: return wrap_literal(member.type, UINT64_MAX);
    default: return 0;
  }
}

Access access_to_member(const Grid& grid, Version version, const TalliedMember& member) {
  Access access = whole_access(grid, version, member.type);
  access.placement.byte_offset = member.byte_offset;
  return access;
}

}  // namespace

Tally::Tally(GridRef of, const GridShare& share)
    : target(std::move(of)), cells(hull_of(share.written)), members(share.members) {
  Shape shape = shape_of(cells, target->shape.rank);
  shape.extents[shape.rank++] = ranks_of(*target).count;
  layers = make_workspace({Inside{}, storage_of(*target).device}, {Type::u8, target->cell_bytes},
                          shape.used())
               ->grid;
  layers->name = "tallies";
}

Boxes Tally::own_layers() const {
  Boxes boxes(ranks_of(*target).count, box_of(layers->shape));
  for (std::int64_t rank = 0; rank < std::ssize(boxes); ++rank)
    boxes[rank][target->shape.rank] = {rank, rank + 1};
  return boxes;
}

void Tally::add_start(GraphWriter& writer, const Grid& layer) const {
  for (const TalliedMember& member : members) {
    writer.add(
        {.writes = {access_to_member(layer, no_version, member)},
         .shape = layer.shape,
         .value = writer.formula().add({Op::constant, member.type, {}, neutral_literal(member)})});
  }
}

StepGraphRef Tally::combination(bool runs_at_once, Where where) const {
  constexpr std::array operations{Op::add, Op::min, Op::max, Op::bit_and, Op::bit_or, Op::bit_xor};
  const int rank = target->shape.rank;
  GraphWriter writer({.grids = {{target}, {layers}}, .numbers = {}, .key = {}}, runs_at_once);
  Formula& formula = writer.formula();
  for (const TalliedMember& member : members) {
    Access result = access_to_member(*target, writer.current(*target), member);
    start_at(result.placement, corner_of(cells));
    TermId value = formula.read(result);
    for (std::int64_t place = 0; place < layers->shape[rank]; ++place) {
      Access layer = access_to_member(*layers, writer.current(*layers), member);
      layer.placement.axes[rank] = {-1, place, 0};
      value = formula.apply(operations[static_cast<std::size_t>(member.kind)], value,
                            formula.read(layer));
    }
    writer.add(
        {.where = where, .writes = {result}, .shape = shape_of(cells, rank), .value = value});
  }
  return writer.finish();
}

}  // namespace heddle::detail
