#include "generator/transform/site_terms.hpp"

#include "generator/graph/boundaries.hpp"

namespace heddle::detail {
namespace {

TermId from_origin(Formula& formula, const Site& site, int along) {
  return formula.apply(Op::add, formula.cell(along), formula.index(-site.axes[along].origin));
}

Access without_idle_folds(Access access, const Shape& node) {
  for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
    const Interval reach = access.reach(axis, box_of(node));
    if (reach.begin >= 0 && reach.end <= access.grid->shape[axis]) access.folds[axis] = {};
  }
  return access;
}

}  // namespace

TermId own_coordinate(Formula& formula, const Site& site, int axis) {
  const int along = site.axis_of(axis);
  if (along < 0) return formula.index(0);
  const TermId cells = from_origin(formula, site, along);
  const std::int64_t step = site.axes[along].step;
  return step == 1 ? cells : formula.apply(Op::divide, cells, formula.index(step));
}

TermId is_at_site(Formula& formula, const Site& site, const Box& known) {
  TermId all = formula.constant(Type::boolean, Number(1));
  const auto require = [&](Op op, TermId a, TermId b) {
    all = formula.apply(Op::bit_and, all, formula.apply(op, a, b));
  };
  const Box box = site.box();
  for (int axis = max_rank; axis-- > 0;) {
    const auto [begin, end] = box[axis];
    if (begin > known[axis].begin)
      require(Op::less_equal, formula.index(begin), formula.cell(axis));
    if (end < known[axis].end) require(Op::less, formula.cell(axis), formula.index(end));
    if (const std::int64_t step = site.axes[axis].step; step > 1) {
      require(Op::equal, formula.apply(Op::modulo, formula.cell(axis), formula.index(step)),
              formula.index(begin % step));
    }
  }
  return all;
}

Access in_domain(Access access, const Site& site) {
  access = without_idle_folds(access, site.shape);
  for (AxisMap& map : access.placement.axes) {
    const int along = map.source < 0 ? -1 : site.axis_of(map.source);
    const std::int64_t step = along < 0 ? 0 : map.step / site.axes[along].step;
    map = {along, map.origin - (along < 0 ? 0 : step * site.axes[along].origin), step};
  }
  return access;
}

Access first_element_of(Access access) {
  access.placement.axes = {};
  access.folds = {};
  return access;
}

TermId elements_to_cell(Formula& formula, const Access& access, const Site& site) {
  const auto folds = without_idle_folds(access, site.shape).folds;
  TermId elements = formula.index(0);
  for (int axis = 0; axis < access.grid->shape.rank; ++axis) {
    const auto [source, origin, step] = access.placement.axes[axis];
    TermId at = formula.index(origin);
    if (source >= 0) {
      const TermId own = own_coordinate(formula, site, source);
      at = formula.apply(Op::add, formula.apply(Op::multiply, own, formula.index(step)), at);
    }
    at = folded_once(formula, at, access.grid->shape[axis], folds[axis]);
    elements = formula.apply(Op::add, elements, formula.elements(access, axis, at));
  }
  return elements;
}

}  // namespace heddle::detail
