// References to elements. `a[i]` gives an object that lasts until its kernel has been recorded, so
// `auto&& e = a[i]` names that object, which stores, and `auto t = a[i]` names a copy.
#pragma once

#include <deque>

#include "elements/node.hpp"

namespace heddle::detail {

/// A reference through which nothing is stored keeps the value that it had where it was written,
/// as any expression does. Otherwise each read of it, an earlier one too, sees the memory as it is.
struct Place {
  NodeRef load;
  std::uint64_t effects_before = 0;
  bool is_written = false;
  /// Reads at which the memory may differ from `load`. Each gives `load` until there is a store.
  struct LateRead {
    NodeRef value;
    NodeRef fresh_load;
  };
  std::vector<LateRead> late_reads = {};
  /// It was made outside a kernel.
  bool is_loose = false;
  bool is_read = false;
};

/// Owns the elements of the kernel that this thread is recording.
struct KernelPlaces {
  KernelPlaces();
  ~KernelPlaces();
  KernelPlaces(const KernelPlaces&) = delete;
  KernelPlaces& operator=(const KernelPlaces&) = delete;

  /// For each action that may change memory.
  static void note_effect();

  std::deque<Place> places;
  std::vector<std::shared_ptr<void>> objects;
  std::uint64_t effects = 0;
};

}  // namespace heddle::detail
