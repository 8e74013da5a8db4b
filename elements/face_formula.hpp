// The value of a boundary rule that was given as an expression.
#pragma once

#include <boost/container/static_vector.hpp>
#include <vector>

#include "elements/grid.hpp"

namespace heddle::detail {

struct FaceTerm {
  enum class Kind : std::uint8_t {
    operation,       // or a constant, as in a node
    read,            // of `view`, which is a Scalar or has the face's shape
    coordinate,      // along axis `bits` of the face
    own_cell,        // of the field that has the rule, `bits` cells from the outermost
    ghost_position,  // along the axis that crosses the face
  };
  Kind kind = Kind::operation;
  Op op = Op::constant;
  Type type = Type::boolean;
  std::uint64_t bits = 0;
  boost::container::static_vector<int, 3> operands = {};
  ViewRef view = {};
};

/// It does not refer to the field that has the rule, so it serves that field's clones and stages.
struct FaceFormula {
  std::vector<FaceTerm> terms;  // operands first, and the value last

  bool has(FaceTerm::Kind kind) const;
  /// Whether it is made of scalars alone.
  bool is_uniform() const;
};

/// Of `rule.expression`, on that face of the field. Throws if it cannot be taken there.
FaceFormula face_formula(const View& field, int axis, Side side, const BoundaryRule& rule,
                         Where where);

/// The shape without that axis.
Shape face_shape(const Shape& shape, int axis);

}  // namespace heddle::detail
