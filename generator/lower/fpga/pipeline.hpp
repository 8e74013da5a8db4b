// A stage as one loop in one work-item, which an FPGA's compiler turns into a pipeline.
#pragma once

#include "generator/lower/fpga/partial_results.hpp"
#include "generator/lower/fpga/streams.hpp"
#include "generator/lower/vector_access.hpp"

namespace heddle::detail {

class Pipeline {
 public:
  /// The stage's memories have been declared.
  Pipeline(Builder& builder, KernelOperands& operands, VectorAccess& cells, const Stage& stage,
           const Sweep& sweep, int width);

  /// Emits the loop, whose `body` works on one vector of cells, and stores the reductions.
  void emit(Callback<void(const Position&)> body);
  /// Within the body: the access's values from a line buffer, or `no_value` if it has none.
  Value tap(const Access& access);
  /// Within the body. `terms` has a value for each of the formula's.
  void reduce(std::span<const Value> terms, Value inside);

 private:
  /// Gives the step's coordinates, and moves the variables on to the next.
  Position take_step(Value counter);
  Value feed(const Stream& stream, const Position& step);

  Builder& builder_;
  KernelOperands& operands_;
  VectorAccess& cells_;
  const Stage& stage_;
  const Sweep& sweep_;
  int width_;
  Streams streams_;
  std::vector<ShiftRegister> lines_;  // one for each stream
  std::vector<PartialResults> reductions_;
  std::vector<int> coordinates_;  // variables, since division is costly
};

}  // namespace heddle::detail
