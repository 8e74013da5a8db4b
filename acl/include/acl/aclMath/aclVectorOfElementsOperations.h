// Operations on vectors of elements. They go component by component, except where noted.
#pragma once

#include <acl/detail/constants.h>

namespace acl {

class KernelConfiguration;

// Handles and memory.

/// New zero-filled arrays of the same types and sizes.
VectorOfElementsData clone(VectorOfElementsData a);
/// Likewise for the first components.
VectorOfElementsData clone(VectorOfElementsData a, unsigned int components);
/// Runs `target = value` now.
void initData(VectorOfElements target, VectorOfElements value, detail::Site site = detail::Site());
void initData(VectorOfElements target, VectorOfElements value,
              const KernelConfiguration& configuration, detail::Site site = detail::Site());
void swapBuffers(const VectorOfElementsData& a, const VectorOfElementsData& b);

// Rebinding and picking components. `last` is included.
void copy(const std::vector<Element>& source, VectorOfElements& destination);
void copy(const std::vector<Element>& source, VectorOfElements& destination, unsigned int first,
          unsigned int last);
void copy(const std::vector<ElementData>& source, VectorOfElements& destination);
void copy(const VectorOfElementsData& source, VectorOfElementsData& destination);
VectorOfElements subVE(const VectorOfElements& source, unsigned int component);
VectorOfElements subVE(const VectorOfElements& source, unsigned int first, unsigned int last);
VectorOfElements subVE(const VectorOfElements& source, const std::vector<unsigned int>& components);
VectorOfElementsData subVE(const VectorOfElementsData& source, unsigned int first,
                           unsigned int last);
VectorOfElements cat(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements cat(const VectorOfElements& a, const VectorOfElements& b,
                     const VectorOfElements& c);
VectorOfElements cat(const VectorOfElements* parts, unsigned int count);
VectorOfElementsData cat(const VectorOfElementsData& a, const VectorOfElementsData& b);
VectorOfElements catN(const VectorOfElements& a, unsigned int times);

// Statements. The right side of `*=` and `/=` has one component.
VectorOfElements assignmentSafe(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator+=(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator-=(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator*=(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator/=(const VectorOfElements& a, const VectorOfElements& b);

// Arithmetic. The right side of `/` and `%` has one component.
VectorOfElements operator-(const VectorOfElements& a);
VectorOfElements operator+(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator-(const VectorOfElements& a, const VectorOfElements& b);
/// The dot product; or scaling, if one side has one component.
VectorOfElements operator*(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator/(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator%(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements productOfElements(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements divisionOfElements(const VectorOfElements& a, const VectorOfElements& b);
/// In two dimensions it has one component.
VectorOfElements crossProduct(const VectorOfElements& a, const VectorOfElements& b);
/// The square of the length.
VectorOfElements l2(const VectorOfElements& a);

// A comparison has one component: whether it holds for all, or with `!=` for any.
VectorOfElements operator==(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator!=(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator>(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator<(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator>=(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator<=(const VectorOfElements& a, const VectorOfElements& b);

VectorOfElements operator&&(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator||(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements operator!(const VectorOfElements& a);

// With a `type`, the operands are converted to it first.
VectorOfElements min(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements min(const VectorOfElements& a, const VectorOfElements& b, TypeID type);
VectorOfElements max(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements max(const VectorOfElements& a, const VectorOfElements& b, TypeID type);
VectorOfElements copysign(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements copysign(const VectorOfElements& a, const VectorOfElements& b, TypeID type);
VectorOfElements mad(const VectorOfElements& a, const VectorOfElements& b,
                     const VectorOfElements& c);
VectorOfElements mad(const VectorOfElements& a, const VectorOfElements& b,
                     const VectorOfElements& c, TypeID type);
/// The condition may have one component for all.
VectorOfElements select(const VectorOfElements& ifFalse, const VectorOfElements& ifTrue,
                        const VectorOfElements& condition);
VectorOfElements select(const VectorOfElements& ifFalse, const VectorOfElements& ifTrue,
                        const VectorOfElements& condition, TypeID type);
/// Gives 0 where the condition is false.
VectorOfElements select(const VectorOfElements& ifTrue, const VectorOfElements& condition,
                        TypeID type);

/// The one that is nearer to 0.
VectorOfElements minAbs(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements abs_diff(const VectorOfElements& a, const VectorOfElements& b);
VectorOfElements sign(const VectorOfElements& a);
VectorOfElements log(const VectorOfElements& a);
VectorOfElements log10(const VectorOfElements& a);
VectorOfElements exp(const VectorOfElements& a);
VectorOfElements sqrt(const VectorOfElements& a);
VectorOfElements rsqrt(const VectorOfElements& a);
VectorOfElements fabs(const VectorOfElements& a);
VectorOfElements abs(const VectorOfElements& a);
VectorOfElements floor(const VectorOfElements& a);
VectorOfElements powI(const VectorOfElements& a, unsigned int exponent);
VectorOfElements convert(TypeID type, const VectorOfElements& a, bool strong = true);
/// The filter has one component.
VectorOfElements excerpt(const VectorOfElements& source, const VectorOfElements& filter);

// Across the components, giving one.
VectorOfElements sumOfElements(const VectorOfElements& a);
VectorOfElements productOfElements(const VectorOfElements& a);
VectorOfElements minElement(const VectorOfElements& a);
VectorOfElements maxElement(const VectorOfElements& a);
VectorOfElements minAbsElement(const VectorOfElements& a);
VectorOfElements andOfElements(const VectorOfElements& a);
VectorOfElements orOfElements(const VectorOfElements& a);

// Statements that store the length, or its square, or scale `a` to length 1.
std::vector<Element> gcLength(const VectorOfElements& a, const VectorOfElements& length);
std::vector<Element> gcLength2(const VectorOfElements& a, const VectorOfElements& square);
std::vector<Element> gcNormalize(const VectorOfElements& a);

// A number, an `asl::AVec` or a `std::vector` of numbers stands for constants. Two vectors of
// arrays need comparisons of their own, or `std::vector`'s would compare their addresses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HEDDLE_ACL_HOST_ON_RIGHT(op)                                     \
  template <typename T>                                                  \
  detail::IfHost<T> operator op(const VectorOfElements& a, const T& b) { \
    return a op detail::constants(b);                                    \
  }
#define HEDDLE_ACL_HOST_ON_EITHER(op)                                    \
  HEDDLE_ACL_HOST_ON_RIGHT(op)                                           \
  template <typename T>                                                  \
  detail::IfHost<T> operator op(const T& a, const VectorOfElements& b) { \
    return detail::constants(a) op b;                                    \
  }
#define HEDDLE_ACL_COMPARISON(op)                                      \
  HEDDLE_ACL_HOST_ON_EITHER(op)                                        \
  inline VectorOfElements operator op(const VectorOfElementsData& a,   \
                                      const VectorOfElementsData& b) { \
    return VectorOfElements(a) op VectorOfElements(b);                 \
  }
HEDDLE_ACL_HOST_ON_RIGHT(+=)
HEDDLE_ACL_HOST_ON_RIGHT(-=)
HEDDLE_ACL_HOST_ON_RIGHT(*=)
HEDDLE_ACL_HOST_ON_RIGHT(/=)
HEDDLE_ACL_HOST_ON_EITHER(+)
HEDDLE_ACL_HOST_ON_EITHER(-)
HEDDLE_ACL_HOST_ON_EITHER(*)
HEDDLE_ACL_HOST_ON_EITHER(/)
HEDDLE_ACL_HOST_ON_EITHER(%)
HEDDLE_ACL_COMPARISON(==)
HEDDLE_ACL_COMPARISON(!=)
HEDDLE_ACL_COMPARISON(<)
HEDDLE_ACL_COMPARISON(>)
HEDDLE_ACL_COMPARISON(<=)
HEDDLE_ACL_COMPARISON(>=)
#undef HEDDLE_ACL_COMPARISON
#undef HEDDLE_ACL_HOST_ON_EITHER
#undef HEDDLE_ACL_HOST_ON_RIGHT
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace acl
