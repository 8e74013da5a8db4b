// Brings cells of a distributed grid from their owners into each rank's window. They pass through
// pinned host memory on the device's transfer queues, so a kernel can run meanwhile.
#pragma once

#include "runtime/distributed/distribution.hpp"

namespace heddle::detail {

class Fetch {
 public:
  /// Each of `needs` has a box for every rank. Of those that one owner has, their hull is taken.
  Fetch(GridRef source, WindowRef target, const std::vector<Boxes>& needs);

  const GridRef& source() const { return source_; }
  std::uint64_t key() const { return key_ + (backwards_ ? 1 : 0); }
  bool is_of_halo() const { return target_ == distribution_of(*source_).window; }
  /// What this rank sends to others.
  std::int64_t bytes_sent() const;
  /// It is the same on every rank.
  bool is_fresh() const;

  /// Takes its host memory now, and not at the start.
  void reserve();
  /// Queues the copies to the host. Backwards, the cells go from the windows to their owners.
  void start(bool backwards);
  /// Waits for those copies, and adds the messages to pass.
  void list_messages(std::vector<Message>& messages);
  /// Queues the copies of what has arrived.
  void finish();

 private:
  struct Piece {
    int peer = 0;
    bool is_owned = false;  // otherwise it lies in the target
    ViewRef cells;
    std::int64_t offset = 0;
    std::int64_t bytes = 0;
  };

  std::uint64_t mark() const { return key_ + ranks_of(*source_).epoch; }
  bool leaves(const Piece& piece) const { return piece.is_owned != backwards_; }
  void copy_pieces(Queue direction);
  void wait_for_copies();

  GridRef source_;
  WindowRef target_;
  std::uint64_t key_ = 0;
  std::vector<Piece> pieces_;
  std::int64_t bytes_ = 0;
  std::shared_ptr<void> memory_;
  std::vector<MarkerRef> copies_;
  bool backwards_ = false;
};

/// Completes fetches that have been started, in one round of messages. Returns as `Ranks::pass`.
bool complete(std::span<Fetch* const> fetches, Ranks& ranks);

}  // namespace heddle::detail
