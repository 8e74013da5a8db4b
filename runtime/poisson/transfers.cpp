#include "runtime/poisson/transfers.hpp"

#include "runtime/algorithms/cell_reader.hpp"

namespace heddle::detail::algorithms::poisson {

Transfer::Transfer(const Operator& fine, Axes coarse) : fine_(fine), coarse_(std::move(coarse)) {}

bool Transfer::is_nested() const {
  for (int axis = 0; axis < fine_.rank(); ++axis) {
    if (splits_cells(axis)) return false;
  }
  return true;
}

Value Transfer::weighted(std::span<const Taps> taps, const Lattice& at, Sample sample) {
  if (taps.empty()) return sample(at);
  const std::size_t axis = taps.size() - 1;
  Values terms;
  for (const auto& [offset, weight] : taps.back()) {
    const Value part = weighted(taps.first(axis), at.moved(static_cast<int>(axis), offset), sample);
    terms.push_back(taps.back().size() == 1 ? part : weight * part);
  }
  return combine(ReductionKind::sum, terms);
}

Lattice Transfer::first_children(const Shape& shape) const {
  Lattice children{shape};
  for (int axis = 0; axis < shape.rank; ++axis) children.steps[axis] = halves(axis) ? 2 : 1;
  return children;
}

// Of m coarse cells over 2m - 1 fine ones, cell i starts at 2i - i / m.
Transfer::Taps Transfer::mean_taps(int axis, const Value& place, bool is_across) const {
  if (!splits_cells(axis))
    return halves(axis) && !is_across ? Taps{{0, 0.5}, {1, 0.5}} : Taps{{0, 1}};
  const auto m = static_cast<double>(coarse_[axis].cells), n = 2 * m - 1;
  if (is_across) return {{-1, place * (1 / m)}, {0, (m - place) * (1 / m)}};
  return {{-1, place * (1 / n)}, {0, m / n}, {1, (m - 1 - place) * (1 / n)}};
}

Transfer::Taps Transfer::child_taps(int axis, const Value& place, std::int64_t child) const {
  const auto m = static_cast<double>(coarse_[axis].cells), n = 2 * m - 1;
  if (!fine_.is_uniform() || !halves(axis)) {
    if (!splits_cells(axis) || child == 0) return {{0, 1}};
    return {{0, (m - 1 - place) * (1 / m)}, {1, (place + 1) * (1 / m)}};
  }
  if (!splits_cells(axis)) return {{0, 0.75}, {child == 0 ? -1 : 1, 0.25}};
  // From the coarse centre to the child's, in coarse cells.
  const Value lead = place * (1 / n) + ((static_cast<double>(child) + 0.5) * m / n - 0.5);
  if (child == 1) return {{0, 1 - lead}, {1, lead}};
  return {{-1, greatest(-lead, 0)}, {0, 1 - magnitude(lead)}, {1, greatest(lead, 0)}};
}

Value Transfer::mean(const ViewRef& target, Sample fine, int across) const {
  std::vector<Taps> taps;
  for (int axis = 0; axis < fine_.rank(); ++axis) {
    const Value place = Value(make_coordinate(target, axis)).as(fine_.type);
    taps.push_back(mean_taps(axis, place, axis == across));
  }
  return weighted(taps, first_children(target->shape), fine);
}

// All children have one shape, so that they share a kernel. Those of an odd count need more room.
void Transfer::add_interpolated(const ViewRef& fine, const ViewRef& coarse, Where where) const {
  const Lattice first = first_children(coarse->shape);
  Shape room = coarse->shape;
  std::vector<Lattice> children{first};
  for (int axis = 0; axis < fine_.rank(); ++axis) {
    if (!halves(axis)) continue;
    room.extents[axis] *= 2;
    for (std::size_t k = children.size(); k-- > 0;) children.push_back(children[k].moved(axis, 1));
  }
  const ViewRef target = is_nested() ? fine : workspace(fine_.device, fine_.type, room.used());
  std::vector<Assignment> assignments;
  for (const Lattice& child : children) {
    std::vector<Taps> taps;
    for (int axis = 0; axis < fine_.rank(); ++axis) {
      const Value place = Value(make_coordinate(coarse, axis)).as(fine_.type);
      taps.push_back(child_taps(axis, place, child.origin[axis]));
    }
    const Value value =
        weighted(taps, {coarse->shape}, [&](const Lattice& at) { return at.read(coarse); });
    assignments.push_back(
        {child.in(target), (is_nested() ? child.read(fine) + value : value).node()});
  }
  assign(assignments, where);
  if (!is_nested()) assign(fine, (make_read(fine) + fine_.cells().read(target)).node(), where);
}

}  // namespace heddle::detail::algorithms::poisson
