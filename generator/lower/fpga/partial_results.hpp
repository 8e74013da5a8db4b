// A reduction in a pipeline. Terms go round a ring of partial results, so that each has many cycles
// before it is needed again.
#pragma once

#include "generator/lower/accumulator.hpp"
#include "generator/lower/fpga/shift_register.hpp"

namespace heddle::detail {

class PartialResults : Combiner {
 public:
  PartialResults(Builder& builder, ReductionKind kind, Type type);

  /// Takes the lanes of `value` for which `mask` holds.
  void add(Value value, Value mask, int lanes);
  Value total();

 private:
  struct Compensated {
    Value sum;
    Value lost;
  };

  Compensated add_exactly(Compensated to, Value term) const;

  std::int64_t depth_;
  ShiftRegister results_;
  std::optional<ShiftRegister> lost_;  // to rounding, by a floating sum
};

}  // namespace heddle::detail
