#pragma once

#include <heddle/runtime/program.hpp>
#include <mutex>

#include "replay/replay.hpp"

namespace acl::detail {

/// The statements of one or more kernels, recorded as Heddle programs and built.
class Launch {
 public:
  using Statements = std::vector<Element>;

  Launch(std::vector<Statements> kernels, const KernelConfiguration& configuration,
         unsigned int groups);

  /// Queues the programs with the variables' present values.
  void start();
  /// Likewise, and waits.
  void run();

  bool is_for(const Statements& statements, unsigned int groups) const;
  const CommandQueue& queue() const { return queue_; }
  std::string source() const;

 private:
  void record_jobs(const std::vector<Job>& jobs);
  void record_reductions(const Statements& reductions);
  heddle::Options options(bool for_work_items) const;

  std::vector<Statements> kernels_;
  KernelConfiguration configuration_;
  unsigned int groups_;
  Survey survey_;
  Arguments arguments_;
  CommandQueue queue_;
  Setting setting_;
  std::vector<heddle::Program> programs_;
  std::mutex mutex_;
};

}  // namespace acl::detail
