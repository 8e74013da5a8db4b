// How cells pass between GPUs. One kernel packs all that a round sends into a box for each peer,
// and one unpacks what has come. Between them, each pair of ranks takes the best route that it has.
//
// With IPC a rank unpacks straight from the other's box, and only its device waits, for a counter
// that the other's raises. The hosts tell each other that they have queued that. So no device waits
// for what may never come, and ranks that have parted ways find out as they do on any route.
#pragma once

#include <deque>
#include <heddle/runtime/view_ref.hpp>

#include "runtime/backends/peer_memory.hpp"
#include "runtime/distributed/packing.hpp"
#include "runtime/distributed/ranks.hpp"

namespace heddle::detail {

/// Cells of this rank's memory. Those between two ranks match in their order.
struct Parcel {
  int peer = 0;
  bool is_sent = false;
  ViewRef cells;
  /// Then it is copied as it lies. A kernel would be built anew for each length.
  bool is_part_of_array = false;
};

/// The routes that a rank may take, beside the host's memory.
struct Transports {
  bool ipc = true;
  bool mpi = false;
};

class Links {
 public:
  /// Every rank calls this together. `machine` is a number that those of one machine share.
  Links(Ranks& ranks, DeviceState& device, Transports allowed, int machine);

  /// Unless both ranks have GPUs, it is quicker not to pack a halo.
  bool reach(int peer) const { return joins_gpus_[peer]; }
  /// It is the same on every rank.
  bool reach_all() const { return std::ranges::count(joins_gpus_, false) == 0; }
  /// Whether no host has to wait for its device, whichever ranks exchange.
  bool are_all_direct() const { return are_all_direct_; }
  /// Whether another rank has this GPU too. They then take turns, and a second stream that waits
  /// would keep the turn for a whole slice of time.
  bool shares_device() const { return shares_device_; }
  /// Whether packing can run beside a kernel that was launched aside before it.
  bool can_pack_late() const { return memory_ != nullptr; }

  /// Waits until this device has done with the others' memory. All must before a new epoch.
  void finish();
  // Once all have finished; and once all have done that.
  void close_others_memory();
  void free_own_memory();

  class Round;

 private:
  enum class Route : std::uint8_t { host, mpi, ipc };

  struct Mailbox {
    BufferRef buffer;
    std::shared_ptr<void> host;  // for the route through the host
    MemoryHandle handle{};       // for IPC
  };

  struct Link {
    Route route = Route::host;
    /// With IPC the two take turns. The peer has read one before its signal for the other.
    std::array<Mailbox, 2> out;
    Mailbox in;
    MarkerRef upload;  // the last from `in`

    BufferRef counters;  // the peer's, with a place for each rank
    std::map<MemoryHandle, BufferRef> opened;
    std::uint32_t posts = 0;
    /// The epoch of a round that has not been completed. The peer may be reading either box.
    std::optional<std::uint64_t> broken_in;
  };

  void open_counters(const std::vector<int>& peers, const MemoryHandle& own);
  void make_room(Mailbox& box, Route route, std::int64_t bytes, Backend& backend);

  Ranks& ranks_;
  std::unique_ptr<PeerMemory> memory_;
  std::vector<Link> links_;  // by peer
  std::vector<bool> joins_gpus_;
  bool are_all_direct_ = false;
  bool shares_device_ = false;
  BufferRef counters_;
  std::vector<BufferRef> outgrown_;  // which a peer may still have open
};

/// One exchange, under the device's lock.
class Links::Round {
 public:
  Round(Links& links, std::span<const Parcel> parcels);

  /// Queues the packing, unless that is done.
  void pack();
  /// For `Ranks::pass`, which must return before this object goes.
  void list_messages(std::vector<Message>& messages);
  /// Once that has returned true.
  void unpack();

 private:
  /// What a rank tells its peer on the route by IPC.
  struct Post {
    std::uint32_t count = 0;
    MemoryHandle box{};
    std::int64_t bytes = 0;  // of the box; 0 if nothing is sent
  };

  struct Load {
    std::vector<BoxedView> views;  // which get their box later
    std::int64_t bytes = 0;
    BufferRef box;
  };

  struct Leg {
    Load out, in;
    std::shared_ptr<Post> posted;
    Post heard;
    std::deque<std::pair<std::int64_t, MarkerRef>> downloads;  // each with where it begins
    std::int64_t uploaded = 0;
  };

  void copy(bool packs);
  void send_off(int peer, Leg& leg);
  void list_host_messages(int peer, Leg& leg, std::vector<Message>& messages);
  MarkerRef transfer(Queue direction, const Mailbox& box, std::int64_t begin, std::int64_t end);
  BufferRef box_of_peer(int peer, const Leg& leg);

  Links& links_;
  Ranks& ranks_;
  std::shared_ptr<DeviceState> device_;
  std::map<int, Leg> legs_;  // by peer
  bool is_packed_ = false;
  bool is_void_ = false;  // since it follows a broken round, the ranks will start a new epoch
};

/// A round beside which nothing runs. Returns as `Ranks::pass`.
bool carry(Ranks& ranks, std::span<const Parcel> parcels, Purpose purpose);

}  // namespace heddle::detail
