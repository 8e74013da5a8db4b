#pragma once

#include <acl/aclMath/aclVectorOfElements.h>

namespace acl {

class ComplexNumOfElements {
 public:
  ComplexNumOfElements() : parts_(2) {}

  Element getRe() const { return parts_[0]; }
  Element getIm() const { return parts_[1]; }
  void setRe(Element value) { parts_[0] = std::move(value); }
  void setIm(Element value) { parts_[1] = std::move(value); }
  VectorOfElements& getInternalVector() { return parts_; }
  const VectorOfElements& getInternalVector() const { return parts_; }

 private:
  VectorOfElements parts_;
};

void copy(const ComplexNumOfElements& source, ComplexNumOfElements& destination);
ComplexNumOfElements operator+(const ComplexNumOfElements& a, const ComplexNumOfElements& b);
ComplexNumOfElements operator-(const ComplexNumOfElements& a, const ComplexNumOfElements& b);
ComplexNumOfElements operator*(const ComplexNumOfElements& a, const ComplexNumOfElements& b);

}  // namespace acl
