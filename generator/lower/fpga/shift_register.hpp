// A private array that moves as a whole and is read at fixed places, which is what an FPGA's
// compiler looks for to build a chain of registers and delay lines.
#pragma once

#include "generator/ir/builder.hpp"

namespace heddle::detail {

/// A loop from 0 whose counter is below `count`.
void hinted_loop(Builder& builder, LoopHint hint, std::int64_t count, std::string name,
                 Callback<void(Value)> body);

class ShiftRegister {
 public:
  /// Declares it, full of `initial`.
  ShiftRegister(Builder& builder, std::string name, std::int64_t size, Value initial);

  Value at(std::int64_t place) const;
  /// Moves everything towards place 0, and puts the lanes of `value` at the end.
  void push(Value value, int lanes = 1) const;

 private:
  Builder* builder_;
  Type type_;
  std::int64_t size_;
  int memory_;
};

}  // namespace heddle::detail
