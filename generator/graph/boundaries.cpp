#include "generator/graph/boundaries.hpp"

#include <algorithm>

#include <cmath>
#include "elements/boundary_rule.hpp"
#include "elements/fail.hpp"
#include "elements/host_numbers.hpp"
#include "elements/shifted_cells.hpp"

namespace heddle::detail {
namespace {

/// A read that Dirichlet or Neumann faces reflect more often than this would grow without bound.
constexpr std::int64_t max_reflections = 256;

/// Each cell beyond a Robin or extrapolating face has a formula of its own.
constexpr std::int64_t max_weighted_ghosts = 64;

Side opposite(Side side) { return side == Side::low ? Side::high : Side::low; }

bool reflects(BoundaryKind kind) {
  return kind == BoundaryKind::mirror || kind == BoundaryKind::dirichlet ||
         kind == BoundaryKind::neumann || kind == BoundaryKind::robin;
}

/// An origin close to the grid that reads the same values.
std::int64_t nearby_origin(const Grid& grid, int axis, std::int64_t origin) {
  const std::int64_t n = grid.shape[axis];
  const BoundaryKind low = grid.rule(axis, Side::low).kind, high = grid.rule(axis, Side::high).kind;
  if (low == BoundaryKind::periodic && high == low) return origin % n;
  if (low == BoundaryKind::mirror && high == low) return floor_mod(origin + n, 2 * n) - n;
  const bool depends_on_distance = std::max(low, high) >= BoundaryKind::neumann;
  if ((reflects(low) && reflects(high)) || depends_on_distance) return origin;
  return std::clamp(origin, -3 * n, 3 * n);
}

class BoundedRead {
 public:
  BoundedRead(Formula& formula, const View& view, const Coordinates& offsets, VersionOf version_of,
              Where where)
      : formula_(formula),
        view_(view),
        grid_(*view.grid),
        offsets_(offsets),
        version_of_(version_of),
        where_(where),
        access_(access_to(view, version_of(grid_))) {
    for (int axis = 0; axis < grid_.shape.rank; ++axis) {
      AxisMap& map = access_.placement.axes[axis];
      if (map.source < 0) continue;
      const Wide moved = Wide{map.origin} + Wide{map.step} * offsets[map.source];
      constexpr Wide limit = Wide{1} << 60;
      origins_[axis] = static_cast<std::int64_t>(std::clamp(moved, -limit, limit));
      map.origin = nearby_origin(grid_, axis, origins_[axis]);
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

 private:
  __extension__ using Wide = __int128;

  const BoundaryRule& checked_rule(int axis, Side side) const {
    const BoundaryRule& rule = grid_.rule(axis, side);
    const char* face = side == Side::low ? "low" : "high";
    const auto shift = [&] { return describe(std::span(offsets_).first(view_.shape.rank)); };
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

  /// Applies the rules that a read meets when it leaves by one face and is reflected to and fro.
  TermId beyond(int axis, Side exit, TermId value) {
    const std::int64_t n = grid_.shape[axis];
    const Interval reach = access_.reach(axis, box_of(view_.shape));
    const std::int64_t depth = exit == Side::low ? -reach.begin : reach.end - n;
    const auto face = [&](std::int64_t k) { return k % 2 == 0 ? exit : opposite(exit); };
    std::int64_t faces = 0;
    for (bool goes_on = true; goes_on && faces * n < depth; ++faces) {
      if (faces == max_reflections) {
        fail(where_, "a shift reaches {} cells beyond {}; the limit is {} times its extent", depth,
             describe(grid_), max_reflections);
      }
      const BoundaryRule& rule = checked_rule(axis, face(faces));
      if (rule.kind >= BoundaryKind::robin) check_weights(rule, axis, depth, faces > 0);
      goes_on = reflects(rule.kind);
    }
    while (faces-- > 0) {
      const BoundaryRule& rule = grid_.rule(axis, face(faces));
      if (rule.kind < BoundaryKind::fixed) continue;
      const TermId cell = formula_.coordinate(access_.placement.axes[axis]);
      const TermId edge = index(exit == Side::low ? -1 - faces * n : (faces + 1) * n);
      const auto [inner, outer] = exit == Side::low ? std::pair(cell, edge) : std::pair(edge, cell);
      const TermId distance = formula_.apply(Op::subtract, outer, inner);
      const auto weighted = [&](std::int64_t at) {
        return rule.kind == BoundaryKind::robin ? robin_value(rule, axis, value, at)
                                                : extrapolated(rule.order, axis, exit, at);
      };
      const TermId ghost = rule.kind < BoundaryKind::robin
                               ? ghost_value(rule, axis, value, distance)
                               : by_distance(distance, depth - faces * n, weighted);
      const TermId is_outside = formula_.apply(Op::less_equal, inner, outer);
      value = formula_.select(is_outside, ghost, value);
    }
    return value;
  }

  void check_weights(const BoundaryRule& rule, int axis, std::int64_t depth,
                     bool is_reflected) const {
    if (depth > max_weighted_ghosts) {
      fail(where_,
           "a shift reaches {} cells beyond {}; with a Robin or extrapolating rule the limit is {}",
           depth, describe(grid_), max_weighted_ghosts);
    }
    if (rule.kind != BoundaryKind::extrapolate) return;
    if (grid_.shape[axis] <= rule.order) {
      fail(where_, "extrapolate({}) needs {} cells along axis {} of {}", rule.order, rule.order + 1,
           axis, describe(grid_));
    }
    if (is_reflected) {
      fail(where_,
           "a shift reaches {} cells beyond {}, and is reflected past a face that extrapolates",
           depth, describe(grid_));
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

  TermId robin_value(const BoundaryRule& rule, int axis, TermId mirrored, std::int64_t distance) {
    const auto [of_given, of_mirrored] = robin_weights(rule, distance);
    if (!std::isfinite(of_given + of_mirrored)) {
      fail(where_,
           "no value of cell {} beyond axis {} of {} meets its Robin rule, whose factors cancel "
           "there: they usually have one sign",
           distance, axis, describe(grid_));
    }
    const TermId from_face = scaled(of_given, given_value(rule, axis, formula_[mirrored].type));
    return formula_.apply(Op::add, from_face, scaled(of_mirrored, mirrored));
  }

  /// From shifted reads, so that it is a stencil like any other; and from their differences, so
  /// that a uniform field stays so to the bit.
  TermId extrapolated(int order, int axis, Side exit, std::int64_t distance) {
    std::int64_t& origin = access_.placement.axes[axis].origin;
    const auto inside = [&](int cell) {
      const std::int64_t inwards = (exit == Side::low ? 1 : -1) * (1 + distance + cell);
      origin += inwards;
      const TermId found = value(axis);
      origin -= inwards;
      return found;
    };
    const TermId edge = inside(0);
    TermId total = edge;
    for (int cell = 1; cell <= order; ++cell) {
      const TermId rise = formula_.apply(Op::subtract, inside(cell), edge);
      total =
          formula_.apply(Op::add, total, scaled(extrapolation_weight(order, cell, distance), rise));
    }
    return total;
  }

  TermId given_value(const BoundaryRule& rule, int axis, Type type) {
    return rule.value ? face_value(*rule.value, axis)
                      : formula_.constant(type, rule_number(rule, access_.placement.type));
  }

  /// `mirrored` is the value as far inside the face; `distance` is 0 for the first cell outside.
  TermId ghost_value(const BoundaryRule& rule, int axis, TermId mirrored, TermId distance) {
    const Type type = formula_[mirrored].type;
    const TermId given = given_value(rule, axis, type);
    if (rule.kind == BoundaryKind::fixed) return given;
    if (rule.kind == BoundaryKind::dirichlet) {
      return formula_.apply(Op::subtract, formula_.apply(Op::add, given, given), mirrored);
    }
    const TermId cells =
        formula_.apply(Op::add, formula_.apply(Op::multiply, distance, index(2)), index(1));
    const TermId slope = formula_.apply(Op::multiply, given, formula_.constant(type, rule.spacing));
    return formula_.apply(
        Op::add, mirrored,
        formula_.apply(Op::multiply, slope, formula_.add({Op::convert, type, {cells}})));
  }

  /// A Scalar, or a field over the other axes.
  TermId face_value(const View& face, int axis) {
    Access access = access_to(face, version_of_(*face.grid));
    access.is_face_value = true;
    for (int along = 0; along < face.shape.rank; ++along) {
      const int other = along < axis ? along : along + 1;
      AxisMap& map = access.placement.axes[along] = access_.placement.axes[other];
      // A mirror's period means nothing to the face, which does not repeat.
      if (other < axis && map.source >= 0 && access_.folds[other][0] != Fold::wrap) {
        map.origin = std::clamp(origins_[other], -grid_.shape[other], grid_.shape[other]);
      }
      // Higher axes have been folded already. Along lower ones, the face's edge value goes on.
      for (const std::size_t side : {0, 1}) {
        const Fold fold = access_.folds[other][side];
        access.folds[along][side] = other > axis || fold == Fold::wrap ? fold : Fold::clamp;
      }
    }
    return formula_.decode(formula_.read(access), face.placement.type);
  }

  TermId index(std::int64_t value) { return formula_.index(value); }

  Formula& formula_;
  const View& view_;
  const Grid& grid_;
  const Coordinates& offsets_;
  VersionOf version_of_;
  Where where_;
  Access access_;
  Coordinates origins_{};  // before `nearby_origin`
};

}  // namespace

TermId read_with_boundaries(Formula& formula, const View& view, const Coordinates& offsets,
                            VersionOf version_of, Where where) {
  return BoundedRead(formula, view, offsets, version_of, where).value(view.grid->shape.rank);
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
