// Orders a device's three queues by what their work reads and writes, and keeps them from growing
// without bound. All of it needs the device's lock.
//
// Kernels make no events, which would slow each launch. Instead a buffer notes the epoch of its
// last use, and each marker in the compute queue ends an epoch.
#pragma once

#include <deque>

#include "runtime/backends/backend.hpp"
#include "runtime/device/held_memory.hpp"

namespace heddle::detail {

/// A copy between dense host memory and a buffer.
struct Transfer {
  Queue direction = Queue::upload;
  std::span<const Rows> pieces;  // at least one
  void* host = nullptr;
  /// Kept until the copy is done.
  std::shared_ptr<const void> owner = {};
  std::span<const MarkerRef> after = {};
  std::weak_ptr<const void> user = {};  // as in `HeldMemory`
};

class Queues {
 public:
  explicit Queues(Backend& backend) : backend_(backend) {}

  /// Call before a command in the compute queue that touches the buffer.
  void use(Buffer& buffer, bool writes) {
    Buffer::Usage& usage = buffer.usage;
    if (usage.epochs_to_end > 0 || usage.download) await_transfers(usage, writes);
    (writes ? usage.written_in : usage.read_in) = epoch_;
  }
  /// Call after such a command. Waits if the queue is full.
  void count_command();
  /// Call after a statement or run, so that the next transfer need not wait for later ones too.
  void end_run() {
    backend_.submit();
    if (has_used_streamed_) mark_compute();
  }

  /// Returns where it ends.
  MarkerRef transfer(Buffer& buffer, const Transfer& transfer);
  /// The same in the compute queue, where it overlaps nothing.
  MarkerRef transfer_in_order(Buffer& buffer, const Transfer& transfer);

  MarkerRef mark_compute();
  /// The ends of all transfers that may still be running.
  std::vector<MarkerRef> transfers();

 private:
  struct Running {
    MarkerRef end;
    HeldMemory host;
  };

  void await_transfers(Buffer::Usage& usage, bool writes);
  MarkerRef end_of_epoch(std::uint64_t epoch);
  MarkerRef queue_pieces(Queue queue, Buffer& buffer, const Transfer& transfer);
  void forget_finished();
  bool has_room_for_transfer() const;

  Backend& backend_;
  std::uint64_t epoch_ = 1;
  std::deque<MarkerRef> epoch_ends_;  // of the latest epochs
  bool has_used_streamed_ = false;
  int commands_since_milestone_ = 0;
  std::deque<MarkerRef> milestones_;
  std::deque<Running> running_;
};

}  // namespace heddle::detail
