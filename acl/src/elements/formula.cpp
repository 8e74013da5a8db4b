#include "elements/formula.hpp"

#include <atomic>

namespace acl {
namespace detail {
namespace {

std::shared_ptr<const void> copy_of(TypeID type, const void* values, std::size_t count) {
  if (values == nullptr && count > 0) fail("the pointer to {} values is null", count);
  return with_type(type, [&]<class T>(T) -> std::shared_ptr<const void> {
    const auto* first = static_cast<const T*>(values);
    const auto copy = std::make_shared<const std::vector<T>>(first, first + count);
    return {copy, copy->data()};
  });
}

FormulaRef id_formula(Kind kind, unsigned int size) {
  auto formula = std::make_shared<Formula>(kind, TYPE_UINT);
  if (size > 0) formula->extent.size = size;
  return formula;
}

bool same_device(const Extent& a, const Extent& b) {
  return !a.queue || !b.queue || a.queue == b.queue;
}

}  // namespace

bool Extent::fits(const Extent& other) const {
  return (!size || !other.size || size == other.size) && same_device(*this, other);
}

void Extent::merge(const Extent& other, std::string_view what) {
  if (!same_device(*this, other)) fail("{} lie on different devices", what);
  if (!fits(other)) fail("{} have different sizes: {} and {}", what, *size, *other.size);
  if (!size) size = other.size;
  if (!queue) queue = other.queue;
}

Formula::~Formula() {
  // Takes over the operands of whatever dies with this, so that a long chain needs no recursion.
  while (!operands.empty()) {
    const Element last = std::move(operands.back());
    operands.pop_back();
    if (last.use_count() > 1 || !is_only_owner(*last)) continue;
    std::vector<Element>& below = formula_of(*last).operands;
    std::move(below.begin(), below.end(), std::back_inserter(operands));
    below.clear();
  }
}

void Formula::append(const Element& element) {
  const Formula& added = formula_of(element);
  has_effect = has_effect || added.has_effect;
  has_excerpt = has_excerpt || added.has_excerpt;
  reads_array = reads_array || added.reads_array;
  operands.push_back(element);
}

Formula& formula_of(const ElementBase& element) { return *element.formula_; }

bool is_only_owner(const ElementBase& element) { return element.formula_.use_count() == 1; }

Formula& formula_of(const Element& element) {
  if (!element) fail("an Element is null");
  return formula_of(*element);
}

Element element_of(FormulaRef formula) { return std::make_shared<ElementBase>(std::move(formula)); }

FormulaRef memory_formula(Kind kind, TypeID type, std::optional<unsigned int> size) {
  static std::atomic<std::uint64_t> count = 0;
  constexpr std::string_view stems[] = {"", "variable", "own", "array", "tile", "table"};
  auto formula = std::make_shared<Formula>(
      kind, type, fmt::format("{}_{}{}", stems[static_cast<int>(kind)], name_of(type)[0], ++count));
  formula->extent.size = size;
  formula->is_writable = true;
  formula->reads_array = formula->is_array();
  return formula;
}

FormulaRef operation(Kind kind, std::string text, const std::vector<Element>& operands) {
  auto formula = std::make_shared<Formula>(kind, formula_of(operands[0]).type, std::move(text));
  for (const Element& operand : operands) {
    formula->extent.merge(formula_of(operand).extent, "the operands of " + formula->text);
    formula->append(operand);
  }
  return formula;
}

FormulaRef constant_formula(TypeID type, const void* value) {
  auto formula = std::make_shared<Formula>(Kind::constant, type);
  formula->values = copy_of(type, value, 1);
  return formula;
}

FormulaRef variable_formula(TypeID type, std::shared_ptr<const void> value) {
  if (!value) fail("the pointer to a variable is null");
  auto formula = memory_formula(Kind::variable, type, {});
  formula->values = std::move(value);
  return formula;
}

FormulaRef private_variable_formula(TypeID type) {
  return memory_formula(Kind::private_variable, type, {});
}

FormulaRef private_array_formula(TypeID type, const void* values, std::size_t size) {
  auto formula = memory_formula(Kind::private_array, type, static_cast<unsigned int>(size));
  formula->values = copy_of(type, values, size);
  return formula;
}

FormulaRef local_array_formula(TypeID type, unsigned int size) {
  return memory_formula(Kind::local_array, type, size);
}

FormulaRef index_formula(unsigned int size) { return id_formula(Kind::index, size); }
FormulaRef lane_index_formula(unsigned int size) { return id_formula(Kind::lane_index, size); }
FormulaRef group_id_formula(unsigned int size) { return id_formula(Kind::group_id, size); }

}  // namespace detail

ElementBase::ElementBase(detail::FormulaRef formula)
    : isWritable(formula->is_writable), formula_(std::move(formula)) {}

ElementBase::~ElementBase() = default;

unsigned int ElementBase::getSize() const { return formula_->extent.size.value_or(0); }
CommandQueue ElementBase::getQueue() const { return formula_->extent.queue; }
TypeID ElementBase::getTypeID() const { return formula_->type; }

}  // namespace acl
