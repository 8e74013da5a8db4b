// The classes behind elementOperators. An operator or a function is named as in OpenCL C.
#pragma once

#include <acl/aclElementBase.h>

namespace acl {

class OperatorUnary : public ElementBase {
 protected:
  using ElementBase::ElementBase;
};
class OperatorBinary : public ElementBase {
 protected:
  using ElementBase::ElementBase;
};
class OperatorTernary : public ElementBase {
 protected:
  using ElementBase::ElementBase;
};

/// `name(a)`; or, if it is no function, the prefix operator.
class ElementGenericUnary : public OperatorUnary {
 public:
  ElementGenericUnary(Element a, const std::string& name, bool isFunction = true);
};
/// An operation across the lanes of a vector. Each work-item has one lane, so this gives `a`.
class ElementGenericUnarySIMD : public OperatorUnary {
 public:
  ElementGenericUnarySIMD(Element a, const std::string& name, bool isFunction = true);
};
class ElementConvert : public OperatorUnary {
 public:
  ElementConvert(Element a, TypeID type, bool strong = true);
};
/// An infix operator, which may be an assignment.
class ElementGenericBinary : public OperatorBinary {
 public:
  ElementGenericBinary(Element a, Element b, const std::string& name);
};
class ElementGenericBinaryFunction : public OperatorBinary {
 public:
  ElementGenericBinaryFunction(Element a, Element b, const std::string& name);
};
class ElementGenericAtomicFunction : public OperatorBinary {
 public:
  ElementGenericAtomicFunction(Element target, Element value, const std::string& name);
};
class ElementMad : public OperatorTernary {
 public:
  ElementMad(Element a, Element b, Element c);
};
class ElementSelect : public OperatorTernary {
 public:
  ElementSelect(Element ifFalse, Element ifTrue, Element condition);
};

// clang-format off
struct ElementSin : ElementGenericUnary { ElementSin(Element a); };
struct ElementCos : ElementGenericUnary { ElementCos(Element a); };
struct ElementSqrt : ElementGenericUnary { ElementSqrt(Element a); };
struct ElementSum : ElementGenericBinary { ElementSum(Element a, Element b); };
struct ElementSubtraction : ElementGenericBinary { ElementSubtraction(Element a, Element b); };
struct ElementProduct : ElementGenericBinary { ElementProduct(Element a, Element b); };
struct ElementDivision : ElementGenericBinary { ElementDivision(Element a, Element b); };
struct ElementAssignmentSafe : ElementGenericBinary { ElementAssignmentSafe(Element a, Element b); };
// clang-format on

class ElementExcerpt : public ElementBase {
 public:
  ElementExcerpt(Element source, Element filter);
};

/// The condition has no say in the element's size.
class ElementIfElse : public ElementBase {
 public:
  ElementIfElse(Element condition);
  void addBodyExpressionIf(Element statement);
  void addBodyExpressionElse(Element statement);
};

class ElementFor : public ElementBase {
 public:
  ElementFor(Element initialization, Element condition, Element increase);
  void addBodyExpression(Element statement);
};

class ElementSyncCopy : public ElementBase {
 public:
  ElementSyncCopy(Element source, Element destination, Element sourceOffset,
                  Element destinationOffset, Element length);
};

/// Expressions of OpenCL C, with `;` between them, in which names stand for elements.
class ElementParser : public ElementBase {
 public:
  ElementParser();
  void addElementNamePair(Element element, std::string name);
  void setStatement(std::string text);
};

/// A statement of OpenCL C. It may use `index`, `groupID` and what `getName()` gives for the
/// kernel's arrays and variables.
class OperatorGeneric : public ElementBase {
 public:
  OperatorGeneric(const std::string& text);
};

}  // namespace acl
