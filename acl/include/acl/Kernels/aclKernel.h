#pragma once

#include <acl/Kernels/aclExpressionContainer.h>
#include <acl/Kernels/aclKernelConfiguration.h>

namespace acl {
namespace detail {
class Launch;
}

class Kernel : public ExpressionContainer {
 public:
  explicit Kernel(const KernelConfiguration& configuration = KERNEL_BASIC,
                  detail::Site site = detail::Site());
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;
  virtual ~Kernel();

  /// Builds the kernel.
  void setup();
  /// Runs it with the variables' present values, and waits. What `setup()` has not built is built
  /// now.
  void compute();
  /// Removes the statements.
  void clear();

  /// For a `local` kernel.
  void setGroupsNumber(unsigned int groups) { groups_ = groups; }
  unsigned int getGroupsNumber() const { return groups_; }

  const KernelConfiguration& getConfiguration() const { return configuration_; }
  unsigned int getKernelID() const { return id_; }
  /// Empty before `setup()`.
  std::string getKernelSource() const;
  /// A build of that source, for OpenCL's queries.
  const cl::Kernel& getKernel() const;

 private:
  KernelConfiguration configuration_;
  detail::Site site_;
  unsigned int id_;
  unsigned int groups_ = 0;
  std::shared_ptr<detail::Launch> launch_;
  mutable cl::Kernel for_queries_;
};

using SPKernel = std::shared_ptr<Kernel>;

/// Replaces the contents of `kernels` with `count` new ones.
void createKernels(std::vector<SPKernel>& kernels, unsigned int count,
                   const KernelConfiguration& configuration = KERNEL_BASIC,
                   detail::Site site = detail::Site());

}  // namespace acl
