#include "runtime/poisson/cycle.hpp"

#include <algorithm>
#include <numbers>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/poisson/transfers.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

/// A sweep smooths only along the closely spaced axes, so only those are halved.
Axes coarser_axes(Axes axes) {
  double closest = no_wall;
  for (const Axis& axis : axes) {
    if (axis.cells > 1) closest = std::min(closest, axis.spacing);
  }
  for (Axis& axis : axes) {
    if (axis.cells > 1 && axis.spacing < std::numbers::sqrt2 * closest) axis = axis.halved();
  }
  return axes;
}

Operator coarser_operator(const Operator& fine, Where where) {
  Operator coarse = fine;
  coarse.axes = coarser_axes(fine.axes);
  const Transfer transfer(fine, coarse.axes);
  std::vector<Assignment> means;
  const auto coarsen = [&](ViewRef& field, const Shape& shape, int across) {
    const ViewRef source = std::exchange(field, coarse.make_continued(shape, where));
    const auto sample = [&](const Lattice& at) { return at.read(source); };
    means.push_back({field, transfer.mean(field, sample, across).node()});
  };
  for (int axis = 0; fine.has_varying_faces() && axis < fine.rank(); ++axis)
    coarsen(coarse.faces[axis], faces_along(coarse.axes), axis);
  if (fine.has_varying_diagonal()) coarsen(coarse.diagonal, cells_along(coarse.axes), -1);
  assign(means, where);
  return coarse;
}

/// Chebyshev's, for two Jacobi sweeps that damp the modes which the coarser grid cannot hold.
/// Unlike red and black cells, they suit an odd count on a periodic axis.
std::array<double, 2> sweep_weights(const Axes& fine, const Axes& coarse) {
  double total = 0, weakest = no_wall;
  for (std::size_t axis = 0; axis < fine.size(); ++axis) {
    if (fine[axis].cells > 1) total += fine[axis].weight();
    if (coarse[axis].cells < fine[axis].cells) weakest = std::min(weakest, fine[axis].weight());
  }
  // Reaching a little into the smooth modes helps those that are interpolated worst.
  const double lowest = 0.85 * weakest / total, highest = 2;
  const double middle = (highest + lowest) / 2;
  const double spread = (highest - lowest) / 2 / std::numbers::sqrt2;
  return {1 / (middle + spread), 1 / (middle - spread)};
}

/// Such a grid takes fewer kernels and less time than the levels below it would.
bool is_solved_directly(const Operator& op) {
  constexpr std::int64_t most_cells_on_all_axes = 128;
  return DenseTransforms::suits(op) && op.cells_on_all_axes() <= most_cells_on_all_axes;
}

}  // namespace

Cycle::Cycle(const Operator& finest, Where where) : where_(where) {
  add_level(finest);
  while (!coarsest_ && levels_.back().op.cells().shape.cells() > 1) {
    add_level(coarser_operator(levels_.back().op, where));
    if (is_solved_directly(levels_.back().op)) coarsest_.emplace(levels_.back().op, where);
  }
}

void Cycle::add_level(const Operator& op) {
  levels_.push_back({op, op.make_continued(op.cells().shape, where_), op.make_correction(where_)});
}

void Cycle::run_from(std::size_t depth) const {
  const Level& level = levels_[depth];
  const Operator& op = level.op;
  const ViewRef& z = level.correction;
  const auto step = [&](double weight) { return ratio(op.constant(weight), op.centre()); };
  const auto start = [&](double weight) {
    assign(z, (step(weight) * make_read(level.residual)).node(), where_);
  };
  if (depth + 1 == levels_.size()) {
    if (!coarsest_) return start(1);
    assign(coarsest_->work(), (-Value(make_read(level.residual))).node(), where_);
    return coarsest_->run(z, coarsest_->work(), nullptr);
  }

  const Level& coarse = levels_[depth + 1];
  const auto left = [&](const Lattice& at) { return at.read(level.residual) + op.apply(z, at); };
  const auto sweep = [&](double weight) {
    assign(z, (make_read(z) + step(weight) * left(op.cells())).node(), where_);
  };
  const auto [small, large] = sweep_weights(op.axes, coarse.op.axes);
  const Transfer transfer(op, coarse.op.axes);
  start(small);
  sweep(large);
  if (transfer.is_nested()) {
    assign(coarse.residual, transfer.mean(coarse.residual, left).node(), where_);
  } else {
    const ViewRef stored = op.make_continued(z->shape, where_);
    assign(stored, left(op.cells()).node(), where_);
    const auto sample = [&](const Lattice& at) { return at.read(stored); };
    assign(coarse.residual, transfer.mean(coarse.residual, sample).node(), where_);
  }
  run_from(depth + 1);
  transfer.add_interpolated(z, coarse.correction, where_);
  sweep(large);
  sweep(small);
}

}  // namespace heddle::detail::algorithms::poisson
