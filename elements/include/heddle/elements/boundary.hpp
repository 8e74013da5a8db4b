#pragma once

#include <array>
#include <heddle/elements/element.hpp>

namespace heddle {

enum class Side : std::uint8_t { low, high };

namespace detail {

/// Those from `fixed` on compute their cells, and those from `robin` on need a floating field.
enum class BoundaryKind : std::uint8_t {
  none,
  periodic,
  nearest,
  mirror,
  fixed,
  dirichlet,
  neumann,
  robin,
  extrapolate
};

struct BoundaryRule {
  BoundaryKind kind = BoundaryKind::none;
  Number number = {};
  ViewRef value = {};  // replaces the number
  Number spacing = {};
  std::array<double, 2> robin_factors = {};  // of the value, and of the derivative
  int order = 0;
};

/// A number, a Scalar, or a field with a value for each cell of the face.
template <class X>
concept FaceValue = HostNumber<X> || (Symbolic<X> && requires(const X& x) { x.device(); });

}  // namespace detail

/// What a read outside a field gives.
class Boundary {
 public:
  /// No rule: a read beyond this face is an error.
  Boundary() = default;
  static Boundary none() { return {}; }
  /// The cell on the far side.
  static Boundary periodic() { return Boundary(detail::BoundaryKind::periodic); }
  /// The cell at the edge.
  static Boundary nearest() { return Boundary(detail::BoundaryKind::nearest); }
  /// Cell `-1 - i`, and likewise at the high end.
  static Boundary mirror() { return Boundary(detail::BoundaryKind::mirror); }

  // A value is a number, a Scalar, or a Field over the face's axes. The last two are read anew by
  // each statement. A face lies half a cell beyond the last cell's centre.

  /// Every cell outside holds `value`.
  template <detail::FaceValue X>
  static Boundary fixed(const X& value) {
    return {detail::BoundaryKind::fixed, value};
  }
  /// The field is `value` on the face: cell `-1 - i` holds `2 * value - u[i]`.
  template <detail::FaceValue X>
  static Boundary dirichlet(const X& value) {
    return {detail::BoundaryKind::dirichlet, value};
  }
  /// The outward derivative is `slope`: cell `-1 - i` holds `u[i] + slope * spacing * (2i + 1)`.
  template <detail::FaceValue X>
  static Boundary neumann(const X& slope, double spacing = 1) {
    Boundary rule(detail::BoundaryKind::neumann, slope);
    rule.handle_.spacing = detail::Number(spacing);
    return rule;
  }

  /// `a * u + b * (outward derivative) = value` on the face.
  template <detail::FaceValue X>
  static Boundary robin(double a, double b, const X& value, double spacing = 1) {
    Boundary rule = neumann(value, spacing);
    rule.handle_.kind = detail::BoundaryKind::robin;
    rule.handle_.robin_factors = {a, b};
    return rule;
  }
  /// The polynomial through the last `order + 1` cells.
  static Boundary extrapolate(int order) {
    Boundary rule(detail::BoundaryKind::extrapolate);
    rule.handle_.order = order;
    return rule;
  }

 private:
  friend detail::Inside;
  explicit Boundary(detail::BoundaryKind kind) : handle_{kind} {}
  template <class X>
  Boundary(detail::BoundaryKind kind, const X& value) : handle_{kind} {
    if constexpr (detail::HostNumber<X>) {
      handle_.number = detail::Number(value);
    } else {
      value.device();  // throws if it has been moved from
      handle_.value = detail::Inside::handle(value);
    }
  }

  detail::BoundaryRule handle_;
};

}  // namespace heddle
