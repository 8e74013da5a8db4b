#include "runtime/adjoint/trees.hpp"

#include "elements/recorder.hpp"
#include "elements/subscripts.hpp"
#include "runtime/algorithms/value.hpp"

namespace heddle::detail::autodiff {
namespace {

NodeRef at_time(const NodeRef& read, std::uint64_t time) {
  auto copy = std::make_unique<Node>(*read);
  copy->bits = time;
  return NodeRef(copy.release());
}

/// A load gives a value, where its term has the bits in memory.
NodeRef as_bits(const NodeRef& value, Type stored, Type bits) {
  if (value->type == bits) return value;
  if (stored == Type::boolean) return make_convert(bits, value);
  return make_op(stored == Type::f16 ? Op::to_half : Op::bit_cast, bits, value);
}

}  // namespace

void Trees::place(ValueId value, ViewRef field) {
  sources_[value] = {std::move(field), recorded_statements().size()};
}

void Trees::place_term(TermId term, ViewRef field) {
  stored_terms_[term] = {std::move(field), recorded_statements().size()};
}

NodeRef Trees::of(TermId term, const Frame& frame) {
  Made& made = frames_[{frame.shape.rank, frame.shape.extents, frame.wraps}];
  made.trees.resize(graph_.formula.size());
  for (const auto& [id, source] : stored_terms_) {
    if (made.trees[id] || source.field->shape.rank != frame.shape.rank) continue;
    made.walk.mark(graph_.formula, id);
    made.trees[id] = read(source, source.field->placement.axes, frame);
  }
  for (const TermId id : made.walk.new_terms(graph_.formula, {&term, 1}))
    made.trees[id] = tree_for(id, frame, made.trees);
  return made.trees[term];
}

NodeRef Trees::shaped(const NodeRef& tree, const Shape& shape) const {
  if (tree->shaped != nullptr || shape.rank == 0) return tree;
  const algorithms::Value cell = coordinate(0, {shape});
  return choose(cell < 0, make_constant(tree->type, {}), tree).node();
}

NodeRef Trees::coordinate(int axis, const Frame& frame) const {
  const bool wraps = (frame.wraps >> axis & 1) != 0;
  View cells = *part_of(fields_.carrier, frame.shape, {});
  cells.bare_wraps = static_cast<std::uint8_t>(wraps ? 1 << axis : 0);
  return coordinate_node(std::make_shared<const View>(std::move(cells)), axis);
}

NodeRef Trees::gather(ValueId value, std::span<const NodeRef> subscripts) const {
  const Source& source = sources_.at(value);
  auto load = std::make_unique<Node>(*subscripted_read(source.field, subscripts, sound_access));
  if (load->operands.size() > 1) load->operands[0] = at_time(load->operands[0], source.time);
  return NodeRef(load.release());
}

NodeRef Trees::read(const Access& access, const Frame& frame) const {
  const Source& source = sources_.at(access.version);
  const int rank = source.field->shape.rank;
  if (rank == 0) return at_time(read_node(source.field), source.time);
  if (access.stands_still()) {
    std::vector<NodeRef> cell;
    for (const AxisMap& map : std::span(access.placement.axes).first(rank))
      cell.push_back(make_constant(Type::i64, Number(map.origin)));
    return gather(access.version, cell);
  }
  return read(source, access.placement.axes, frame);
}

/// As shifts of one view, which is how shared values are found.
NodeRef Trees::read(const Source& source, const std::array<AxisMap, max_rank>& axes,
                    const Frame& frame) const {
  View view = *part_of(source.field, frame.shape, axes);
  view.bare_wraps = frame.wraps;
  Coordinates offsets{};
  for (int axis = 0; axis < max_rank; ++axis) {
    AxisMap& map = view.placement.axes[axis];
    if (map.source < 0) continue;
    // The step's own fields need not be periodic where the step does not go round them.
    if (view.grid->rule(axis, Side::low).kind != BoundaryKind::periodic)
      *view.bare_wraps &= ~(1U << map.source);
    offsets[map.source] = floor_div(map.origin, map.step);
    map.origin = floor_mod(map.origin, map.step);
  }
  return make_shift(at_time(read_node(std::make_shared<const View>(std::move(view))), source.time),
                    std::span(offsets).first(frame.shape.rank));
}

NodeRef Trees::tree_for(TermId id, const Frame& frame, const std::vector<NodeRef>& trees) const {
  const Formula& formula = graph_.formula;
  const Term& term = formula[id];
  if (term.op == Op::read) {
    const Access& access = formula.access(id);
    return as_bits(read(access, frame), access.placement.type, term.type);
  }
  if (graph_.is_gather(id)) {
    const Access& first = formula.access(term.operands[0]);
    std::vector<NodeRef> subscripts;
    for (const TermId subscript : graph_.subscripts_of(id)) subscripts.push_back(trees[subscript]);
    return as_bits(gather(first.version, subscripts), first.placement.type, term.type);
  }
  switch (term.op) {
    case Op::shift: return {};
    case Op::number: return NodeRef(graph_.model->graph->inventory().numbers[term.bits]);
    case Op::coordinate: return coordinate(static_cast<int>(term.bits), frame);
    case Op::step_index: {
      const algorithms::Value count = step_index_node({});
      return (runs_backwards_ ? last_step_number - count : count).node();
    }
    case Op::load: {
      const ScratchRef& table = graph_.model->tables.at(std::bit_cast<const Scratch*>(term.bits));
      return as_bits(subscripted_read(table, {&trees[term.operands[0]], 1}, sound_access),
                     table->stored, term.type);
    }
    case Op::from_half:
      if (formula[term.operands[0]].op == Op::read) return trees[term.operands[0]]->operands[0];
      break;
    default: break;
  }
  auto node = new_node(term.op, term.type, term.bits);
  for (const TermId operand : term.operands) add_operand(*node, trees[operand]);
  return share(std::move(node));
}

}  // namespace heddle::detail::autodiff
