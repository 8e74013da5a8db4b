#include "runtime/distributed/fetch.hpp"

#include <map>

#include "runtime/memory/transfer.hpp"

namespace heddle::detail {
namespace {

/// Boxes by the owner's coordinates, each under how far the receiver's are from those.
using Images = std::map<Coordinates, Box>;

void add_images(const Box& need, const Box& owned, const Shape& shape, Images& images) {
  for (const Coordinates& turn : turns_into(need, owned, shape))
    images[turn] = hull(images[turn], overlap(moved(need, negated(turn)), owned));
}

}  // namespace

Fetch::Fetch(GridRef source, WindowRef target, const std::vector<Boxes>& needs)
    : source_(std::move(source)), target_(std::move(target)) {
  const Ranks& ranks = ranks_of(*source_);
  const Window& home = *window_of(*source_);
  const auto add_pieces = [&](int owner, int receiver, bool is_owned) {
    Images images;
    for (const Boxes& need : needs) {
      add_images(need[receiver], distribution_of(*source_).partition.boxes()[owner], source_->shape,
                 images);
    }
    if (owner == receiver && &home == target_.get()) images.erase(Coordinates{});
    for (const auto& [turn, box] : images) {
      ViewRef cells = is_owned ? home.view(box) : target_->view(moved(box, turn));
      const std::int64_t bytes = cells->shape.cells() * source_->cell_bytes;
      pieces_.push_back({is_owned ? receiver : owner, is_owned, std::move(cells), bytes_, bytes});
      bytes_ += round_up(bytes, buffer_alignment);
    }
  };
  for (int peer = 0; peer < ranks.count; ++peer) {
    add_pieces(ranks.rank, peer, true);
    add_pieces(peer, ranks.rank, false);
  }
  key_ = distribution_of(*source_).number;
  for (const Boxes& need : needs) {
    for (const Box& box : need) {
      for (const auto [begin, end] : box) key_ = fingerprint(std::array{begin, end}, key_);
    }
  }
}

std::int64_t Fetch::bytes_sent() const {
  std::int64_t bytes = 0;
  for (const Piece& piece : pieces_) {
    if (leaves(piece) && piece.peer != ranks_of(*source_).rank) bytes += piece.bytes;
  }
  return bytes;
}

bool Fetch::is_fresh() const {
  return std::ranges::count(target_->fetched,
                            std::pair(mark(), distribution_of(*source_).version)) > 0;
}

void Fetch::copy_pieces(Queue direction) {
  const Nameless source(*distribution_of(*source_).window), target(*target_);
  for (const Piece& piece : pieces_) {
    if (leaves(piece) != (direction == Queue::download)) continue;
    void* const host = static_cast<std::byte*>(memory_.get()) + piece.offset;
    copies_.push_back(queue_transfer(piece.cells, {direction, {}, host, memory_}, {}));
  }
}

void Fetch::wait_for_copies() {
  for (const MarkerRef& copy : std::exchange(copies_, {})) copy->wait();
}

void Fetch::reserve() {
  if (!memory_ && bytes_ > 0) memory_ = storage_of(*source_).device->staging(bytes_);
}

void Fetch::start(bool backwards) {
  reserve();
  // What was being read for an upload is now to be overwritten.
  if (backwards != backwards_) wait_for_copies();
  backwards_ = backwards;
  copy_pieces(Queue::download);
}

void Fetch::list_messages(std::vector<Message>& messages) {
  wait_for_copies();
  for (const Piece& piece : pieces_) {
    void* const host = static_cast<std::byte*>(memory_.get()) + piece.offset;
    messages.push_back({piece.peer, leaves(piece), host, piece.bytes, memory_});
  }
}

void Fetch::finish() {
  copy_pieces(Queue::upload);
  if (backwards_) return;
  const std::uint64_t version = distribution_of(*source_).version;
  std::erase_if(target_->fetched, [&](const auto& mark) { return mark.second != version; });
  target_->fetched.emplace_back(mark(), version);
}

bool complete(std::span<Fetch* const> fetches, Ranks& ranks) {
  if (fetches.empty()) return true;
  std::vector<Message> messages;
  Purpose purpose{"exchanging halos"};
  for (Fetch* fetch : fetches) {
    fetch->list_messages(messages);
    purpose.detail = 3 * purpose.detail + fetch->key();
    ranks.bytes_sent += fetch->bytes_sent();
  }
  ++ranks.exchanges;
  if (!ranks.pass(messages, purpose)) return false;
  for (Fetch* fetch : fetches) fetch->finish();
  return true;
}

}  // namespace heddle::detail
