// The text of a kernel's values, with no more brackets than C and a reader need.
#pragma once

#include "generator/print/spelling.hpp"

namespace heddle::detail {

class Expressions {
 public:
  Expressions(const Kernel& kernel, const std::vector<std::string>& memory_names,
              Spelling& spelling)
      : kernel_(kernel),
        memory_names_(memory_names),
        spelling_(spelling),
        phrases_(kernel.instructions.size()) {}

  /// How later instructions refer to `value`.
  Phrase& operator[](Value value) { return phrases_[value]; }
  /// The expression that computes an instruction without effect, or an atomic.
  Phrase phrase(const Instruction& instruction);
  /// `value` with `lanes` lanes, even if it has one. A mask gets lanes of `mask_bytes`.
  Phrase widened(Value value, int lanes, int mask_bytes = 4);
  /// The address of an element.
  std::string pointer(int memory, Value index);
  /// The one that loads or stores this, if a subscript will not do.
  std::string function_for(const Instruction& access);
  /// A scalar or an aligned vector, as something to read or assign.
  Phrase place(const Instruction& access, Value index);

 private:
  Phrase compute(const Instruction& instruction);
  Phrase infix(const Instruction& instruction);
  Phrase logic(const Instruction& instruction);
  Phrase wrapping(const Instruction& instruction);
  Phrase select(const Instruction& instruction);
  Phrase call(std::string_view function, const Instruction& instruction);
  Phrase ramp(const Instruction& instruction);
  Phrase compose(const Instruction& instruction);
  Phrase load(const Instruction& instruction);
  Phrase atomic(const Instruction& instruction);
  std::string elements(int memory) const;

  const Kernel& kernel_;
  const std::vector<std::string>& memory_names_;
  Spelling& spelling_;
  std::vector<Phrase> phrases_;
};

}  // namespace heddle::detail
