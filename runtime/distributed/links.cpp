#include "runtime/distributed/links.hpp"

#include <algorithm>
#include <bit>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// Through the host, one chunk is copied while the one before it is sent.
std::int64_t chunk_bytes(std::int64_t bytes) {
  return std::max<std::int64_t>(256 << 10, round_up(bytes / 8, 128 << 10));
}

}  // namespace

Links::Links(Ranks& ranks, DeviceState& device, Transports allowed, int machine)
    : ranks_(ranks), links_(ranks.count) {
  std::optional<MemoryHandle> handle;
  std::uint64_t seat = 0;
  ranks.together("distribute()", [&] {
    memory_ = open_peer_memory(device.backend());
    if (memory_) seat = fingerprint_of_bytes(memory_->device_address(), machine);
    if (!memory_ || !allowed.ipc) return;
    counters_ = memory_->allocate(ranks.count * std::int64_t{sizeof(std::uint32_t)});
    handle = memory_->handle_of(*counters_);
  });
  const Ranks::Words own{device.target().architecture == Architecture::gpu, memory_ && allowed.mpi,
                         handle ? 1 + static_cast<std::uint64_t>(machine) : 0, seat};
  const std::vector<Ranks::Words> all = ranks.gather(own, {"distribute()"});
  std::vector<int> neighbours;
  for (int peer = 0; peer < ranks.count; ++peer) {
    const auto both = [&](int word) { return own[word] != 0 && all[peer][word] == own[word]; };
    joins_gpus_.push_back(both(0));
    if (both(1)) links_[peer].route = Route::mpi;
    if (both(2)) neighbours.push_back(peer);
    if (both(3) && peer != ranks.rank) shares_device_ = true;
  }
  open_counters(neighbours, handle.value_or(MemoryHandle{}));
  const bool is_direct = std::ranges::count(links_, Route::ipc, &Link::route) == ranks.count;
  are_all_direct_ = std::ranges::count(ranks.gather({is_direct}, {"distribute()"}),
                                       Ranks::Words{1}) == ranks.count;
}

/// A pair takes the route by IPC if each can open the other's.
void Links::open_counters(const std::vector<int>& peers, const MemoryHandle& own) {
  const auto trade = [&]<class T>(std::vector<T> given) {
    const auto sent = std::make_shared<std::vector<T>>(std::move(given));
    std::vector<T> received(peers.size());
    std::vector<Message> messages;
    for (std::size_t k = 0; k < peers.size(); ++k) {
      messages.push_back({peers[k], true, &(*sent)[k], sizeof(T), sent});
      messages.push_back({peers[k], false, &received[k], sizeof(T)});
    }
    ranks_.pass(messages, {"distribute()"});
    return received;
  };
  const std::vector<MemoryHandle> handles = trade(std::vector(peers.size(), own));
  std::vector<int> has_opened(peers.size());
  for (std::size_t k = 0; k < peers.size(); ++k) {
    BufferRef& counters = links_[peers[k]].counters;
    counters = peers[k] == ranks_.rank ? counters_ : memory_->open(handles[k], counters_->bytes());
    has_opened[k] = counters ? 1 : 0;
  }
  const std::vector<int> is_opened = trade(has_opened);
  for (std::size_t k = 0; k < peers.size(); ++k) {
    if (has_opened[k] != 0 && is_opened[k] != 0) links_[peers[k]].route = Route::ipc;
  }
}

void Links::make_room(Mailbox& box, Route route, std::int64_t bytes, Backend& backend) {
  if (bytes <= (box.buffer ? box.buffer->bytes() : 0)) return;
  // So all that it has outgrown are together smaller than it.
  bytes = static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(bytes)));
  if (route == Route::host) {
    box = {backend.allocate(bytes), backend.allocate_host(bytes)};
    return;
  }
  if (box.buffer) outgrown_.push_back(box.buffer);
  box = {memory_->allocate(bytes), nullptr};
  if (route != Route::ipc) return;
  const std::optional<MemoryHandle> handle = memory_->handle_of(*box.buffer);
  if (!handle) fail("the driver cannot share a buffer for halos: set HEDDLE_HALOS=host");
  box.handle = *handle;
}

void Links::finish() {
  if (memory_) memory_->finish();
}

void Links::close_others_memory() {
  for (Link& link : links_) {
    link.counters.reset();
    link.opened.clear();
  }
}

void Links::free_own_memory() {
  for (Link& link : links_) link.route = std::exchange(link, {}).route;
  counters_.reset();
  outgrown_.clear();
  memory_.reset();
}

Links::Round::Round(Links& links, std::span<const Parcel> parcels)
    : links_(links), ranks_(links.ranks_), device_(ranks_.device) {
  for (const auto& [peer, is_sent, cells, is_part_of_array] : parcels) {
    Load& load = is_sent ? legs_[peer].out : legs_[peer].in;
    load.views.push_back({cells, nullptr, load.bytes, is_part_of_array});
    load.bytes += round_up(cells->shape.cells() * cells->element_bytes(), packing_alignment);
  }
}

void Links::Round::copy(bool packs) {
  std::vector<BoxedView> views;
  for (const auto& [peer, leg] : legs_) {
    const Load& load = packs ? leg.out : leg.in;
    for (const BoxedView& view : load.views) views.emplace_back(view).box = load.box;
  }
  copy_boxed(*device_, views, packs);
}

