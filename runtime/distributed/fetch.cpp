#include "runtime/distributed/fetch.hpp"

#include <map>

#include "runtime/memory/grid_use.hpp"
#include "runtime/memory/rows.hpp"
#include "runtime/memory/transfer.hpp"

namespace heddle::detail {
namespace {

/// Boxes by the owner's coordinates, each under how far the receiver's are from those.
using Images = std::map<Coordinates, Box>;

void add_images(const Box& need, const Box& owned, const Shape& shape, Images& images) {
  for (const Coordinates& turn : turns_into(need, owned, shape))
    images[turn] = hull(images[turn], overlap(moved(need, negated(turn)), owned));
}

/// What is larger and no halo is not worth a second copy on the device.
constexpr std::int64_t max_linked_bytes = std::int64_t{16} << 20;

std::optional<Rows> row_to_map(const View& cells) {
  if (storage_of(*cells.grid).device->info().kind != DeviceKind::cpu) return std::nullopt;
  const std::vector<Rows> rows = rows_to_transfer(cells);
  return rows.size() == 1 && rows[0].rows == 1 ? std::optional(rows[0]) : std::nullopt;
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
      const int peer = is_owned ? receiver : owner;
      const bool is_linked =
          ranks.links->reach(peer) && (is_of_halo() || bytes <= max_linked_bytes);
      const std::optional<Rows> row = row_to_map(*cells);
      pieces_.push_back({peer, is_owned, std::move(cells), is_linked, bytes_, bytes, row});
      if (!is_linked) bytes_ += round_up(bytes, buffer_alignment);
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
    if (piece.is_linked || is_mapped(piece) || leaves(piece) != (direction == Queue::download))
      continue;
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
  // What was being read for an upload is soon to be overwritten.
  if (backwards != backwards_) wait_for_copies();
  backwards_ = backwards;
}

void Fetch::send_off(std::vector<Parcel>& parcels, bool is_alone) {
  reserve();
  is_alone_ = is_alone;
  copy_pieces(Queue::download);
  for (const Piece& piece : pieces_) {
    if (piece.is_linked) parcels.push_back({piece.peer, leaves(piece), piece.cells});
  }
}

std::shared_ptr<void> Fetch::map(const Piece& piece) const {
  const GridStorage& storage = storage_of(*piece.cells->grid);
  const bool writes = !leaves(piece);
  std::shared_ptr<void> cells;
  use_view(*piece.cells, writes, [&] {
    storage.device->queues().use(*storage.buffer, writes);
    cells = storage.device->backend().map(*storage.buffer, piece.row.value_or(Rows{}), writes);
  });
  return cells;
}

void Fetch::list_messages(std::vector<Message>& messages) {
  wait_for_copies();
  for (const Piece& piece : pieces_) {
    if (piece.is_linked) continue;
    const std::shared_ptr<void> host =
        is_mapped(piece)
            ? map(piece)
            : std::shared_ptr<void>(memory_, static_cast<std::byte*>(memory_.get()) + piece.offset);
    messages.push_back({piece.peer, leaves(piece), host.get(), piece.bytes, host});
  }
}

void Fetch::finish() {
  copy_pieces(Queue::upload);
  if (backwards_) return;
  const std::uint64_t version = distribution_of(*source_).version;
  std::erase_if(target_->fetched, [&](const auto& mark) { return mark.second != version; });
  target_->fetched.emplace_back(mark(), version);
}

bool complete(std::span<Fetch* const> fetches, Ranks& ranks, const Interior& interior) {
  if (fetches.empty()) return true;
  Purpose purpose{"exchanging halos"};
  if (ranks.is_closed) return ranks.pass({}, purpose);
  std::vector<Parcel> parcels;
  for (Fetch* fetch : fetches) {
    fetch->send_off(parcels, !interior.launch);
    purpose.detail = 3 * purpose.detail + fetch->key();
    ranks.bytes_sent += fetch->bytes_sent();
  }
  ++ranks.exchanges;
  Links::Round round(*ranks.links, parcels);
  if (!interior.spares_sent_cells || !ranks.links->can_pack_late()) round.pack();
  if (interior.launch) interior.launch();
  std::vector<Message> messages;
  round.list_messages(messages);
  for (Fetch* fetch : fetches) fetch->list_messages(messages);
  if (!ranks.pass(messages, purpose)) return false;
  messages.clear();
  round.unpack();
  for (Fetch* fetch : fetches) fetch->finish();
  return true;
}

}  // namespace heddle::detail
