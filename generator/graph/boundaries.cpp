#include "generator/graph/boundaries.hpp"

#include <algorithm>

#include <cmath>
#include "elements/boundary_rule.hpp"
#include "elements/domain.hpp"
#include "elements/face_formula.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/shifted_cells.hpp"

namespace heddle::detail {
namespace {

/// A read that Dirichlet or Neumann faces reflect more often than this would grow without bound.
constexpr std::int64_t max_reflections = 256;

/// Beyond some faces each cell has a formula of its own; see `is_weighted`.
constexpr std::int64_t max_weighted_ghosts = 64;

Side opposite(Side side) { return side == Side::low ? Side::high : Side::low; }

bool is_reflecting(BoundaryKind kind) {
  return kind == BoundaryKind::mirror || kind == BoundaryKind::dirichlet ||
         kind == BoundaryKind::neumann || kind == BoundaryKind::robin;
}

/// The cells from a face to the other, after which a reflected read turns again.
std::int64_t cells_per_turn(const Grid& grid, int axis) {
  return grid.shape[axis] - (grid.has_wall_cells(axis) ? 1 : 0);
}

bool formula_has(const BoundaryRule& rule, FaceTerm::Kind kind) {
  return rule.formula && rule.formula->has(kind);
}

/// An origin close to the grid that reads the same values.
std::int64_t nearby_origin(const Grid& grid, int axis, std::int64_t origin) {
  const std::int64_t n = grid.shape[axis];
  const BoundaryKind low = grid.rule(axis, Side::low).kind, high = grid.rule(axis, Side::high).kind;
  if (low == BoundaryKind::periodic && high == low) return origin % n;
  const std::int64_t turn = cells_per_turn(grid, axis);
  if (low == BoundaryKind::mirror && high == low) return floor_mod(origin + turn, 2 * turn) - turn;
  const bool depends_on_distance = std::max(low, high) >= BoundaryKind::neumann ||
                                   grid.rule(axis, Side::low).formula ||
                                   grid.rule(axis, Side::high).formula;
  if ((is_reflecting(low) && is_reflecting(high)) || depends_on_distance) return origin;
  return std::clamp(origin, -3 * n, 3 * n);
}

class BoundedRead {
 public:
  BoundedRead(Formula& formula, const View& view, const Coordinates& offsets, const Box& cells,
              VersionOf version_of, Where where)
      : formula_(formula),
        view_(view),
        grid_(*view.grid),
        offsets_(offsets),
        cells_(cells),
        version_of_(version_of),
        where_(where),
        access_(access_to(view, version_of(grid_))) {
    for (int axis = 0; axis < grid_.shape.rank; ++axis) {
      AxisMap& map = access_.placement.axes[axis];
      if (map.source < 0) continue;
      const Wide moved = Wide{map.origin} + Wide{map.step} * offsets[map.source];
      constexpr Wide limit = Wide{1} << 60;
      origins_[axis] = static_cast<std::int64_t>(std::clamp(moved, -limit, limit));
      map.origin = view.bare_wraps && !view.wraps(axis)
                       ? origins_[axis]
                       : nearby_origin(grid_, axis, origins_[axis]);
    }
  }

  /// With the rules of the first so many axes.
  TermId value(int axes) {
    TermId value = formula_.decode(formula_.read(access_), view_.placement.type);
    for (int axis = 0; axis < axes; ++axis) {
      for (const Side side : {Side::low, Side::high}) value = beyond(axis, side, value);
    }
    return value;
  }

  TermId with_held_walls(TermId value) {
    for (int axis = 0; axis < grid_.shape.rank; ++axis) {
      for (const Side side : {Side::low, Side::high}) {
        if (depth_beyond(axis, side) >= 0) value = on_wall({axis, side, 0}, value);
      }
    }
    return value;
  }

 private:
  /// A face that a read comes to, after it has left by `exit` and been reflected so many times.
  struct Crossing {
    int axis = 0;
    Side exit = Side::low;
    std::int64_t turns = 0;

