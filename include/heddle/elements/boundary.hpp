#pragma once

#include <heddle/elements/operand.hpp>

namespace heddle {

enum class Side : std::uint8_t { low, high };

namespace detail {

enum class BoundaryKind : std::uint8_t { none, periodic, nearest, mirror, fixed };

struct BoundaryRule {
  BoundaryKind kind = BoundaryKind::none;
  Number number;
};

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
  template <detail::HostNumber T>
  static Boundary fixed(T value) {
    return Boundary(detail::BoundaryKind::fixed, detail::Number(value));
  }

 private:
  friend detail::Inside;
  explicit Boundary(detail::BoundaryKind kind, detail::Number number = {})
      : handle_{kind, number} {}

  detail::BoundaryRule handle_;
};

}  // namespace heddle
