#pragma once

#include <acl/aclMath/aclVectorOfElements.h>

namespace acl {

/// A real part `w` and three imaginary parts `u`.
class QuaternionOfElements {
 public:
  QuaternionOfElements() : w_(1), u_(3) {}

  Element getWElement() const { return w_[0]; }
  Element getUElement(unsigned int i) const { return u_.at(i); }
  void setWElement(Element value) { w_[0] = std::move(value); }
  void setUElement(unsigned int i, Element value) { u_.at(i) = std::move(value); }
  VectorOfElements& getW() { return w_; }
  const VectorOfElements& getW() const { return w_; }
  VectorOfElements& getU() { return u_; }
  const VectorOfElements& getU() const { return u_; }

 private:
  VectorOfElements w_;
  VectorOfElements u_;
};

void copy(const QuaternionOfElements& source, QuaternionOfElements& destination);
QuaternionOfElements operator+(const QuaternionOfElements& a, const QuaternionOfElements& b);
QuaternionOfElements operator-(const QuaternionOfElements& a, const QuaternionOfElements& b);
QuaternionOfElements operator*(const QuaternionOfElements& a, const QuaternionOfElements& b);
/// The square of the length.
VectorOfElements l2(const QuaternionOfElements& a);
/// The result's `w` works out the length for its `u` too, so assign `w` first.
QuaternionOfElements normalize(const QuaternionOfElements& a);

}  // namespace acl