    Side side() const { return turns % 2 == 0 ? exit : opposite(exit); }
  };

  __extension__ using Wide = __int128;

  const BoundaryRule& checked_rule(int axis, Side side) const {
    const BoundaryRule& rule = grid_.rule(axis, side);
    const char* face = side == Side::low ? "low" : "high";
    const auto shift = [&] { return describe(std::span(offsets_).first(view_.shape.rank)); };
    if (rule.kind == BoundaryKind::none && grid_.staggering && view_.staggering &&
        view_.staggering.is_on_faces(axis) != grid_.staggering.is_on_faces(axis)) {
      fail(where_,
           "a difference or average reads beyond the {} face of axis {} of {}, which has no "
           "boundary rule: "
           "give it a Boundary, or assign to a field that has a Dirichlet wall there",
           face, axis, describe(grid_));
    }
    if (rule.kind == BoundaryKind::none) {
      fail(where_,
           "the shift {} reads beyond the {} face of axis {} of {}, which has no boundary rule: "
           "give the field a Boundary, or update a view of its interior",
           shift(), face, axis, describe(grid_));
    }
    if ((rule.kind == BoundaryKind::periodic) !=
        (grid_.rule(axis, opposite(side)).kind == BoundaryKind::periodic)) {
      fail(where_, "the shift {} reads beyond axis {} of {}, which is periodic on one face only",
           shift(), axis, describe(grid_));
    }
    return rule;
  }

  const BoundaryRule& rule_at(const Crossing& face) const {
    return grid_.rule(face.axis, face.side());
  }

  std::int64_t depth_beyond(int axis, Side side) const {
    const Interval reach = access_.reach(axis, cells_);
    return side == Side::low ? -reach.begin : reach.end - grid_.shape[axis];
  }

  /// The coordinate, before any fold, of the cell that is so far beyond the first one outside.
  TermId cell_beyond(const Crossing& face, std::int64_t distance) {
    distance += face.turns * cells_per_turn(grid_, face.axis);
    return index(face.exit == Side::low ? -1 - distance : grid_.shape[face.axis] + distance);
  }

  /// Applies the rules that a read meets when it leaves by one face and is reflected to and fro.
  TermId beyond(int axis, Side exit, TermId value) {
    const std::int64_t turn = cells_per_turn(grid_, axis), depth = depth_beyond(axis, exit);
    Crossing face{axis, exit, 0};
    bool goes_on = true;
    for (; goes_on && face.turns * turn < depth; ++face.turns) {
      if (face.turns == max_reflections) {
        fail(where_, "a shift reaches {} cells beyond {}; the limit is {} times its extent", depth,
             describe(grid_), max_reflections);
      }
      goes_on = is_reflecting(checked_rule(axis, face.side()).kind);
      if (is_weighted(face)) check_weights(face, depth);
    }
    if (goes_on && face.turns * turn == depth) value = on_wall(face, value);
    while (face.turns-- > 0) {
      if (rule_at(face).kind < BoundaryKind::fixed) continue;
      value = on_wall(face, value);
      const TermId cell = formula_.coordinate(access_.placement.axes[axis]);
      const TermId edge = cell_beyond(face, 0);
      const auto [inner, outer] = exit == Side::low ? std::pair(cell, edge) : std::pair(edge, cell);
      const TermId distance = formula_.apply(Op::subtract, outer, inner);
      const auto weighted = [&](std::int64_t at) { return weighted_value(face, value, at); };
      const TermId ghost = is_weighted(face)
                               ? by_distance(distance, depth - face.turns * turn, weighted)
                               : ghost_value(face, value, given_value(face, 0), distance);
      const TermId is_outside = formula_.apply(Op::less_equal, inner, outer);
      value = formula_.select(is_outside, ghost, value);
    }
    return value;
  }

