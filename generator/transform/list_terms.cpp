#include "generator/transform/list_terms.hpp"

namespace heddle::detail {

TermId place_in_list(Formula& formula, const ListedCells& listed) {
  const CellLookup& lookup = listed.lookup;
  const auto entry = [&](TermId start, TermId further) {
    const TermId at = formula.apply(Op::add, start, further);
    return formula.add({Op::convert, Type::i64, {formula.gather(listed.table, at)}});
  };
  const auto append = [&](TermId slower, std::int64_t extent, TermId faster) {
    return formula.apply(Op::add, formula.apply(Op::multiply, slower, formula.index(extent)),
                         faster);
  };
  TermId brick = formula.index(0), within = brick;
  for (int axis = lookup.box.rank; axis-- > 0;) {
    const TermId cell = clamped_to(formula, formula.cell(axis), lookup.box[axis]);
    const TermId side = formula.index(lookup.brick[axis]);
    brick = append(brick, lookup.bricks_along(axis), formula.apply(Op::divide, cell, side));
    within = append(within, lookup.brick[axis], formula.apply(Op::modulo, cell, side));
  }
  return entry(entry(formula.index(lookup.bricks_at), brick), within);
}

}  // namespace heddle::detail
