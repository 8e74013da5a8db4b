#include "elements/face_trial.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>
#include <cmath>
#include <map>
#include <random>
#include "elements/boundary_rule.hpp"

namespace heddle::detail {
namespace {

/// From 1 to 2. It depends on nothing that differs between processes, so all decide alike.
template <class... Parts>
double made_up(const Parts&... parts) {
  std::minstd_rand bits(
      static_cast<std::uint32_t>(boost::hash_value(std::tuple(parts...)) % 2'000'000'011));
  bits.discard(2);
  return 1 + static_cast<double>(bits()) / std::minstd_rand::max();
}

/// `inside` gives the value at a coordinate along the face's axis.
double beyond(const Grid& grid, int axis, std::int64_t at, Callback<double(std::int64_t)> inside) {
  const std::int64_t n = grid.shape[axis];
  const bool is_low = at <= 0;
  const Side side = is_low ? Side::low : Side::high;
  const bool is_held = (at == 0 || at == n - 1) && grid.holds_wall(axis, side);
  if (at >= 0 && at < n && !is_held) return inside(at);
  const BoundaryRule& rule = grid.rule(axis, side);
  const auto at_depth = [&](std::int64_t depth) {
    return inside(std::clamp<std::int64_t>(is_low ? depth : n - 1 - depth, 0, n - 1));
  };
  if (rule.kind == BoundaryKind::none) return at_depth(0);
  const GhostTerms terms = ghost_terms(grid, axis, side, is_low ? -1 - at : at - n);
  double total = terms.of_value * (rule.value || rule.formula ? 0.7 : double_of(rule.number));
  for (const auto& [depth, weight] : terms.by_depth) total += weight * at_depth(depth);
  return total;
}

class Trial {
 public:
  explicit Trial(double scalar) : scalar_(scalar) {}

  double field_at(const View& view, const Coordinates& cell) {
    return read(view, view.placement.in_grid(cell), view.grid->shape.rank - 1);
  }

  /// `cell` counts from the corner of the expression's shape.
  double value_at(const Node& root, const Coordinates& cell) {
    std::vector<Place> path{{&root, cell}};
    while (!path.empty()) {
      const auto [node, at] = path.back();
      Coordinates below = at;
      if (const auto* offsets = std::get_if<Coordinates>(&node->payload))
        std::ranges::transform(at, *offsets, below.begin(), std::plus());
      std::array<double, 3> operands{};
      const std::size_t open = path.size();
      for (std::size_t k = 0; k < node->operands.size(); ++k) {
        const Node& operand = *node->operands[k];
        const Place place{&operand, operand.shaped != nullptr ? below : Coordinates{}};
        if (const auto known = values_.find(place); known != values_.end()) {
          operands[k] = known->second;
        } else {
          path.push_back(place);
        }
      }
      if (path.size() > open) continue;
      values_[path.back()] = compute(*node, at, operands);
      path.pop_back();
      if (values_.size() > max_values) return NAN;
    }
    return values_.at({&root, cell});
  }

 private:
  using Place = std::pair<const Node*, Coordinates>;
  static constexpr std::size_t max_values = 1'000'000;

  double compute(const Node& node, const Coordinates& cell, const std::array<double, 3>& operands) {
    if (node.op == Op::shift) return operands[0];
    if (node.op == Op::coordinate) return static_cast<double>(cell[node.bits]);
    if (node.op != Op::read || node.shaped == nullptr) return trial_value(node, operands, scalar_);
    return node.type == Type::boolean ? 1 : field_at(**node.view(), cell);
  }

  double read(const View& view, Coordinates cell, int axis) {
    if (axis < 0) {
      const std::size_t grid = grids_.try_emplace(view.grid.get(), grids_.size()).first->second;
      return made_up(grid, view.placement.byte_offset, cell);
    }
    return beyond(*view.grid, axis, cell[axis], [&](std::int64_t at) {
      cell[axis] = at;
      return read(view, cell, axis - 1);
    });
  }

  double scalar_;
  std::map<Place, double> values_;
  std::map<const Grid*, std::size_t> grids_;
};

}  // namespace

void Reach::move(const Coordinates& offsets) {
  for (int axis = 0; axis < max_rank; ++axis) {
    low[axis] = std::clamp(low[axis] + offsets[axis], -max_offset, max_offset);
    high[axis] = std::clamp(high[axis] + offsets[axis], -max_offset, max_offset);
  }
}

void Reach::include(const Reach& other) {
  for (int axis = 0; axis < max_rank; ++axis) {
    low[axis] = std::min(low[axis], other.low[axis]);
    high[axis] = std::max(high[axis], other.high[axis]);
  }
}

std::vector<Face> faces_passed(const View& field, const Reach& reach) {
  std::vector<Face> faces;
  const Grid& grid = *field.grid;
  for (int axis = 0; axis < grid.shape.rank; ++axis) {
    const auto [source, origin, step] = field.placement.axes[axis];
    if (source < 0 || step != 1) continue;
    const std::int64_t end = origin + field.shape[source] + reach.high[source];
    for (const Face face : {Face{axis, Side::low, -origin - reach.low[source]},
                            Face{axis, Side::high, end - grid.shape[axis]}}) {
      const bool is_shifted = (face.side == Side::low ? reach.low : reach.high)[source] != 0;
      const bool meets_held_wall = grid.holds_wall(axis, face.side) && face.depth >= 0 &&
                                   reach.low[source] != reach.high[source];
      if (meets_held_wall || (is_shifted && face.depth > 0 &&
                              grid.rule(axis, face.side).kind > BoundaryKind::periodic)) {
        faces.push_back(face);
      }
    }
  }
  return faces;
}

bool meanings_agree(const Node& value, const FieldWeight& field, const Face& face, bool is_rate) {
  constexpr std::int64_t max_depth = 3;
  const View& view = *field.field;
  const BoundaryRule& rule = view.grid->rule(face.axis, face.side);
  if (rule.formula && varies_along_face(rule)) return false;
  const std::int64_t first = view.grid->holds_wall(face.axis, face.side) ? -1 : 0;
  const AxisMap map = view.placement.axes[face.axis];
  const auto cell_at = [&](std::int64_t at) {
    Coordinates cell{};
    for (int axis = 0; axis < view.shape.rank; ++axis) cell[axis] = view.shape[axis] / 2;
    cell[map.source] = at - map.origin;
    return cell;
  };
  // Weights that should add up to 1 may have been rounded.
  const double excess = std::abs(field.weight - 1),
               rounding = 1e-14 + (excess < 1e-6 ? 8 * excess : 0);
  // In physical units a large time step may make up for tiny weights.
  for (const double scalar : {typical_scalar, 1e9}) {
    Trial trial(scalar);
    const auto formula_at = [&](std::int64_t at) {
      return trial.value_at(value, cell_at(at)) + (is_rate ? trial.field_at(view, cell_at(at)) : 0);
    };
    for (std::int64_t depth = first; depth < std::min(face.depth, max_depth); ++depth) {
      const std::int64_t ghost =
          face.side == Side::low ? -1 - depth : view.grid->shape[face.axis] + depth;
      const double extended = formula_at(ghost),
                   staged = beyond(*view.grid, face.axis, ghost, formula_at);
      const double start = trial.field_at(view, cell_at(ghost));
      const double change = std::abs(extended - start) + std::abs(staged - start);
      if (std::abs(extended - staged) > 1e-4 * change + rounding * (4 + std::abs(start)))
        return false;
    }
  }
  return true;
}

double trial_value(const Node& node, const std::array<double, 3>& operands, double scalar) {
  const auto [a, b, c] = operands;
  switch (node.op) {
    case Op::constant:
    case Op::number: return node.is_argument ? scalar : double_of(number_of(node.type, node.bits));
    case Op::read:
    case Op::step_index: return scalar;
    case Op::convert:
    case Op::require:
    case Op::to_half:
    case Op::from_half: return a;
    case Op::negate: return -a;
    case Op::add: return a + b;
    case Op::subtract: return a - b;
    case Op::multiply: return a * b;
    case Op::fma: return a * b + c;
    case Op::divide: return a / b;
    case Op::bit_and:
    case Op::fmin:
    case Op::min: return std::min(a, b);
    case Op::bit_or:
    case Op::fmax:
    case Op::max: return std::max(a, b);
    case Op::bit_not: return 1 - a;
    case Op::less: return a < b ? 1 : 0;
    case Op::less_equal: return a <= b ? 1 : 0;
    case Op::equal: return a == b ? 1 : 0;
    case Op::not_equal: return a != b ? 1 : 0;
    case Op::select: return a != 0 ? b : c;
    case Op::fabs: return std::abs(a);
    case Op::sqrt: return std::sqrt(std::abs(a));
    case Op::copysign: return std::copysign(a, b);
    case Op::pow:
    case Op::pown: return std::pow(b == std::rint(b) ? a : std::abs(a), b);
    // Only a function's symmetry matters.
    case Op::sin:
    case Op::tanh: return std::sin(a);
    default: return 2 + std::sin(a + 2 * b + 1);
  }
}

}  // namespace heddle::detail
