#pragma once

#include <string>
#include <vector>

namespace acl {

/// `vectorWidth` and `unaligned` change a kernel's text and speed, never its result.
class KernelConfiguration {
 public:
  explicit KernelConfiguration(bool simd = false, bool isUnaligned = false, bool isLocal = false)
      : vectorWidth(simd ? 2 : 1), unaligned(isUnaligned), local(isLocal) {}

  bool operator==(const KernelConfiguration& other) const;

  /// 4, 8 and 16 are taken as they are. With 2, which `simd` sets, Heddle chooses.
  unsigned int vectorWidth;
  /// Reach memory through `vloadN` and `vstoreN`.
  bool unaligned;
  /// Run in groups: the index is the local id, and the elements' size is the group's.
  bool local;
  /// OpenCL extensions to enable, by name.
  std::vector<std::string> extensions;
};

extern const KernelConfiguration KERNEL_BASIC;
extern const KernelConfiguration KERNEL_SIMD;
extern const KernelConfiguration KERNEL_SIMDUA;

}  // namespace acl
