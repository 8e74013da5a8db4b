#include "runtime/poisson/problem.hpp"

#include <algorithm>
#include <heddle/algebra/stages.hpp>
#include <ranges>
#include <unordered_map>

#include "elements/fail.hpp"
#include "elements/inventory.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/cell_reader.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

bool varies(const NodeRef& term) { return term && term->shaped != nullptr; }

void check_faces(const View& x, const Axis& along, const View& given, int axis, Where where) {
  if (x.staggering) {
    View place = x;
    place.staggering.shifted_axes ^= 1 << axis;
    check_same_place(place, given, where);
  }
  Shape faces = x.shape;
  ++faces.extents[axis];
  if (given.shape == faces || (along.wraps && given.shape == x.shape)) return;
  fail(where, "shapes differ: {} has {} faces across axis {}, but they are given as {}",
       describe(x), describe(faces), axis, describe(given));
}

void check_terms(const View& x, const PoissonTerms& terms, const Axes& axes, Where where) {
  for (const auto& [name, term] : {std::pair("b", terms.b),
                                   {"coefficient", terms.coefficient},
                                   {"diagonal", terms.diagonal},
                                   {"solid", terms.solid}}) {
    if (term) check_origin(*term, where);
    if (varies(term)) check_same_place(x, *term->shaped, where);
    if (varies(term) && term->shaped->shape != x.shape) {
      fail(where, "shapes differ: solve_poisson solves for {}, but {} is an expression of {}",
           describe(x), name, describe(*term->shaped));
    }
  }
  if (!terms.faces.empty() && terms.faces.size() != axes.size()) {
    fail(where, "solve_poisson has coefficients for the faces of {} axes, but {} has {}",
         terms.faces.size(), describe(x), axes.size());
  }
  for (int axis = 0; axis < std::ssize(terms.faces); ++axis) {
    if (varies(terms.faces[axis]))
      check_faces(x, axes[axis], *terms.faces[axis]->shaped, axis, where);
  }
}

/// Its place has gone into the axes. By this view, `set_boundary` finds the Programs that have
/// the old rules built in.
ViewRef as_unknown(View x) {
  x.staggering = {};
  for (int along = 0; along < x.grid->shape.rank; ++along) {
    if (x.placement.axes[along].source >= 0) x.built_in_rules |= 1 << along;
  }
  return std::make_shared<const View>(std::move(x));
}

/// The expression whose values a read has, if the Program has just stored them. Otherwise the read.
NodeRef as_written(const NodeRef& read) {
  if (read->op != Op::read || !is_recording_program() || read->origin != current_origin())
    return read;
  const View& view = **read->view();
  for (const Statement& statement : recorded_statements().first(read->bits) | std::views::reverse) {
    const Inventory uses = inventory_of_program({&statement, 1});
    if (const int place = uses.place_of(*view.grid); place < 0 || !uses.grids[place].written)
      continue;
    const auto* assignment = std::get_if<FieldAssignment>(&statement.action);
    const bool is_all = assignment != nullptr && !assignment->reduction &&
                        assignment->target->shape == view.shape &&
                        assignment->target->placement == view.placement;
    return is_all ? assignment->value : read;
  }
  return read;
}

}  // namespace

Problem::Problem(const View& target, const PoissonTerms& terms, Axes axes, Where where)
    : x(as_unknown(target)),
      where(where),
      op{device_of(x), x->placement.type, std::move(axes)},
      written_b_(as_written(terms.b)) {
  check_terms(target, terms, op.axes, where);
  if (terms.solid) solid = kept(terms.solid);
  b = kept(terms.b);
  if (terms.diagonal) {
    const bool is_field = varies(terms.diagonal) || solid;
    op.diagonal = is_field ? op.make_continued(x->shape, where) : make_scalar(op.device, op.type);
    assign(op.diagonal, in_fluid(terms.diagonal).node(), where);
    note_lowest(op.diagonal);
  }
  if (terms.coefficient || solid || !terms.faces.empty()) store_faces(terms);
}

Value Problem::in_fluid(const Value& value) const {
  return solid ? choose(make_read(solid), op.constant(0), value) : value;
}

