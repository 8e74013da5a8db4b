// What an element is. Heddle's own nodes are values, so each kernel replays formulas into them.
#pragma once

#include <acl/aclElementBase.h>

#include <optional>

#include "elements/types.hpp"

namespace acl::detail {

struct Storage;

enum class Kind : std::uint8_t {
  constant,
  variable,
  private_variable,
  array,
  local_array,
  private_array,
  index,
  lane_index,
  group_id,
  launch_query,  // its text is such as get_global_id(0)

  prefix,
  infix,
  call,
  convert,     // its text is empty for a cast
  choice,      // C's `?:`
  assignment,  // target, value
  atomic,      // target, value
  excerpt,     // source, filter
  parsed,      // the elements that `names` stand for
  sequence,    // it has the value of its last operand

  branch,      // condition, sequence, sequence
  loop,        // initialisation, condition, increase, sequence
  group_copy,  // source, destination, their offsets, length
  barrier,
  jump,
  text,
  reduction,  // its text is the operation, and its storage gets the result
};

/// The indices and the device that a formula is tied to.
struct Extent {
  std::optional<unsigned int> size;
  CommandQueue queue;

  bool fits(const Extent& other) const;
  /// Throws unless they fit. `what` is such as "the operands of +".
  void merge(const Extent& other, std::string_view what);
};

struct Formula {
  Formula(Kind kind, TypeID type, std::string text = {})
      : kind(kind), type(type), text(std::move(text)) {}
  ~Formula();
  Formula(const Formula&) = delete;
  Formula& operator=(const Formula&) = delete;

  const Formula& operand(std::size_t i) const { return formula_of(*operands[i]); }
  /// Leaves the extent alone.
  void append(const Element& element);

  bool is_array() const { return kind >= Kind::array && kind <= Kind::private_array; }
  bool is_memory() const { return kind >= Kind::variable && kind <= Kind::private_array; }
  bool is_argument() const { return kind == Kind::variable || kind == Kind::array; }

  Kind kind;
  TypeID type;
  /// A name, an operator or source text.
  std::string text;
  Extent extent;
  std::vector<Element> operands;
  std::vector<std::string> names;

  bool is_writable = false;
  // These three tell of the operands too.
  bool has_effect = false;
  bool has_excerpt = false;
  bool reads_array = false;

  /// On the host: of a constant, a variable or a private array.
  std::shared_ptr<const void> values;
  std::shared_ptr<Storage> storage;
  /// Where an array starts in its storage.
  std::int64_t offset = 0;
};

/// Throws if it is null.
Formula& formula_of(const Element& element);
Element element_of(FormulaRef formula);

template <class T>
Element constant(T value) {
  return element_of(constant_formula(typeToTypeID<T>(), &value));
}

/// An array or a variable, with a name of its own.
FormulaRef memory_formula(Kind kind, TypeID type, std::optional<unsigned int> size);
/// It has the type of the first operand, and the extent of all.
FormulaRef operation(Kind kind, std::string text, const std::vector<Element>& operands);

/// Calls `visit` once for each element that `root` uses, itself included, operands in order.
template <class Seen, class Visit>
void walk(const Element& root, Seen& seen, Visit visit) {
  std::vector<Element> pending{root};
  while (!pending.empty()) {
    const Element element = std::move(pending.back());
    pending.pop_back();
    const Formula& formula = formula_of(element);
    if (!seen.insert(&formula).second) continue;
    visit(element);
    pending.insert(pending.end(), formula.operands.rbegin(), formula.operands.rend());
  }
}

}  // namespace acl::detail
