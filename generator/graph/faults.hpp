// Finds when a value depends on a fault: an integer division by zero, a read out of range, or a sum
// that has overflowed. One that `select`, `&&` or `||` throws away does not count.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "elements/node.hpp"
#include "generator/graph/check.hpp"

namespace heddle::detail {

/// Whether it is `&&` or `||`.
inline bool is_logic(const Node& node) {
  return node.type == Type::boolean && (node.op == Op::bit_and || node.op == Op::bit_or);
}

/// Its conditions are bool trees, which last as long as it does.
class Faults {
 public:
  /// `kinds` has the bits of the faults that count.
  explicit Faults(unsigned kinds) : kinds_(kinds) {}
  /// Only the subscripts outside a kernel on that view or table count; see `source_of`.
  explicit Faults(const void* source) : kinds_(stray_subscript), source_(source) {}

  /// A load counts once it is given the condition under which it is out of range.
  void add_stray(const Node& load, NodeRef condition) { strays_[&load] = std::move(condition); }

  /// When the value depends on any fault; or null, if it never does.
  const Node* spoil(const Node& value);

  struct Site {
    const Node* node = nullptr;
    const Node* fails = nullptr;
    /// When the value depends on the node; null if it always does.
    const Node* counts = nullptr;
  };
  /// The same for each node that may fail, operands first, in a tree with no shifts. It does not
  /// look at or below the nodes in `cleared`, and appends those that the value always depends on to
  /// `needed`.
  std::vector<Site> sites(const Node& value, const std::unordered_set<const Node*>& cleared,
                          std::vector<const Node*>& needed);

  /// Adds to `found` the nodes that may fail and that no choice stands above, down to `cleared`.
  void find_inescapable(const Node& value, const std::unordered_set<const Node*>& cleared,
                        std::unordered_set<const Node*>& found) const;

 private:
  bool may_fail(const Node& node) const { return (node.faults & kinds_) != 0; }
  NodeRef known(const Node& node) const;
  NodeRef own_failure(const Node& node) const;
  NodeRef derive(const Node& node) const;
  NodeRef when_used(const Node& user, std::size_t operand);

  unsigned kinds_;
  const void* source_ = nullptr;
  std::unordered_map<const Node*, NodeRef> strays_;
  std::unordered_map<const Node*, NodeRef> spoilt_;
  std::vector<NodeRef> kept_;
};

/// Their messages end with the subscripts, and with the item.
Check stray_check(const Node& access, Where where);
Check item_division_check(int rank, Where where);

/// Of a `require` in a kernel for one work-item: the i64 values that its message gives.
std::span<const NodeRef> figures_of(const Node& require);
Check requirement_check(const Node& require, Where where);

/// The start of the message for a `require` that fails.
std::string message_of(Requirement requirement, Type type);

}  // namespace heddle::detail
