#pragma once

#include <array>
#include <heddle/elements/element.hpp>
#include <optional>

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

struct FaceFormula;

struct BoundaryRule {
  BoundaryKind kind = BoundaryKind::none;
  Number number = {};
  ViewRef value = {};  // replaces the number
  Number spacing = {};
  std::array<double, 2> robin_factors = {};  // of the value, and of the derivative
  int order = 0;
  std::shared_ptr<const FaceFormula> formula = {};  // replaces the number

  // A field keeps neither of these, but what they come to on one face.
  NodeRef expression = {};
  struct Slip {
    int first = 0;                      // the component along axis 0
    std::optional<int> component = {};  // that is given the rule
  };
  std::optional<Slip> slip = {};
};

/// A number, a Scalar, a field or an expression.
template <class X>
concept FaceValue = HostNumber<X> || Symbolic<X>;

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

  /// A wall that a vector slides along: `dirichlet(0)` for the component across it, and `mirror()`
  /// for the others. Component `first` is the one along axis 0.
  static Boundary slip(int first = 0) {
    Boundary rule;
    rule.handle_.slip = detail::BoundaryRule::Slip{first};
    return rule;
  }

  // A value is a number, a Scalar, a Field over the face's axes, or an expression. All but the
  // first are read anew by each statement. A face lies half a cell beyond the last cell's centre,
  // or on the last cell of a field that lives on faces.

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

  Boundary(detail::Inside /*key*/, detail::BoundaryRule rule) : handle_(std::move(rule)) {}

 private:
  friend detail::Inside;
  explicit Boundary(detail::BoundaryKind kind) : handle_{kind} {}
  template <class X>
  Boundary(detail::BoundaryKind kind, const X& value) : handle_{kind} {
    if constexpr (detail::HostNumber<X>) {
      handle_.number = detail::Number(value);
    } else if constexpr (requires { value.device(); }) {
      value.device();  // throws if it has been moved from
      handle_.value = detail::Inside::handle(value);
    } else {
      handle_.expression = detail::node_of(value);
    }
  }

  detail::BoundaryRule handle_;
};

}  // namespace heddle
