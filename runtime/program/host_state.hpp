// What the host changes as it queues a body, whether or not the kernels then do anything: which
// buffer each grid has, and the counts of steps. All of it needs the device's lock.
#pragma once

#include <boost/container/small_vector.hpp>

#include "runtime/memory/storage.hpp"
#include "runtime/program/prepared_run.hpp"

namespace heddle::detail {

class HostState {
 public:
  HostState(const PreparedRun& body, bool is_displaced);

  /// For when nothing has run since. Gives `is_displaced`.
  bool restore() const;
  /// Gives the grids their buffers back, with the values that they have now.
  void move_values_back(Callback<void(const BufferRef& from, const BufferRef& to)> copy) const;

 private:
  struct Holding {
    GridStorage* storage;
    BufferRef buffer;
    bool is_private;
  };

  void add_counts(const PreparedRun& run);
  /// Those of its buffers that no grid has now.
  void reclaim_buffers() const;
  void give_back(const Holding& holding) const;
  bool has(const BufferRef& buffer) const;

  DeviceState& device_;
  std::vector<Holding> holdings_;
  boost::container::small_vector<std::pair<std::int64_t*, std::int64_t>, 4> counts_;
  bool is_displaced_;
};

}  // namespace heddle::detail
