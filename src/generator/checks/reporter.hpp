// Adds the code that writes a failed check into the device's record.
#pragma once

#include "generator/lowering/operands.hpp"

namespace heddle::detail {

class Reporter {
 public:
  Reporter(Builder& builder, KernelOperands& operands) : builder_(builder), operands_(operands) {}

  /// Where `fails` holds in any lane, reports the first such lane's `coordinates`, which are i64.
  void report(Value fails, Check check, std::span<const Value> coordinates);

 private:
  Value in_first_lane(Value mask, Value value);
  void store(std::size_t byte, Value value);

  Builder& builder_;
  KernelOperands& operands_;
  int record_ = -1;
};

}  // namespace heddle::detail
