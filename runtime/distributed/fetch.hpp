// Brings cells of a distributed grid from their owners into each rank's window. Between GPUs they
// take the links. Otherwise they are copied straight to and from host memory, on the device's
// transfer queues, or sent from where they lie.
#pragma once

#include "runtime/distributed/distribution.hpp"
#include "runtime/distributed/links.hpp"

namespace heddle::detail {

class Fetch {
 public:
  /// Each of `needs` has a box for every rank. Of those that one owner has, their hull is taken.
  Fetch(GridRef source, WindowRef target, const std::vector<Boxes>& needs);

  const GridRef& source() const { return source_; }
  std::uint64_t key() const { return key_ + (backwards_ ? 1 : 0); }
  bool is_of_halo() const {
    const Distribution& home = distribution_of(*source_);
    return target_ == home.window || std::ranges::count(home.columns, target_) > 0;
  }
  /// What this rank sends to others.
  std::int64_t bytes_sent() const;
  /// It is the same on every rank.
  bool is_fresh() const;

  /// Takes its host memory now, and not at the start.
  void reserve();
  /// Backwards, `complete` takes the cells from the windows to their owners.
  void start(bool backwards);

  // The steps of `complete`.
  /// Queues the copies to the host, and adds what the links are to carry. `is_alone` says that no
  /// kernel runs meanwhile.
  void send_off(std::vector<Parcel>& parcels, bool is_alone);
  /// Waits for those copies, and adds the messages to pass. Some map the cells while they last.
  void list_messages(std::vector<Message>& messages);
  /// Queues the copies of what has arrived.
  void finish();

 private:
  struct Piece {
    int peer = 0;
    bool is_owned = false;  // otherwise it lies in the target
    ViewRef cells;
    bool is_linked = false;
    std::int64_t offset = 0;  // in the host's memory
    std::int64_t bytes = 0;
    std::optional<Rows> row = {};  // if a CPU has it in one
  };

  std::uint64_t mark() const { return key_ + ranks_of(*source_).epoch; }
  bool leaves(const Piece& piece) const { return piece.is_owned != backwards_; }
  bool is_mapped(const Piece& piece) const { return is_alone_ && piece.row; }
  std::shared_ptr<void> map(const Piece& piece) const;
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
  bool is_alone_ = false;
};

/// Work that needs none of the cells which are being fetched.
struct Interior {
  std::function<void()> launch;
  /// Whether it also leaves alone those that are sent, so that packing need not come first.
  bool spares_sent_cells = false;
};

/// Completes fetches that have been started, in one round of messages. Returns as `Ranks::pass`.
bool complete(std::span<Fetch* const> fetches, Ranks& ranks, const Interior& interior = {});

}  // namespace heddle::detail
