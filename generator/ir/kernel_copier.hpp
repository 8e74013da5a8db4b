// Makes one kernel from another, for a pass that replaces some instructions within their blocks.
#pragma once

#include <span>

#include "generator/ir/kernel.hpp"
#include "generator/print/uses.hpp"

namespace heddle::detail {

class KernelCopier {
 public:
  virtual ~KernelCopier() = default;

  /// Without its dead instructions.
  Kernel copied();

 protected:
  explicit KernelCopier(const Kernel& kernel);

  /// Copies or replaces the first of the live instructions that are left of a block. It may also
  /// give later ones their copies.
  virtual void copy_first(std::span<const Value> ahead) = 0;

  void copy(Value value);
  /// Ahead of its turn, unless it has a copy. The recursion is as deep as the value is early.
  void copy_with_operands(Value value);
  /// With the copies of its operands.
  Instruction translated(Value value) const;
  Value add(Instruction instruction, int block);

  const Kernel& from_;
  Kernel to_;
  Values copies_;

 private:
  void copy_block(int block);

  std::vector<Use> uses_;
};

}  // namespace heddle::detail
