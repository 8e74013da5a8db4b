// Tries both meanings of an expression beyond a face on the host, with made-up values in its
// fields.
#pragma once

#include "elements/field_weights.hpp"

namespace heddle::detail {

/// The least and the greatest offset at which something is read, along each axis.
struct Reach {
  Coordinates low{};
  Coordinates high{};

  void move(const Coordinates& offsets);
  void include(const Reach& other);
};

struct Face {
  int axis = 0;  // of the grid
  Side side = Side::low;
  std::int64_t depth = 0;  // to which it is passed
};

/// Those with a rule that is not periodic, which reads of the view pass, or whose held wall cells
/// they reach.
std::vector<Face> faces_passed(const View& field, const Reach& reach);

/// Whether the formula of `value` on the ghost cells gives what the rule of `field` makes of its
/// values inside. A symmetric stencil between mirrors does, say.
/// For one that `is_rate`, this is asked of the field plus the value.
bool meanings_agree(const Node& value, const FieldWeight& field, const Face& face,
                    bool is_rate = false);

/// What a Scalar is taken to hold: something small, as a time step usually is.
inline constexpr double typical_scalar = 0.013;
/// Of any node but a field's read, a coordinate or a shift.
double trial_value(const Node& node, const std::array<double, 3>& operands,
                   double scalar = typical_scalar);

}  // namespace heddle::detail