void Links::Round::pack() {
  if (std::exchange(is_packed_, true)) return;
  is_void_ = std::ranges::any_of(legs_, [&](const auto& leg) {
    return leg.first != ranks_.rank && links_.links_[leg.first].broken_in == ranks_.epoch;
  });
  if (is_void_) return;
  for (auto& [peer, leg] : legs_) {
    Link& link = links_.links_[peer];
    Mailbox& box = link.out[link.posts % 2];
    links_.make_room(box, link.route, leg.out.bytes, device_->backend());
    leg.out.box = box.buffer;
    if (link.route == Route::ipc) continue;
    links_.make_room(link.in, link.route, leg.in.bytes, device_->backend());
    leg.in.box = link.in.buffer;
    // A new buffer is being cleared.
    if (leg.in.box) device_->queues().use(*leg.in.box, true);
  }
  copy(true);
  for (auto& [peer, leg] : legs_) send_off(peer, leg);
}

void Links::Round::send_off(int peer, Leg& leg) {
  Link& link = links_.links_[peer];
  const Mailbox& box = link.out[link.posts % 2];
  const std::int64_t bytes = leg.out.bytes;
  if (link.route == Route::ipc) {
    link.broken_in = ranks_.epoch;
    leg.posted =
        std::make_shared<Post>(Post{++link.posts, box.handle, bytes > 0 ? box.buffer->bytes() : 0});
    links_.memory_->signal(*link.counters, ranks_.rank, link.posts);
  } else if (link.route == Route::host) {
    for (std::int64_t begin = 0; begin < bytes; begin += chunk_bytes(bytes)) {
      const std::int64_t end = std::min(begin + chunk_bytes(bytes), bytes);
      leg.downloads.emplace_back(begin, transfer(Queue::download, box, begin, end));
    }
    // So that no upload waits for the kernel that runs meanwhile.
    if (bytes == 0) device_->queues().mark_compute();
  }
}

MarkerRef Links::Round::transfer(Queue direction, const Mailbox& box, std::int64_t begin,
                                 std::int64_t end) {
  const Rows chunk{begin, end - begin};
  void* const host = static_cast<std::byte*>(box.host.get()) + begin;
  MarkerRef done =
      device_->queues().transfer(*box.buffer, {direction, {&chunk, 1}, host, box.host});
  device_->count_transfer();
  return done;
}

void Links::Round::list_host_messages(int peer, Leg& leg, std::vector<Message>& messages) {
  Link& link = links_.links_[peer];
  if (link.upload) std::exchange(link.upload, nullptr)->wait();
  const auto await_downloads = [&leg](std::int64_t end) {
    for (; !leg.downloads.empty() && leg.downloads.front().first < end; leg.downloads.pop_front())
      leg.downloads.front().second->wait();
  };
  const auto upload = [this, &leg, &link](std::int64_t end) {
    if (end < std::min(leg.uploaded + chunk_bytes(leg.in.bytes), leg.in.bytes)) return;
    link.upload = transfer(Queue::upload, link.in, std::exchange(leg.uploaded, end), end);
  };
  const std::shared_ptr<void>& out = link.out[0].host;
  messages.push_back({peer, true, out.get(), leg.out.bytes, out, await_downloads});
  messages.push_back({peer, false, link.in.host.get(), leg.in.bytes, link.in.host, upload});
}

void Links::Round::list_messages(std::vector<Message>& messages) {
  pack();
  if (is_void_) return;
  bool is_awaited = false;
  for (auto& [peer, leg] : legs_) {
    const Route route = links_.links_[peer].route;
    if (route == Route::host) {
      list_host_messages(peer, leg, messages);
    } else if (route == Route::ipc) {
      messages.push_back({peer, true, leg.posted.get(), sizeof(Post), leg.posted});
      messages.push_back({peer, false, &leg.heard, sizeof(Post)});
    } else {
      // MPI knows nothing of the queue, where the last unpacking is too.
      if (!std::exchange(is_awaited, true)) links_.finish();
      for (const Load* load : {&leg.out, &leg.in}) {
        if (load->bytes == 0) continue;
        messages.push_back({peer, load == &leg.out, links_.memory_->pointer_to(*load->box),
                            load->bytes, load->box, nullptr, true});
      }
    }
  }
}

BufferRef Links::Round::box_of_peer(int peer, const Leg& leg) {
  if (peer == ranks_.rank) return leg.out.box;
  BufferRef& box = links_.links_[peer].opened[leg.heard.box];
  if (!box) box = links_.memory_->open(leg.heard.box, leg.heard.bytes);
  if (!box) fail("the halos of rank {} cannot be opened: set HEDDLE_HALOS=host", peer);
  return box;
}

void Links::Round::unpack() {
  if (is_void_) internal_error("an exchange has followed one that was broken off");
  for (auto& [peer, leg] : legs_) {
    Link& link = links_.links_[peer];
    if (link.route != Route::ipc) continue;
    if (leg.in.bytes > 0) leg.in.box = box_of_peer(peer, leg);
    links_.memory_->await(*links_.counters_, peer, leg.heard.count);
    link.broken_in.reset();
  }
  copy(false);
}

bool carry(Ranks& ranks, std::span<const Parcel> parcels, Purpose purpose) {
  Links::Round round(*ranks.links, parcels);
  std::vector<Message> messages;
  round.list_messages(messages);
  if (!ranks.pass(messages, purpose)) return false;
  round.unpack();
  return true;
}

}  // namespace heddle::detail
