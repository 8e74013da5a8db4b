// The vectors and scalars of an iterative solve, whatever the type and the axes of its field.
#pragma once

#include <heddle/runtime/reductions.hpp>
#include <heddle/solvers/linear.hpp>

#include "runtime/algorithms/value.hpp"

namespace heddle::detail::algorithms::krylov {

/// An expression for each number of a cell.
struct Vector {
  Nodes leaves;
};
Vector operator+(Vector a, const Vector& b);
Vector operator-(Vector a, const Vector& b);
Vector operator*(const Value& factor, Vector v);

/// Fields that hold a Vector. A copy is a handle to the same ones.
class WorkVector {
 public:
  /// What lies beyond the faces: what the unknowns have there, or that with 0 for each value.
  enum class Beyond : std::uint8_t { same, homogeneous };
  explicit WorkVector(const LinearSystem& system, Beyond beyond = Beyond::homogeneous);

  operator Vector() const;
  void set(const Vector& value) const;
  void clear() const;
  const std::vector<ViewRef>& views() const { return leaves_; }
  /// Fixed values between -1 and 1, which differ from cell to cell and from seed to seed.
  Vector noise(const Value& seed) const;

 private:
  std::vector<ViewRef> leaves_;
  Where where_;
};

/// A Scalar.
class Register {
 public:
  Register(const LinearSystem& system, const Value& initial);

  Value get() const { return make_read(view_); }
  void set(const Value& value) const;
  const ViewRef& view() const { return view_; }

 private:
  ViewRef view_;
  Where where_;
};

/// In one sweep.
Values dots(std::initializer_list<std::pair<Vector, Vector>> pairs, Where where);
Value largest_magnitude(const Vector& v, Where where);
/// It neither overflows nor vanishes where the numbers do not.
Value root_mean_square(const Vector& v, Where where);
/// How many numbers a Vector has.
double count_of(const Vector& v);

inline Value root_of(const Value& value) { return make_op(Op::sqrt, value.type(), value.node()); }
/// `a / b`, or 0 if that is not finite, with which a method starts afresh.
Value ratio_or_zero(const Value& a, const Value& b);
/// A power of two near the magnitude, whose inverse is normal too. Scaling by it is exact.
Value power_of_two_near(const Value& value);

}  // namespace heddle::detail::algorithms::krylov
