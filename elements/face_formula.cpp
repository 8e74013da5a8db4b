#include "elements/face_formula.hpp"

#include <algorithm>
#include <map>

#include "elements/domain.hpp"
#include "elements/fail.hpp"
#include "elements/node.hpp"

namespace heddle::detail {
namespace {

/// Every read near the face repeats them.
constexpr std::size_t max_face_operations = 2000;

class FaceReader {
 public:
  using Kind = FaceTerm::Kind;

  FaceReader(const View& field, int axis, Side side, const BoundaryRule& rule, Where where)
      : field_(field), axis_(axis), side_(side), rule_(rule), where_(where) {}

  FaceFormula read() {
    const Node& root = *rule_.expression;
    if (root.misfit != 0) check_baked(root.misfit_type, Number(root.misfit), where_);
    if (root.faults != 0) refuse("takes no subscript, and no integer division by a variable");
    std::int64_t layer = 0;
    if (root.shaped != nullptr) {
      check_shape(*root.shaped);
      if (has_layers_ && side_ == Side::high) layer = root.shaped->shape[axis_] - 1;
    }
    term_of(root, layer);
    return std::move(formula_);
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    fail(where_, "the boundary value of {} on the {} face of axis {} {}", describe(field_),
         side_ == Side::low ? "low" : "high", axis_, why);
  }

  void check_shape(const View& given) {
    has_layers_ = given.shape.rank == field_.shape.rank && given.shape[axis_] > 0;
    const Shape face = face_shape(field_.shape, axis_);
    if (has_layers_ && given.staggering && field_.staggering) {
      View moved = given;  // either place along the axis has an outermost layer
      if (given.staggering.is_on_faces(axis_) != field_.staggering.is_on_faces(axis_))
        moved.staggering.shifted_axes ^= 1 << axis_;
      if (moved.staggering != field_.staggering) check_same_place(field_, given, where_);
    }
    if ((has_layers_ ? face_shape(given.shape, axis_) : given.shape) != face) {
      refuse(fmt::format("needs layers of {}, unlike an expression of {}", describe(face),
                         describe(given)));
    }
  }

  int add(FaceTerm term) {
    formula_.terms.push_back(std::move(term));
    return static_cast<int>(formula_.terms.size()) - 1;
  }
  int constant(Type type, Number value) {
    return add({Kind::operation, Op::constant, type, literal_of(type, value, where_)});
  }

  /// `layer` is the coordinate along the axis that crosses the face.
  int term_of(const Node& node, std::int64_t layer) {
    if (node.shaped == nullptr) layer = 0;
    if (const auto known = known_.find({&node, layer}); known != known_.end()) return known->second;
    if (++visits_ > max_face_operations)
      refuse(fmt::format("has more than {} operations", max_face_operations));
    const int term = derive(node, layer);
    return known_[{&node, layer}] = term;
  }

  int derive(const Node& node, std::int64_t layer) {
    if (is_literal(node.op)) return add({Kind::operation, Op::constant, node.type, node.bits});
    if (node.op == Op::read) return read_of(node, layer);
    if (node.op == Op::coordinate) {
      const auto axis = static_cast<int>(node.bits);
      if (has_layers_ && axis == axis_) return constant(node.type, Number(layer));
      return add({Kind::coordinate, node.op, node.type, node.bits - (has_layers_ && axis > axis_)});
    }
    if (node.op == Op::shift) {
      Coordinates offsets = std::get<Coordinates>(node.payload);
      if (has_layers_) layer += std::exchange(offsets[axis_], 0);
      if (offsets != Coordinates{}) refuse("cannot be shifted along the face");
      return term_of(*node.operands[0], layer);
    }
    if (!is_elementwise(node.op)) refuse(fmt::format("cannot hold a {}", name_of(node.op)));
    FaceTerm term{Kind::operation, node.op, node.type, node.op == Op::add ? 0 : node.bits};
    for (const NodeRef& operand : node.operands) term.operands.push_back(term_of(*operand, layer));
    return add(std::move(term));
  }

