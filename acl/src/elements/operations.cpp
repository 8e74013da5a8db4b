// The classes of operations and statements.
#include <acl/detail/operations.h>

#include "elements/formula.hpp"

namespace acl {
namespace {

using detail::fail;
using detail::Formula;
using detail::formula_of;
using detail::FormulaRef;
using detail::Kind;
using detail::operation;

std::string trimmed(const std::string& text) {
  const std::size_t first = text.find_first_not_of(" \t\r\n");
  if (first == std::string::npos) return "";
  return text.substr(first, text.find_last_not_of(" \t\r\n") + 1 - first);
}

FormulaRef update(Kind kind, const std::string& name, const Element& target, const Element& value) {
  const Formula& place = formula_of(target);
  if (!place.is_writable) fail("the target of {} must be an array or a variable", name);
  FormulaRef formula = operation(kind, name, {target, value});
  formula->has_effect = true;
  return formula;
}

FormulaRef unary(const Element& a, const std::string& name, bool is_function) {
  if (name != "++" && name != "--")
    return operation(is_function ? Kind::call : Kind::prefix, name, {a});
  return update(Kind::assignment, name.substr(1) + "=", a, detail::constant(1));
}

FormulaRef binary(const Element& a, const Element& b, const std::string& name) {
  const bool compares = name == "==" || name == "!=" || name == "<=" || name == ">=";
  if (name.ends_with('=') && !compares) return update(Kind::assignment, name, a, b);
  return operation(Kind::infix, name, {a, b});
}

FormulaRef conversion(const Element& a, TypeID type, bool strong) {
  const std::string name = fmt::format("convert_{}", detail::name_of(type));
  FormulaRef formula = operation(Kind::convert, strong ? name : "", {a});
  formula->type = type;
  return formula;
}

FormulaRef excerpt_formula(const Element& source, const Element& filter) {
  const Formula& inner = formula_of(source);
  auto formula = std::make_shared<Formula>(Kind::excerpt, inner.type);
  formula->extent = formula_of(filter).extent;
  formula->extent.merge({{}, inner.extent.queue}, "an excerpt's source and filter");
  if (!formula->extent.size && inner.extent.size == 0U) formula->extent.size = 0;
  formula->append(source);
  formula->append(filter);
  formula->is_writable = inner.is_writable;
  formula->has_excerpt = true;
  return formula;
}

/// Its parts may come later, or lie in text, so it is taken to do anything.
FormulaRef open_formula(Kind kind, const std::vector<Element>& operands = {},
                        std::string text = {}) {
  auto formula = std::make_shared<Formula>(kind, TYPE_INT, std::move(text));
  formula->has_effect = formula->has_excerpt = formula->reads_array = true;
  for (const Element& operand : operands) {
    formula->extent.merge({{}, formula_of(operand).extent.queue}, "the parts of a statement");
    formula->append(operand);
  }
  return formula;
}

Element empty_body() { return detail::element_of(open_formula(Kind::sequence)); }

void add_to_body(Formula& statement, std::size_t body, const Element& added, const char* what) {
  statement.extent.merge(formula_of(added).extent, what);
  formula_of(statement.operands[body]).append(added);
}

FormulaRef text_formula(std::string text) {
  if (text.ends_with(';')) text.pop_back();
  if (text == "return" || text == "break" || text == "continue")
    return open_formula(Kind::jump, {}, text);
  const bool is_barrier = text.starts_with("barrier(") && text.find(')') + 1 == text.size();
  return open_formula(is_barrier ? Kind::barrier : Kind::text, {}, text);
}

}  // namespace

ElementGenericUnary::ElementGenericUnary(Element a, const std::string& name, bool isFunction)
    : OperatorUnary(unary(a, trimmed(name), isFunction)) {}

ElementGenericUnarySIMD::ElementGenericUnarySIMD(Element a, const std::string& name,
                                                 bool /*isFunction*/)
    : OperatorUnary(operation(Kind::sequence, name, {a})) {}

ElementConvert::ElementConvert(Element a, TypeID type, bool strong)
    : OperatorUnary(conversion(a, type, strong)) {}

ElementGenericBinary::ElementGenericBinary(Element a, Element b, const std::string& name)
    : OperatorBinary(binary(a, b, trimmed(name))) {}

ElementGenericBinaryFunction::ElementGenericBinaryFunction(Element a, Element b,
                                                           const std::string& name)
    : OperatorBinary(operation(Kind::call, trimmed(name), {a, b})) {}

ElementGenericAtomicFunction::ElementGenericAtomicFunction(Element target, Element value,
                                                           const std::string& name)
    : OperatorBinary(update(Kind::atomic, trimmed(name), target, value)) {}

ElementMad::ElementMad(Element a, Element b, Element c)
    : OperatorTernary(operation(Kind::call, "mad", {a, b, c})) {}

ElementSelect::ElementSelect(Element ifFalse, Element ifTrue, Element condition)
    : OperatorTernary(operation(Kind::call, "select", {ifFalse, ifTrue, condition})) {}

ElementSin::ElementSin(Element a) : ElementGenericUnary(a, "sin") {}
ElementCos::ElementCos(Element a) : ElementGenericUnary(a, "cos") {}
ElementSqrt::ElementSqrt(Element a) : ElementGenericUnary(a, "sqrt") {}
ElementSum::ElementSum(Element a, Element b) : ElementGenericBinary(a, b, "+") {}
ElementSubtraction::ElementSubtraction(Element a, Element b) : ElementGenericBinary(a, b, "-") {}
ElementProduct::ElementProduct(Element a, Element b) : ElementGenericBinary(a, b, "*") {}
ElementDivision::ElementDivision(Element a, Element b) : ElementGenericBinary(a, b, "/") {}
ElementAssignmentSafe::ElementAssignmentSafe(Element a, Element b)
    : ElementGenericBinary(a, b, "=") {}

ElementExcerpt::ElementExcerpt(Element source, Element filter)
    : ElementBase(excerpt_formula(source, filter)) {}

ElementIfElse::ElementIfElse(Element condition)
    : ElementBase(open_formula(Kind::branch, {condition, empty_body(), empty_body()})) {}

void ElementIfElse::addBodyExpressionIf(Element statement) {
  add_to_body(formula_of(*this), 1, statement, "the statements of an ifElse");
}

void ElementIfElse::addBodyExpressionElse(Element statement) {
  add_to_body(formula_of(*this), 2, statement, "the statements of an ifElse");
}

ElementFor::ElementFor(Element initialization, Element condition, Element increase)
    : ElementBase(open_formula(Kind::loop, {initialization, condition, increase, empty_body()})) {
  Formula& loop = formula_of(*this);
  for (const Element& part : loop.operands) {
    loop.extent.merge(formula_of(part).extent, "the parts of a forLoop");
  }
}

void ElementFor::addBodyExpression(Element statement) {
  add_to_body(formula_of(*this), 3, statement, "the statements of a forLoop");
}

ElementSyncCopy::ElementSyncCopy(Element source, Element destination, Element sourceOffset,
                                 Element destinationOffset, Element length)
    : ElementBase(open_formula(Kind::group_copy,
                               {source, destination, sourceOffset, destinationOffset, length})) {
  for (const Element& side : {source, destination}) {
    const Kind kind = formula_of(side).kind;
    if (kind != Kind::array && kind != Kind::local_array) {
      fail("syncCopy takes an Array, a Subvector or a LocalArray on each side");
    }
  }
  if (source->getTypeID() != destination->getTypeID()) {
    fail("syncCopy needs one type, not {} and {}", detail::name_of(source->getTypeID()),
         detail::name_of(destination->getTypeID()));
  }
}

ElementParser::ElementParser() : ElementBase(open_formula(Kind::parsed)) {}

void ElementParser::addElementNamePair(Element element, std::string name) {
  Formula& parser = formula_of(*this);
  if (name.empty()) fail("an element of a parser has an empty name");
  if (std::ranges::count(parser.names, name) != 0)
    fail("two elements of a parser are called {}", name);
  parser.extent.merge(formula_of(element).extent, "the elements of a parser");
  parser.type = element->getTypeID();
  parser.append(element);
  parser.names.push_back(std::move(name));
}

void ElementParser::setStatement(std::string text) { formula_of(*this).text = std::move(text); }

OperatorGeneric::OperatorGeneric(const std::string& text)
    : ElementBase(text_formula(trimmed(text))) {}

}  // namespace acl
