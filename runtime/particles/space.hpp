// Where particles may be, and which cells of a field lie around one.
#pragma once

#include <heddle/solvers/particles.hpp>

#include "elements/domain.hpp"
#include "runtime/algorithms/value.hpp"
#include "runtime/distributed/boxes.hpp"

namespace heddle::detail::particles {

using algorithms::loop;
using algorithms::Memory;
using algorithms::Value;
using algorithms::Values;
using algorithms::Variable;

/// The value, which no later sum takes into an fma. So no option changes a bit of it.
inline Value rounded(const Value& value) { return Variable(value).get(); }

/// The cells that share a particle along one axis. They may lie up to two beyond a face.
struct Shares {
  Value first;
  Values weights;
};

class Space {
 public:
  /// `type` is that of the coordinates. Throws if it cannot tell the cells apart.
  Space(Staggering centres, Type type, Where where);

  int rank() const { return cells_.rank; }
  Type type() const { return type_; }
  const Shape& cells() const { return cells_; }
  const AxisCells& axis(int axis) const { return axis_of(centres_, axis); }
  double length(int axis) const { return this->axis(axis).high - this->axis(axis).low; }
  /// How far rounding may move a coordinate or a distance along the axis, generously.
  double blur(int axis) const;
  bool operator==(const Space&) const = default;

  /// Where a field's cells lie. Throws unless particles can gather from it and deposit on it.
  Staggering place_of(const View& field, Where where) const;

  /// Whether a cell of one box lies within so many of one of the other, also round a periodic axis.
  bool are_near(const Box& a, const Box& b, const Coordinates& reach) const;

  /// False for NaN. A periodic axis leaves out its high end.
  Value is_inside(int axis, const Value& x) const;
  /// Moves a finite coordinate inside, along a periodic axis.
  Value wrapped(int axis, const Value& x) const;
  /// Which of so many equal parts of the axis has the coordinate.
  Value part_of(int axis, const Value& x, std::int64_t parts) const;
  Value cell_of(int axis, const Value& x) const { return part_of(axis, x, cells_[axis]); }
  /// Whether that cell is one from `begin` to `end`.
  Value is_in_cells(int axis, const Value& x, const Value& begin, const Value& end) const;
  Shares shares(int axis, const Value& x, bool on_faces, Weights weights, Type type) const;

 private:
  Value in_parts(int axis, const Value& x, std::int64_t parts) const;

  Staggering centres_;
  Type type_;
  Shape cells_;
};

}  // namespace heddle::detail::particles
