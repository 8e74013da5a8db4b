// Device memory that other processes reach: those of this machine directly, and any through an MPI
// that takes device pointers. It may outlive its backend.
#pragma once

#include "runtime/backends/backend.hpp"

namespace heddle::detail {

using MemoryHandle = std::array<char, 64>;

class PeerMemory {
 public:
  virtual ~PeerMemory() = default;

  /// Tells the devices of one machine apart.
  virtual std::string device_address() const = 0;

  /// Zero-filled on return. It must outlive all work on it, and every opening in another process.
  virtual BufferRef allocate(std::int64_t bytes) = 0;
  /// None if the driver shares no memory.
  virtual std::optional<MemoryHandle> handle_of(const Buffer& buffer) = 0;
  /// Another process's buffer; null if this device cannot reach it.
  virtual BufferRef open(const MemoryHandle& handle, std::int64_t bytes) = 0;
  /// For a library to use on this thread.
  virtual void* pointer_to(const Buffer& buffer) = 0;

  // A buffer of counters, of 32 bits that wrap. These two go into the compute queue.
  virtual void signal(const Buffer& counters, int place, std::uint32_t count) = 0;
  /// Later work waits until the counter has got that far.
  virtual void await(const Buffer& counters, int place, std::uint32_t count) = 0;
  /// Waits for the compute queue.
  virtual void finish() = 0;
};

/// Null unless it is CUDA's. The backend must be new: from now on its compute queue goes before
/// what is launched aside.
std::unique_ptr<PeerMemory> open_peer_memory(Backend& backend);

}  // namespace heddle::detail