ViewRef Problem::kept(const Value& value) const {
  const NodeRef& node = value.node();
  if (node->op == Op::read && CellReader::reads_directly(node, *x, CellReader::Writes::any_cell))
    return *node->view();
  if (varies(node)) return evaluated(node, where);
  ViewRef scalar = make_scalar(op.device, node->type);
  assign(scalar, node, where);
  return scalar;
}

void Problem::note_lowest(const ViewRef& term) {
  if (term->shape.rank == 0) return lowest.push_back(term);
  const Assignment least{make_scalar(op.device, op.type), make_read(term), ReductionKind::min};
  assign({&least, 1}, where);
  lowest.push_back(least.target);
}

ViewRef Problem::stored_on_faces(const NodeRef& factor, int axis) const {
  if (!varies(factor)) return kept(factor);
  ViewRef stored = op.make_continued(factor->shaped->shape, where);
  assign(stored, factor, where);
  if (!op.axes[axis].wraps) return stored;
  return op.cells().in(stored);  // the last face is the first
}

void Problem::store_faces(const PoissonTerms& terms) {
  const bool is_uniform_in_cells = !solid && !varies(terms.coefficient);
  const ViewRef k =
      is_uniform_in_cells ? make_scalar(op.device, op.type) : op.make_continued(x->shape, where);
  assign(k, in_fluid(terms.coefficient ? terms.coefficient : op.constant(1)).node(), where);
  note_lowest(k);

  const bool is_uniform = is_uniform_in_cells && std::ranges::none_of(terms.faces, varies);
  const Lattice faces{faces_along(op.axes)};
  std::vector<ViewRef> factors;
  for (int axis = 0; axis < std::ssize(terms.faces); ++axis)
    note_lowest(factors.emplace_back(stored_on_faces(terms.faces[axis], axis)));
  std::vector<Assignment> assignments;
  for (int axis = 0; axis < op.rank(); ++axis) {
    const Value above = faces.read(k), below = faces.moved(axis, -1).read(k);
    Value mean = is_uniform_in_cells ? above : 2 * above * ratio(below, above + below);
    if (!factors.empty()) mean = mean * faces.read(factors[axis]);
    op.faces.push_back(is_uniform ? make_scalar(op.device, op.type)
                                  : op.make_continued(faces.shape, where));
    assignments.push_back({op.faces.back(), mean.node()});
  }
  assign(assignments, where);
}

Value Problem::from_boundary() const {
  const NodeRef zero = staged({op.constant(0).node()}, {&x, 1}, where).front();
  return in_fluid(op.apply(*zero->view()));
}

bool Problem::may_be_singular() const {
  return !op.faces.empty() || std::ranges::all_of(op.axes, &Axis::is_closed);
}

bool Problem::has_boundary_values() const {
  const auto has_value = [](const BoundaryRule& rule) {
    return rule.value || rule.formula || double_of(rule.number) != 0;
  };
  const auto on_either_face = [&](const auto& faces) {
    return std::ranges::any_of(faces, has_value);
  };
  return !x->covers_grid() || std::ranges::any_of(x->grid->boundary, on_either_face);
}

Value Problem::bulk_of_b() const {
  std::unordered_map<const Node*, NodeRef> bulks;
  const auto bulk = [&](const Node& node) -> Value {
    const auto of = [&](int operand) -> Value { return bulks.at(node.operands[operand].get()); };
    if (!is_floating(node.type)) return NodeRef(&node);
    switch (node.op) {
      case Op::convert:
        if (node.operands[0]->type != Type::f32) return magnitude(NodeRef(&node));
        // They were rounded as floats.
        return of(0).as(node.type) * (64 * epsilon_of(Type::f32) / usual_tolerance);
      case Op::negate: return of(0);
      case Op::add:
      case Op::subtract: return of(0) + of(1);
      case Op::multiply: return of(0) * of(1);
      case Op::divide: return of(0) / magnitude(node.operands[1]);
      case Op::select: return choose(node.operands[0], of(1), of(2));
      default: return magnitude(NodeRef(&node));
    }
  };
  visit_operands_first(
      *written_b_, [&](const Node& node) { return bulks.contains(&node); },
      [&](const Node& node) { bulks.emplace(&node, bulk(node).node()); });
  return bulks.at(written_b_.get());
}

}  // namespace heddle::detail::algorithms::poisson
