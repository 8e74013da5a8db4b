// The checks of a kernel written for one work-item.
#pragma once

#include "elements/statement.hpp"
#include "generator/checks/reporter.hpp"
#include "generator/checks/zero_divisors.hpp"

namespace heddle::detail {

class ItemChecks {
 public:
  using ValueOfNode = Callback<Value(const Node&)>;

  ItemChecks(Builder& builder, KernelOperands& operands, const Context& context, int width)
      : builder_(builder),
        reporter_(builder, operands),
        divisors_(context),
        checks_nan_(context.options.check_nan),
        width_(width) {}

  /// Reports the `item` if what the action uses depends on a division by zero.
  void check_divisions(const Action& action, Value mask, std::span<const Value> item, Where where,
                       ValueOfNode value_of);
  /// Calls `evaluate` for a pinned node with a mask of the lanes whose subscripts are in range, and
  /// reports the others, for which the result is 0.
  Value guard(const Node& node, const Values& operands, Value mask, Where where,
              Callback<Value(Value)> evaluate);

 private:
  void check_stored(const Node& node, const Values& operands, Value mask, Where where);

  Builder& builder_;
  Reporter reporter_;
  ZeroDivisors divisors_;
  bool checks_nan_;
  int width_;
};

/// The line of the statement that the first action belongs to. A load has none of its own.
Where line_of_first(std::span<const Action> actions, Where otherwise);

}  // namespace heddle::detail