  /// A copy of the cells' bits, which has another type, knows no rules.
  TermId on_wall(const Crossing& face, TermId value) {
    if (!grid_.holds_wall(face.axis, face.side()) || !is_floating(view_.placement.type))
      return value;
    const TermId cell = formula_.coordinate(access_.placement.axes[face.axis]);
    return formula_.select(formula_.apply(Op::equal, cell, cell_beyond(face, -1)),
                           given_value(face, -1), value);
  }

  /// Whether a cell beyond the face needs more than its mirror image and one value for them all.
  bool needs_the_face_itself(const Crossing& face) const {
    const BoundaryRule& rule = rule_at(face);
    return rule.kind == BoundaryKind::extrapolate ||
           (rule.kind == BoundaryKind::robin && grid_.has_wall_cells(face.axis)) ||
           formula_has(rule, FaceTerm::Kind::own_cell) ||
           formula_has(rule, FaceTerm::Kind::ghost_position);
  }

  bool has_own_weights(const Crossing& face) const {
    const BoundaryKind kind = rule_at(face).kind;
    return kind >= BoundaryKind::robin || (kind == BoundaryKind::neumann && grid_.staggering &&
                                           axis_of(grid_.staggering, face.axis).is_stretched());
  }

  bool is_weighted(const Crossing& face) const {
    return has_own_weights(face) || needs_the_face_itself(face);
  }

  void check_weights(const Crossing& face, std::int64_t depth) const {
    if (depth > max_weighted_ghosts) {
      fail(where_, "a shift reaches {} cells beyond {}; with the rule of that face the limit is {}",
           depth, describe(grid_), max_weighted_ghosts);
    }
    const BoundaryRule& rule = rule_at(face);
    if (rule.kind == BoundaryKind::extrapolate && grid_.shape[face.axis] <= rule.order) {
      fail(where_, "extrapolate({}) needs {} cells along axis {} of {}", rule.order, rule.order + 1,
           face.axis, describe(grid_));
    }
    if (face.turns > 0 && needs_the_face_itself(face)) {
      fail(where_, "a shift reaches {} cells beyond {}, and is reflected past a face {}", depth,
           describe(grid_),
           rule.kind == BoundaryKind::extrapolate ? "that extrapolates"
                                                  : "whose rule needs the cells beside it");
    }
  }

  TermId by_distance(TermId distance, std::int64_t count, Callback<TermId(std::int64_t)> value_at) {
    TermId value = value_at(0);
    for (std::int64_t at = 1; at < count; ++at) {
      const TermId is_there = formula_.apply(Op::equal, distance, index(at));
      value = formula_.select(is_there, value_at(at), value);
    }
    return value;
  }

  TermId scaled(double weight, TermId value) {
    return formula_.apply(Op::multiply, formula_.constant(formula_[value].type, Number(weight)),
                          value);
  }

  /// The cell at `depth` from the face, for a read that is `distance` beyond it. It is a shifted
  /// read, so that the rule is a stencil like any other.
  TermId inside(const Crossing& face, std::int64_t distance, std::int64_t depth) {
    std::int64_t& origin = access_.placement.axes[face.axis].origin;
    const std::int64_t inwards = (face.exit == Side::low ? 1 : -1) * (1 + distance + depth);
    origin += inwards;
    const TermId found = value(face.axis);
    origin -= inwards;
    return found;
  }

  TermId weighted_value(const Crossing& face, TermId mirrored, std::int64_t distance) {
    if (!has_own_weights(face))
      return ghost_value(face, mirrored, given_value(face, distance), index(distance));
    const GhostTerms terms = ghost_terms(grid_, face.axis, face.side(), distance);
    if (rule_at(face).kind == BoundaryKind::extrapolate) return extrapolated(face, terms, distance);
    if (!std::isfinite(terms.of_value + terms.by_depth.begin()->second)) {
      fail(where_,
           "no value of cell {} beyond axis {} of {} meets its Robin rule, whose factors cancel "
           "there: they usually have one sign",
           distance, face.axis, describe(grid_));
    }
    TermId total = scaled(terms.of_value, given_value(face, distance));
    for (const auto& [depth, weight] : terms.by_depth) {
      const bool is_mirrored = depth == terms.by_depth.rbegin()->first;
      const TermId cell = is_mirrored ? mirrored : inside(face, distance, depth);
      total = formula_.apply(Op::add, total, scaled(weight, cell));
    }
    return total;
  }

