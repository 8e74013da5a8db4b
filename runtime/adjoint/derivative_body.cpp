#include "runtime/adjoint/derivative_body.hpp"

#include <algorithm>

#include "runtime/adjoint/inner_map.hpp"

namespace heddle::detail::autodiff {
namespace {

NodeRef place_for(Trees& trees, const Shape& field, std::span<const TermId> subscripts,
                  TermId condition, const Frame& frame) {
  std::vector<NodeRef> cell;
  for (const TermId subscript : subscripts) cell.push_back(trees.of(subscript, frame));
  return place_in(field, cell, condition == no_term ? NodeRef() : trees.of(condition, frame));
}

/// The terms have each fma in its place, and no subscript that counts is out of range.
constexpr Options exact_options{.fma = false, .unchecked = true};

}  // namespace

DerivativeBody::DerivativeBody(const ValueGraph& values, const TapeChoice& choice,
                               std::span<const ViewRef> tape, OwnFields& own, bool runs_backwards,
                               std::vector<ProgramRef>& preparations)
    : graph(values),
      fields(own),
      trees(values, own, runs_backwards),
      choice_(choice),
      preparations_(preparations),
      homes_(own.homes) {
  for (const ValueId value : choice.constant) trees.place(value, constant_field(value, own));
  auto field = tape.begin();
  for (const ValueId value : choice.stored) trees.place(value, *field++);
  for (const PlacedTerm& each : choice.stored_terms) trees.place_term(each.term, *field++);
  for (const ValueId value : choice.recomputed) recompute(value);
}

DerivativeBody::DerivativeBody(const ValueGraph& part, const DerivativeBody& outer,
                               std::span<const ValueId> wanted, const OwnFields& own,
                               bool runs_backwards)
    : graph(part),
      fields(own),
      trees(part, own, runs_backwards),
      choice_(outer.choice_),
      preparations_(outer.preparations_),
      homes_(own.homes) {
  for (const auto values : {wanted, std::span<const ValueId>(choice_.constant)}) {
    for (const ValueId value : values) trees.place(value, outer.trees.field_of(value));
  }
}

ViewRef DerivativeBody::constant_field(ValueId value, OwnFields& own) {
  const MemberId id = graph.values[value].member;
  const Member& member = graph.member_of(value);
  const ViewRef ruled = whole_view(member.grid, member.type);
  bool wraps = true;
  for (int axis = 0; axis < max_rank; ++axis)
    wraps = wraps && ((member.wraps >> axis & 1) == 0 || ruled->wraps(axis));
  if (wraps) return view_of(member);
  ViewRef& copy = own.periodic_copies[id];
  if (!copy) copy = own.make_for_values(id, "periodic");
  preparations_.push_back(
      derived_program([&] { assign(copy, make_read(view_of(member))); }, {}, "periodic_copy"));
  return copy;
}

void DerivativeBody::recompute(ValueId value) {
  const Operation& operation = graph.operations[graph.values[value].producer];
  const ViewRef field = fields.make_for_values(operation.member, "again");
  if (operation.keeps_cells)
    assign(field, make_read(trees.field_of(operation.before)), operation.where);
  const NodeRef tree = trees.of(operation.value, frame_of(operation));
  if (operation.kind == Operation::Kind::reduce) {
    assign(std::array{Assignment{field, trees.shaped(tree, operation.shape), operation.reduction}},
           operation.where);
  } else {
    apply(operation, field, tree);
  }
  trees.place(value, field);
}

const ViewRef& DerivativeBody::home(MemberId member) {
  ViewRef& field = homes_[member];
  if (!field) field = fields.make_for_derivative(member);
  return field;
}

NodeRef DerivativeBody::place_of(const Operation& scatter) {
  return place_for(trees, graph.member_of(scatter.result).grid->shape, scatter.subscripts,
                   scatter.condition, frame_of(scatter));
}

void DerivativeBody::apply(const Operation& operation, const ViewRef& field, const NodeRef& value) {
  const Where where = operation.where;
  if (operation.kind == Operation::Kind::assign) {
    assign(part_of(field, operation.shape, operation.target.axes), value, where);
  } else if (!operation.adds) {
    store_at(fields, field, operation.shape, place_of(operation), value, where);
  } else {
    add_at(fields, field,
           sorted(field->shape, {&operation.subscripts, 1}, operation.condition,
                  frame_of(operation), where),
           {&value, 1}, where);
  }
}

std::vector<ViewRef> DerivativeBody::apply_map(const Operation& map, std::vector<ViewRef> from,
                                               bool is_transposed) {
  const auto field_for = [&](ValueId value) {
    return fields.make_for_derivative(graph.values[value].member);
  };
  for (std::size_t k = 0; k < from.size(); ++k) {
    if (from[k]) continue;
    from[k] = field_for((is_transposed ? map.results : map.inputs)[k]);
    assign(from[k], zero_for(from[k]), map.where);
  }
  std::vector<ViewRef> to;
  std::ranges::transform(is_transposed ? map.inputs : map.results, std::back_inserter(to),
                         field_for);
  std::vector<NodeRef> coefficients = map.map->coefficients;
  for (std::size_t k = 0; k < coefficients.size(); ++k) {
    if (map.coefficients[k] != no_value)
      coefficients[k] = make_read(trees.field_of(map.coefficients[k]));
  }
  Substitute::Application application{from, to, coefficients, is_transposed};
  std::optional<EquationMaps> maps;
  if (map.map->equation) {
    maps.emplace(graph, map, is_transposed);
    application.multiply =
        std::bind_front(&InnerMap::apply, maps->residual.get(), std::cref(*this));
    if (InnerMap* inner = maps->preconditioner.get())
      application.precondition = std::bind_front(&InnerMap::apply, inner, std::cref(*this));
  }
  map.map->apply(application);
  return to;
}

SortedCells DerivativeBody::sorted(const Shape& field, std::span<const std::vector<TermId>> layers,
                                   TermId condition, const Frame& frame, Where where) {
  const auto sort = [&](Trees& from) {
    std::vector<NodeRef> places;
    for (const std::vector<TermId>& subscripts : layers)
      places.push_back(place_for(from, field, subscripts, condition, frame));
    return SortedCells(fields, frame.shape, places, where);
  };
  std::vector<TermId> roots;
  for (const std::vector<TermId>& subscripts : layers)
    std::ranges::copy(subscripts, std::back_inserter(roots));
  if (condition != no_term) roots.push_back(condition);
  const auto is_step = [&](TermId term) { return graph.formula[term].op == Op::step_index; };
  if (!std::ranges::includes(choice_.constant, graph.values_read_by(roots)) ||
      std::ranges::any_of(graph.formula.needed_by(roots), is_step)) {
    return sort(trees);
  }
  std::optional<SortedCells> cells;
  const auto sort_once = [&] {
    Trees constants(graph, fields, false);
    for (const ValueId value : choice_.constant) constants.place(value, trees.field_of(value));
    cells = sort(constants);
  };
  preparations_.push_back(derived_program(sort_once, exact_options, "sort_cells"));
  return cells.value();
}

}  // namespace heddle::detail::autodiff
