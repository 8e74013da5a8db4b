// The functions of acl.h that build elements.
#include <acl/acl.h>
#include <acl/detail/operations.h>

#include <limits>

#include "elements/formula.hpp"

namespace acl {
namespace {

using detail::constant;
using detail::element_of;
using detail::formula_of;
using detail::Kind;

Element call(const char* name, const Element& a) {
  return std::make_shared<ElementGenericUnary>(a, name);
}

Element call(const char* name, const Element& a, const Element& b) {
  return std::make_shared<ElementGenericBinaryFunction>(a, b, name);
}

Element infix(const Element& a, const char* name, const Element& b) {
  return std::make_shared<ElementGenericBinary>(a, b, name);
}

Element atomic(const char* name, const Element& target, const Element& value) {
  return std::make_shared<ElementGenericAtomicFunction>(target, value, name);
}

Element statement(const std::string& text) { return std::make_shared<OperatorGeneric>(text); }

unsigned int size_of(const Element& element) { return formula_of(element).extent.size.value_or(0); }

}  // namespace

namespace elementOperators {

Element operator-(Element a) { return std::make_shared<ElementGenericUnary>(a, "-", false); }
Element operator!(Element a) { return std::make_shared<ElementGenericUnary>(a, "!", false); }
Element operator+(Element a, Element b) { return std::make_shared<ElementSum>(a, b); }
Element operator-(Element a, Element b) { return std::make_shared<ElementSubtraction>(a, b); }
Element operator*(Element a, Element b) { return std::make_shared<ElementProduct>(a, b); }
Element operator/(Element a, Element b) { return std::make_shared<ElementDivision>(a, b); }
Element operator%(Element a, Element b) { return infix(a, "%", b); }
Element operator>(Element a, Element b) { return infix(a, ">", b); }
Element operator<(Element a, Element b) { return infix(a, "<", b); }
Element operator>=(Element a, Element b) { return infix(a, ">=", b); }
Element operator<=(Element a, Element b) { return infix(a, "<=", b); }
Element operator&&(Element a, Element b) { return infix(a, "&&", b); }
Element operator||(Element a, Element b) { return infix(a, "||", b); }
Element isEqual(Element a, Element b) { return infix(a, "==", b); }
Element isNotEqual(Element a, Element b) { return infix(a, "!=", b); }

Element operatorAssignment(Element target, Element value) { return infix(target, "=", value); }
Element operatorAssignmentSafe(Element target, Element value) {
  return std::make_shared<ElementAssignmentSafe>(target, value);
}
Element operator+=(Element target, Element value) { return infix(target, "+=", value); }
Element operator-=(Element target, Element value) { return infix(target, "-=", value); }
Element operator*=(Element target, Element value) { return infix(target, "*=", value); }
Element operator/=(Element target, Element value) { return infix(target, "/=", value); }

Element sin(Element a) { return std::make_shared<ElementSin>(a); }
Element cos(Element a) { return std::make_shared<ElementCos>(a); }
Element sqrt(Element a) { return std::make_shared<ElementSqrt>(a); }
Element rsqrt(Element a) { return call("rsqrt", a); }
Element log(Element a) { return call("log", a); }
Element log10(Element a) { return call("log10", a); }
Element exp(Element a) { return call("exp", a); }
Element fabs(Element a) { return call("fabs", a); }
Element abs(Element a) { return call("abs", a); }
Element floor(Element a) { return call("floor", a); }
Element sign(Element a) { return call("sign", a); }
Element isnan(Element a) { return call("isnan", a); }
Element abs_diff(Element a, Element b) { return call("abs_diff", a, b); }
Element min(Element a, Element b) { return call("min", a, b); }
Element max(Element a, Element b) { return call("max", a, b); }
Element copysign(Element magnitude, Element sign) { return call("copysign", magnitude, sign); }
Element mad(Element a, Element b, Element c) { return std::make_shared<ElementMad>(a, b, c); }
Element any(Element a) { return std::make_shared<ElementGenericUnarySIMD>(a, "any"); }
Element all(Element a) { return std::make_shared<ElementGenericUnarySIMD>(a, "all"); }

Element powI(Element a, unsigned int exponent) {
  return call("pown", a, constant(static_cast<int>(exponent)));
}

Element nan(TypeID type) {
  if (type == TYPE_FLOAT) return constant(std::numeric_limits<float>::quiet_NaN());
  if (type == TYPE_DOUBLE) return constant(std::numeric_limits<double>::quiet_NaN());
  detail::fail("nan takes float or double, not {}", detail::name_of(type));
}

Element convert(TypeID type, Element a, bool strong) {
  return std::make_shared<ElementConvert>(a, type, strong);
}

Element select(Element ifFalse, Element ifTrue, Element condition) {
  return std::make_shared<ElementSelect>(ifFalse, ifTrue, condition);
}

Element atomic_add(Element target, Element value) { return atomic("atomic_add", target, value); }
Element atomic_sub(Element target, Element value) { return atomic("atomic_sub", target, value); }
Element atomic_xchg(Element target, Element value) { return atomic("atomic_xchg", target, value); }

Element excerpt(Element source, Element filter) {
  return std::make_shared<ElementExcerpt>(source, filter);
}

Element parse(const std::vector<std::pair<Element, std::string>>& names, const std::string& text) {
  const auto parser = std::make_shared<ElementParser>();
  for (const auto& [element, name] : names) parser->addElementNamePair(element, name);
  parser->setStatement(text);
  return parser;
}

Element ifElse(Element condition, const std::vector<Element>& thenBody,
               const std::vector<Element>& elseBody) {
  const auto branch = std::make_shared<ElementIfElse>(condition);
  for (const Element& each : thenBody) branch->addBodyExpressionIf(each);
  for (const Element& each : elseBody) branch->addBodyExpressionElse(each);
  return branch;
}

Element forLoop(Element initialization, Element condition, Element increase,
                const std::vector<Element>& body) {
  const auto loop = std::make_shared<ElementFor>(initialization, condition, increase);
  for (const Element& each : body) loop->addBodyExpression(each);
  return loop;
}

Element returnStatement() { return statement("return"); }
Element printfFunction(std::string arguments) { return statement("printf(" + arguments + ")"); }
Element barrier(std::string flags) { return statement("barrier(" + flags + ")"); }

Element syncCopy(Element source, Element destination, Element sourceOffset,
                 Element destinationOffset, Element length) {
  return std::make_shared<ElementSyncCopy>(source, destination, sourceOffset, destinationOffset,
                                           length);
}

}  // namespace elementOperators

bool isConstant(Element e) { return formula_of(e).kind == Kind::constant; }
bool isSingleValue(Element e) { return isConstant(e) || formula_of(e).kind == Kind::variable; }
bool isMemBlock(Element e) { return e && formula_of(e).kind == Kind::array; }

Element generateSubElement(Element source, unsigned int size, Element offset) {
  return elementOperators::excerpt(source,
                                   infix(element_of(detail::index_formula(size)), "+", offset));
}

Element generateSubElement(Element source, unsigned int size, int offset) {
  return generateSubElement(source, size, constant(offset));
}

Element generateSubElement(Element source, unsigned int size, int* offset) {
  const std::shared_ptr<const void> borrowed(std::shared_ptr<int>(), offset);
  return generateSubElement(source, size, element_of(detail::variable_formula(TYPE_INT, borrowed)));
}

Element generateShiftedElement(Element source, int offset) {
  return generateSubElement(source, size_of(source), offset);
}

Element generateShiftedElement(Element source, int* offset) {
  return generateSubElement(source, size_of(source), offset);
}

Element generateShiftedElement(Element source, Element offset) {
  return generateSubElement(source, size_of(source), offset);
}

std::vector<Element>& operator<<(std::vector<Element>& list, const std::vector<Element>& more) {
  // From a copy, since `more` may be the list itself.
  for (Element& element : std::vector(more)) list.push_back(std::move(element));
  return list;
}

}  // namespace acl