  /// From differences, so that a uniform field stays so to the bit.
  TermId extrapolated(const Crossing& face, const GhostTerms& terms, std::int64_t distance) {
    const TermId edge = inside(face, distance, 0);
    TermId total = edge;
    for (const auto& [depth, weight] : terms.by_depth) {
      if (depth == 0) continue;
      const TermId rise = formula_.apply(Op::subtract, inside(face, distance, depth), edge);
      total = formula_.apply(Op::add, total, scaled(weight, rise));
    }
    return total;
  }

  /// `ghost_terms` for the commonest rules, at any distance and for integers too. `mirrored` is the
  /// value as far inside the face; `distance` is 0 for the first cell outside.
  TermId ghost_value(const Crossing& face, TermId mirrored, TermId given, TermId distance) {
    const BoundaryRule& rule = rule_at(face);
    const Type type = formula_[mirrored].type;
    if (rule.kind == BoundaryKind::fixed) return given;
    if (rule.kind == BoundaryKind::dirichlet) {
      return formula_.apply(Op::subtract, formula_.apply(Op::add, given, given), mirrored);
    }
    const TermId cells = formula_.apply(Op::add, formula_.apply(Op::multiply, distance, index(2)),
                                        index(grid_.has_wall_cells(face.axis) ? 2 : 1));
    const TermId slope = formula_.apply(Op::multiply, given, formula_.constant(type, rule.spacing));
    return formula_.apply(
        Op::add, mirrored,
        formula_.apply(Op::multiply, slope, formula_.add({Op::convert, type, {cells}})));
  }

  TermId given_value(const Crossing& face, std::int64_t distance) {
    const BoundaryRule& rule = rule_at(face);
    const Type stored = access_.placement.type;
    if (rule.value) return face_value(*rule.value, face.axis);
    if (!rule.formula) return formula_.constant(loaded_type(stored), rule_number(rule, stored));
    std::vector<TermId> terms;
    for (const FaceTerm& term : rule.formula->terms)
      terms.push_back(term_at(face, distance, term, terms));
    return terms.back();
  }

  TermId term_at(const Crossing& face, std::int64_t distance, const FaceTerm& term,
                 std::span<const TermId> earlier) {
    const auto number = static_cast<std::int64_t>(term.bits);
    switch (term.kind) {
      case FaceTerm::Kind::operation: break;
      case FaceTerm::Kind::read: return face_value(*term.view, face.axis);
      case FaceTerm::Kind::coordinate: {
        const auto [map, folds, extent] = along_face(face.axis, static_cast<int>(number));
        return folded_once(formula_, formula_.coordinate(map), extent, folds);
      }
      case FaceTerm::Kind::own_cell: return inside(face, distance, number);
      case FaceTerm::Kind::ghost_position:
        return formula_.constant(term.type,
                                 Number(ghost_position(grid_, face.axis, face.side(), distance)));
    }
    TermIds operands;
    for (const int operand : term.operands) operands.push_back(earlier[operand]);
    return formula_.add({term.op, term.type, operands, term.bits});
  }

  /// Where the read lies on one of the axes of a face that `axis` crosses, and that axis's extent.
  std::tuple<AxisMap, std::array<Fold, 2>, std::int64_t> along_face(int axis, int along) const {
    const int other = along < axis ? along : along + 1;
    const std::int64_t extent = grid_.shape[other];
    AxisMap map = access_.placement.axes[other];
    std::array<Fold, 2> folds = access_.folds[other];
    // Higher axes have been folded already. Along lower ones, the face's edge value goes on.
    if (other < axis && folds[0] != Fold::wrap) {
      // A mirror's period means nothing to the face, which does not repeat.
      if (map.source >= 0) map.origin = std::clamp(origins_[other], -extent, extent);
      folds = {Fold::clamp, Fold::clamp};
    }
    return {map, folds, extent};
  }

