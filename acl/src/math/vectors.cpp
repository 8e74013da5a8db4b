#include <acl/DataTypes/aclMemBlock.h>
#include <acl/acl.h>
#include <acl/aclMath/aclVectorOfElements.h>

#include "elements/formula.hpp"

namespace acl {
namespace {

namespace ops = elementOperators;
using detail::fail;
using Unary = Element (*)(Element);
using Binary = Element (*)(Element, Element);

VectorOfElements single(Element element) {
  VectorOfElements result;
  result.push_back(std::move(element));
  return result;
}

void check_same(std::size_t a, std::size_t b, const char* what) {
  if (a != b) fail("{} needs vectors of one length, not of {} and {} components", what, a, b);
}

/// Component `i` of each vector.
template <class Function, class... More>
VectorOfElements each([[maybe_unused]] const char* what, Function function,
                      const VectorOfElements& a, const More&... more) {
  (check_same(a.size(), more.size(), what), ...);
  VectorOfElements result;
  for (std::size_t i = 0; i < a.size(); ++i) result.push_back(function(a[i], more[i]...));
  return result;
}

VectorOfElements pairs(const char* what, Binary function, const VectorOfElements& a,
                       const VectorOfElements& b) {
  return each(what, function, a, b);
}
VectorOfElements singles(Unary function, const VectorOfElements& a) {
  return each("", function, a);
}

/// With the one component of `b`.
VectorOfElements scaled(const char* what, Binary function, const VectorOfElements& a,
                        const VectorOfElements& b) {
  if (b.size() != 1) fail("the right side of {} needs one component, not {}", what, b.size());
  return each(
      what, [&](const Element& x) { return function(x, b[0]); }, a);
}

VectorOfElements fold(const char* what, Binary function, const VectorOfElements& a) {
  if (a.empty()) fail("{} needs at least one component", what);
  Element result = a[0];
  for (std::size_t i = 1; i < a.size(); ++i) result = function(result, a[i]);
  return single(result);
}

/// Operands of any types, which meet in `type`.
template <class Function, class... Operands>
VectorOfElements each_as(TypeID type, const char* what, Function function,
                         const Operands&... operands) {
  return each(what, function, convert(type, operands, false)...);
}

Element nearer_zero(Element a, Element b) {
  return ops::select(b, a, ops::operator<(ops::fabs(a), ops::fabs(b)));
}

template <class Vector>
Vector slice(const Vector& source, unsigned int first, unsigned int last) {
  // With `last` one below `first`, the slice is empty.
  const unsigned int end = last + 1;
  if (end < first || end > source.size())
    fail("a vector of {} components has none from {} to {}", source.size(), first, last);
  Vector result;
  result.assign(source.begin() + first, source.begin() + end);
  return result;
}

}  // namespace

void VectorOfElementsData::allocate(unsigned int components, unsigned int size, TypeID type,
                                    const CommandQueue& queue) {
  for (unsigned int i = 0; i < components; ++i) {
    push_back(queue ? generateElementArray(type, size, queue) : generateElementArray(type, size));
  }
}

VectorOfElements VectorOfElementsData::operator=(const VectorOfElements& values) const {
  return pairs("=", ops::operatorAssignmentSafe, *this, values);
}
VectorOfElements VectorOfElementsData::operator=(const VectorOfElementsData& values) const {
  return *this = VectorOfElements(values);
}
bool VectorOfElementsData::checkSizesCompatibility(unsigned int size) const {
  return compatibleSizes(size, *this);
}

void VectorOfElementsData::resizeElements(unsigned int size) {
  for (ElementData& array : *this) {
    if (array && array->getSize() != size)
      array = generateElementArray(array->getTypeID(), size, array->getQueue());
  }
}

VectorOfElements::VectorOfElements(unsigned int components)
    : std::vector<Element>(components, detail::constants(0)[0]) {}
VectorOfElements::VectorOfElements(const VectorOfElementsData& arrays)
    : std::vector<Element>(arrays.begin(), arrays.end()) {}
VectorOfElements VectorOfElements::operator=(const VectorOfElements& values) const {
  return pairs("=", ops::operatorAssignment, *this, values);
}

bool VectorOfElements::checkSizesCompatibility(unsigned int size) const {
  return std::ranges::all_of(*this, [&](const Element& e) { return compatibleSizes(size, e); });
}

bool compatibleSizes(unsigned int size, const VectorOfElements& a) {
  return a.checkSizesCompatibility(size);
}
TypeID getElementType(const VectorOfElements& a, unsigned int component) {
  return detail::formula_of(subVE(a, component)[0]).type;
}
unsigned int getElementsSize(const VectorOfElements& a) {
  return a.empty() || !a[0] ? 0 : a[0]->getSize();
}

VectorOfElementsData clone(VectorOfElementsData a) {
  return clone(a, static_cast<unsigned int>(a.size()));
}

VectorOfElementsData clone(VectorOfElementsData a, unsigned int components) {
  VectorOfElementsData result = slice(a, 0, components - 1);
  for (ElementData& array : result) {
    const Element element = array;
    const detail::Formula& like = detail::formula_of(element);
    array = generateElementArray(like.type, array->getSize(), like.extent.queue);
  }
  return result;
}

void swapBuffers(const VectorOfElementsData& a, const VectorOfElementsData& b) {
  check_same(a.size(), b.size(), "swapBuffers");
  std::size_t done = 0;
  try {
    for (; done < a.size(); ++done)
      swapBuffers(detail::block_of(a[done]), detail::block_of(b[done]));
  } catch (const heddle::Error&) {
    while (done-- > 0) swapBuffers(*a[done], *b[done]);
    throw;
  }
}

void copy(const std::vector<Element>& source, VectorOfElements& destination) {
  static_cast<std::vector<Element>&>(destination) = source;
}
void copy(const std::vector<Element>& source, VectorOfElements& destination, unsigned int first,
          unsigned int last) {
  acl::copy(slice(source, first, last), destination);
}
void copy(const std::vector<ElementData>& source, VectorOfElements& destination) {
  destination.assign(source.begin(), source.end());
}
void copy(const VectorOfElementsData& source, VectorOfElementsData& destination) {
  static_cast<std::vector<ElementData>&>(destination) = source;
}

VectorOfElements subVE(const VectorOfElements& source, unsigned int component) {
  if (component >= source.size())
    fail("a vector of {} components has no component {}", source.size(), component);
  return single(source[component]);
}

VectorOfElements subVE(const VectorOfElements& source, unsigned int first, unsigned int last) {
  return slice(source, first, last);
}
VectorOfElementsData subVE(const VectorOfElementsData& source, unsigned int first,
                           unsigned int last) {
  return slice(source, first, last);
}

VectorOfElements subVE(const VectorOfElements& source,
                       const std::vector<unsigned int>& components) {
  VectorOfElements result;
  for (const unsigned int component : components) result << subVE(source, component);
  return result;
}

VectorOfElements cat(const VectorOfElements& a, const VectorOfElements& b) {
  VectorOfElements result = a;
  result << b;
  return result;
}

VectorOfElements cat(const VectorOfElements& a, const VectorOfElements& b,
                     const VectorOfElements& c) {
  return cat(cat(a, b), c);
}

VectorOfElements cat(const VectorOfElements* parts, unsigned int count) {
  VectorOfElements result;
  for (unsigned int i = 0; i < count; ++i) result << parts[i];
  return result;
}

VectorOfElementsData cat(const VectorOfElementsData& a, const VectorOfElementsData& b) {
  VectorOfElementsData result = a;
  result.insert(result.end(), b.begin(), b.end());
  return result;
}

VectorOfElements catN(const VectorOfElements& a, unsigned int times) {
  return cat(std::vector<VectorOfElements>(times, a).data(), times);
}

VectorOfElements assignmentSafe(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("=", ops::operatorAssignmentSafe, a, b);
}
VectorOfElements operator+=(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("+=", ops::operator+=, a, b);
}
VectorOfElements operator-=(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("-=", ops::operator-=, a, b);
}
VectorOfElements operator+(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("+", ops::operator+, a, b);
}
VectorOfElements operator-(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("-", ops::operator-, a, b);
}
VectorOfElements operator&&(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("&&", ops::operator&&, a, b);
}
VectorOfElements operator||(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("||", ops::operator||, a, b);
}
VectorOfElements operator*=(const VectorOfElements& a, const VectorOfElements& b) {
  return scaled("*=", ops::operator*=, a, b);
}
VectorOfElements operator/=(const VectorOfElements& a, const VectorOfElements& b) {
  return scaled("/=", ops::operator/=, a, b);
}
VectorOfElements operator/(const VectorOfElements& a, const VectorOfElements& b) {
  return scaled("/", ops::operator/, a, b);
}
VectorOfElements operator%(const VectorOfElements& a, const VectorOfElements& b) {
  return scaled("%", ops::operator%, a, b);
}
VectorOfElements operator-(const VectorOfElements& a) { return singles(ops::operator-, a); }
VectorOfElements operator!(const VectorOfElements& a) { return singles(ops::operator!, a); }

VectorOfElements operator*(const VectorOfElements& a, const VectorOfElements& b) {
  if (b.size() == 1) return scaled("*", ops::operator*, a, b);
  if (a.size() == 1) return productOfElements(catN(a, static_cast<unsigned int>(b.size())), b);
  return fold("*", ops::operator+, pairs("*", ops::operator*, a, b));
}

VectorOfElements productOfElements(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("productOfElements", ops::operator*, a, b);
}
VectorOfElements divisionOfElements(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("divisionOfElements", ops::operator/, a, b);
}
VectorOfElements l2(const VectorOfElements& a) { return a * a; }

VectorOfElements crossProduct(const VectorOfElements& a, const VectorOfElements& b) {
  check_same(a.size(), b.size(), "crossProduct");
  if (a.size() != 2 && a.size() != 3)
    fail("crossProduct needs 2 or 3 components, not {}", a.size());
  const auto area = [&](unsigned int i, unsigned int j) {
    return subVE(a, i) * subVE(b, j) - subVE(a, j) * subVE(b, i);
  };
  return a.size() == 2 ? area(0, 1) : cat(area(1, 2), area(2, 0), area(0, 1));
}

VectorOfElements operator==(const VectorOfElements& a, const VectorOfElements& b) {
  return andOfElements(pairs("==", ops::isEqual, a, b));
}
VectorOfElements operator!=(const VectorOfElements& a, const VectorOfElements& b) {
  return orOfElements(pairs("!=", ops::isNotEqual, a, b));
}
VectorOfElements operator>(const VectorOfElements& a, const VectorOfElements& b) {
  return andOfElements(pairs(">", ops::operator>, a, b));
}
VectorOfElements operator<(const VectorOfElements& a, const VectorOfElements& b) {
  return andOfElements(pairs("<", ops::operator<, a, b));
}
VectorOfElements operator>=(const VectorOfElements& a, const VectorOfElements& b) {
  return andOfElements(pairs(">=", ops::operator>=, a, b));
}
VectorOfElements operator<=(const VectorOfElements& a, const VectorOfElements& b) {
  return andOfElements(pairs("<=", ops::operator<=, a, b));
}

VectorOfElements min(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("min", ops::min, a, b);
}
VectorOfElements max(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("max", ops::max, a, b);
}
VectorOfElements copysign(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("copysign", ops::copysign, a, b);
}
VectorOfElements abs_diff(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("abs_diff", ops::abs_diff, a, b);
}
VectorOfElements minAbs(const VectorOfElements& a, const VectorOfElements& b) {
  return pairs("minAbs", nearer_zero, a, b);
}
VectorOfElements mad(const VectorOfElements& a, const VectorOfElements& b,
                     const VectorOfElements& c) {
  return each("mad", ops::mad, a, b, c);
}

VectorOfElements min(const VectorOfElements& a, const VectorOfElements& b, TypeID type) {
  return each_as(type, "min", ops::min, a, b);
}
VectorOfElements max(const VectorOfElements& a, const VectorOfElements& b, TypeID type) {
  return each_as(type, "max", ops::max, a, b);
}
VectorOfElements copysign(const VectorOfElements& a, const VectorOfElements& b, TypeID type) {
  return each_as(type, "copysign", ops::copysign, a, b);
}
VectorOfElements mad(const VectorOfElements& a, const VectorOfElements& b,
                     const VectorOfElements& c, TypeID type) {
  return each_as(type, "mad", ops::mad, a, b, c);
}

VectorOfElements select(const VectorOfElements& ifFalse, const VectorOfElements& ifTrue,
                        const VectorOfElements& condition) {
  const unsigned int copies = condition.size() == 1 ? static_cast<unsigned int>(ifFalse.size()) : 1;
  return each("select", ops::select, ifFalse, ifTrue, catN(condition, copies));
}

VectorOfElements select(const VectorOfElements& ifFalse, const VectorOfElements& ifTrue,
                        const VectorOfElements& condition, TypeID type) {
  const VectorOfElements otherwise = convert(type, ifFalse, false);
  return select(otherwise, convert(type, ifTrue, false),
                convert(TYPE_SELECT[type], condition, false));
}

VectorOfElements select(const VectorOfElements& ifTrue, const VectorOfElements& condition,
                        TypeID type) {
  return select(VectorOfElements(static_cast<unsigned int>(ifTrue.size())), ifTrue, condition,
                type);
}

VectorOfElements sign(const VectorOfElements& a) { return singles(ops::sign, a); }
VectorOfElements log(const VectorOfElements& a) { return singles(ops::log, a); }
VectorOfElements log10(const VectorOfElements& a) { return singles(ops::log10, a); }
VectorOfElements exp(const VectorOfElements& a) { return singles(ops::exp, a); }
VectorOfElements sqrt(const VectorOfElements& a) { return singles(ops::sqrt, a); }
VectorOfElements rsqrt(const VectorOfElements& a) { return singles(ops::rsqrt, a); }
VectorOfElements fabs(const VectorOfElements& a) { return singles(ops::fabs, a); }
VectorOfElements abs(const VectorOfElements& a) { return singles(ops::abs, a); }
VectorOfElements floor(const VectorOfElements& a) { return singles(ops::floor, a); }

VectorOfElements powI(const VectorOfElements& a, unsigned int exponent) {
  return each(
      "powI", [&](const Element& x) { return ops::powI(x, exponent); }, a);
}

VectorOfElements convert(TypeID type, const VectorOfElements& a, bool strong) {
  return each(
      "convert", [&](const Element& x) { return ops::convert(type, x, strong); }, a);
}

VectorOfElements excerpt(const VectorOfElements& source, const VectorOfElements& filter) {
  return scaled("excerpt", ops::excerpt, source, filter);
}

VectorOfElements sumOfElements(const VectorOfElements& a) {
  return fold("sumOfElements", ops::operator+, a);
}
VectorOfElements productOfElements(const VectorOfElements& a) {
  return fold("productOfElements", ops::operator*, a);
}
VectorOfElements minElement(const VectorOfElements& a) { return fold("minElement", ops::min, a); }
VectorOfElements maxElement(const VectorOfElements& a) { return fold("maxElement", ops::max, a); }
VectorOfElements andOfElements(const VectorOfElements& a) {
  return fold("andOfElements", ops::operator&&, a);
}
VectorOfElements orOfElements(const VectorOfElements& a) {
  return fold("orOfElements", ops::operator||, a);
}

VectorOfElements minAbsElement(const VectorOfElements& a) {
  return fold(
      "minAbsElement", [](Element best, Element next) { return nearer_zero(next, best); }, a);
}

std::vector<Element> gcLength2(const VectorOfElements& a, const VectorOfElements& square) {
  return square = l2(convert(getElementType(square), a));
}

std::vector<Element> gcLength(const VectorOfElements& a, const VectorOfElements& length) {
  return length = sqrt(l2(convert(getElementType(length), a)));
}

std::vector<Element> gcNormalize(const VectorOfElements& a) {
  const VectorOfElements length =
      single(detail::element_of(detail::private_variable_formula(getElementType(a))));
  std::vector<Element> statements = gcLength(a, length);
  return statements << (a /= length);
}

}  // namespace acl
