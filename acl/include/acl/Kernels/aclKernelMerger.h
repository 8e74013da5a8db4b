#pragma once

#include <acl/aclTypes.h>

#include <string>
#include <vector>

namespace acl {
namespace detail {
class Launch;
}

class Kernel;
using SPKernel = std::shared_ptr<Kernel>;

/// Runs kernels of any sizes side by side in one launch, with the first one's configuration.
/// None of them may touch what another writes.
class KernelMerger {
 public:
  KernelMerger(detail::Site site = detail::Site()) : site_(site) {}

  void addKernel(SPKernel kernel);
  void addKernel(const KernelMerger& other);
  void setup();
  void compute();
  void clear();

  /// The sum of the kernels' sizes.
  unsigned int getSize() const;
  std::string getKernelSource() const;

 private:
  detail::Site site_;
  std::vector<SPKernel> kernels_;
  std::shared_ptr<detail::Launch> launch_;
};

using SPKernelMerger = std::shared_ptr<KernelMerger>;

}  // namespace acl