  /// A Scalar, or a view over the other axes.
  TermId face_value(const View& face, int axis) {
    Access access{face.grid.get(), version_of_(*face.grid), face.placement, {}, true};
    for (int own = 0; own < face.grid->shape.rank; ++own) {
      AxisMap& map = access.placement.axes[own];
      if (map.source >= 0)
        std::tie(map, access.folds[own], std::ignore) = along_face(axis, map.source);
    }
    return formula_.decode(formula_.read(access), face.placement.type);
  }

  TermId index(std::int64_t value) { return formula_.index(value); }

  Formula& formula_;
  const View& view_;
  const Grid& grid_;
  const Coordinates& offsets_;
  const Box& cells_;
  VersionOf version_of_;
  Where where_;
  Access access_;
  Coordinates origins_{};  // before `nearby_origin`
};

}  // namespace

TermId read_with_boundaries(Formula& formula, const View& view, const Coordinates& offsets,
                            const Box& cells, VersionOf version_of, Where where) {
  return BoundedRead(formula, view, offsets, cells, version_of, where)
      .value(view.bare_wraps ? 0 : view.grid->shape.rank);
}

TermId with_held_walls(Formula& formula, const View& target, TermId value, VersionOf version_of,
                       Where where) {
  if (!target.grid->holds_any_wall()) return value;
  return BoundedRead(formula, target, {}, box_of(target.shape), version_of, where)
      .with_held_walls(value);
}

std::optional<Box> cells_between_walls(const View& target) {
  const Grid& grid = *target.grid;
  const Box all = box_of(target.shape);
  Box cells = all;
  for (int axis = 0; axis < grid.shape.rank && is_floating(target.placement.type); ++axis) {
    const auto [source, origin, step] = target.placement.axes[axis];
    if (source < 0) continue;
    const bool has_last = origin + step * (target.shape[source] - 1) == grid.shape[axis] - 1;
    if (grid.holds_wall(axis, Side::low) && origin == 0) ++cells[source].begin;
    if (grid.holds_wall(axis, Side::high) && has_last) --cells[source].end;
  }
  return cells == all || is_empty(cells) ? std::nullopt : std::optional(cells);
}

TermId folded_once(Formula& formula, TermId at, std::int64_t extent, std::array<Fold, 2> folds) {
  const auto with = [&](Op op, std::int64_t number) {
    return formula.apply(op, at, formula.index(number));
  };
  const auto mirrored = [&](Fold fold, Side side) {
    return formula.apply(Op::subtract, formula.index(reflection_sum(fold, side, extent)), at);
  };
  if (folds[0] == Fold::wrap) {
    at = with(Op::add, 2 * extent);
    at = with(Op::modulo, extent);
  }
  if (reflects(folds[0])) at = formula.apply(Op::max, at, mirrored(folds[0], Side::low));
  if (reflects(folds[1])) at = formula.apply(Op::min, at, mirrored(folds[1], Side::high));
  at = with(Op::max, 0);
  return with(Op::min, extent - 1);
}

TermId shifted_coordinate(Formula& formula, const View& view, int axis, std::int64_t offset) {
  TermId coordinate = no_term;
  for (const auto [from, moved_by] : shifted_cells(view, axis, offset)) {
    const TermId moved = formula.coordinate({axis, moved_by, 1});
    if (coordinate == no_term) {
      coordinate = moved;
      continue;
    }
    const TermId cell = formula.coordinate({axis, 0, 1});
    coordinate =
        formula.select(formula.apply(Op::less_equal, formula.index(from), cell), moved, coordinate);
  }
  return coordinate;
}

}  // namespace heddle::detail
