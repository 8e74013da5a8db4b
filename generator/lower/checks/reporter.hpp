// Adds the code that writes a failed check into the device's record.
#pragma once

#include "generator/lower/operands.hpp"

namespace heddle::detail {

class Reporter {
 public:
  Reporter(Builder& builder, KernelOperands& operands, const Context& context)
      : builder_(builder),
        operands_(operands),
        // A GPU launches faster, or as a graph, if no argument changes.
        names_step_(context.options.checked || context.target.architecture != Architecture::gpu) {}

  /// Where `fails` holds in any lane, reports the first such lane's `coordinates`, which are i64.
  /// A kernel that does several steps counts them from 0.
  void report(Value fails, Check check, std::span<const Value> coordinates, int step = 0);

 private:
  Value in_first_lane(Value mask, Value value);

  Builder& builder_;
  KernelOperands& operands_;
  bool names_step_;
  int record_ = -1;
};

}  // namespace heddle::detail
