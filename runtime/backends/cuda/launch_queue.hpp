// Holds launches back, a batch at a time. A batch that keeps coming back, with the same kernels and
// arguments, becomes a CUDA graph, which costs far less than its launches. An argument that counts
// steps is set anew in the graph.
#pragma once

#include <exception>
#include <mutex>

#include <bitset>
#include "runtime/backends/cuda/context.hpp"
#include "runtime/cache/recent_cache.hpp"

namespace heddle::detail::cu {

/// Any thread may call it.
class LaunchQueue : public std::enable_shared_from_this<LaunchQueue> {
 public:
  explicit LaunchQueue(ContextRef context);

  const ContextRef& context() const { return context_; }
  /// With `aside`, it goes to that stream at once.
  void add(CudaFunction& function, const LaunchSize& size, Stream aside = nullptr);
  /// Sends what is held back, and gives the compute stream for a command that follows it.
  Stream flushed();
  /// The same for a destructor. A failure is kept for the next call of `flushed`.
  Stream flushed_quietly();

 private:
  /// It has many divisors, so the steps of most programs fall into few distinct batches.
  static constexpr int batch_launches = 120;
  struct Graph;

  void append(const CudaFunction& function, const KernelNode& node, std::int64_t first_y,
              std::int64_t first_z);
  void send() { send(context_->compute); }
  void send(Stream stream);

  ContextRef context_;
  std::mutex mutex_;
  /// For each launch a `Header` and its arguments, in words.
  std::string batch_;
  std::string key_;  // the same, without the arguments that change
  std::bitset<batch_launches> is_changing_;
  int launches_ = 0;
  std::exception_ptr failure_;
  std::vector<std::shared_ptr<const CudaModule>> modules_;  // of the batch
  RecentCache<Graph> graphs_;
};

}  // namespace heddle::detail::cu