  int read_of(const Node& node, std::int64_t layer) {
    if (node.shaped == nullptr) return add({Kind::read, node.op, node.type, 0, {}, *node.view()});
    const View& given = **node.view();
    const bool is_outermost = layer == (side_ == Side::low ? 0 : given.shape[axis_] - 1);
    if (given.grid->holds_positions && field_.staggering && has_layers_ && is_outermost &&
        given.placement.axes[0].source == axis_ &&
        given.staggering.is_on_faces(axis_) == given.grid->staggering.is_on_faces(0)) {
      if (rule_.kind == BoundaryKind::fixed) return add({Kind::ghost_position, node.op, node.type});
      const AxisCells& cells = axis_of(field_.staggering, axis_);
      return constant(node.type, Number(side_ == Side::low ? cells.low : cells.high));
    }
    const View cells = has_layers_ ? layer_of(given, layer) : given;
    check_whole(cells);
    if (cells.grid == field_.grid) return own_cell(cells, node.type);
    return add({Kind::read, node.op, node.type, 0, {}, std::make_shared<const View>(cells)});
  }

  View layer_of(View view, std::int64_t layer) const {
    view.shape = face_shape(view.shape, axis_);
    view.staggering = {};
    for (AxisMap& map : view.placement.axes) {
      if (map.source == axis_) map = {-1, map.origin + map.step * layer, 0};
      if (map.source > axis_) --map.source;
    }
    return view;
  }

  /// Beyond the ends of the face, its values fold as the field's own cells do.
  void check_whole(const View& cells) const {
    const Grid& grid = *cells.grid;
    if (!cells.lies_inside_grid()) refuse(fmt::format("reads beyond {}", describe(grid)));
    for (int axis = 0; axis < grid.shape.rank; ++axis) {
      const int source = cells.placement.axes[axis].source;
      if (source >= 0 && cells.shape[source] != grid.shape[axis])
        refuse(fmt::format("reads only a part of axis {} of {}", axis, describe(grid)));
    }
  }

  int own_cell(const View& cells, Type type) {
    for (int axis = 0; axis < field_.shape.rank; ++axis) {
      if (cells.placement.axes[axis].source != (axis == axis_ ? -1 : axis - (axis > axis_)) ||
          cells.element_bytes() != field_.grid->cell_bytes) {
        refuse("reads the field itself, other than in a layer beside that face");
      }
    }
    if (rule_.kind == BoundaryKind::dirichlet && field_.grid->has_wall_cells(axis_))
      refuse("is what the wall cells hold, so it cannot read the field itself");
    const std::int64_t at = cells.placement.axes[axis_].origin;
    const std::int64_t depth = side_ == Side::low ? at : field_.shape[axis_] - 1 - at;
    return add({Kind::own_cell, Op::read, type, static_cast<std::uint64_t>(depth)});
  }

  const View& field_;
  int axis_;
  Side side_;
  const BoundaryRule& rule_;
  Where where_;
  bool has_layers_ = false;  // otherwise the expression has only the face's axes
  std::size_t visits_ = 0;
  std::map<std::pair<const Node*, std::int64_t>, int> known_;
  FaceFormula formula_;
};

}  // namespace

bool FaceFormula::has(FaceTerm::Kind kind) const {
  return std::ranges::count(terms, kind, &FaceTerm::kind) > 0;
}

bool FaceFormula::is_uniform() const {
  return std::ranges::all_of(terms, [](const FaceTerm& term) {
    return term.kind == FaceTerm::Kind::operation ||
           (term.kind == FaceTerm::Kind::read && term.view->grid->shape.rank == 0);
  });
}

FaceFormula face_formula(const View& field, int axis, Side side, const BoundaryRule& rule,
                         Where where) {
  return FaceReader(field, axis, side, rule, where).read();
}

Shape face_shape(const Shape& shape, int axis) {
  Shape face{shape.rank - 1};
  for (int along = 0; along < face.rank; ++along)
    face.extents[along] = shape[along < axis ? along : along + 1];
  return face;
}

}  // namespace heddle::detail
