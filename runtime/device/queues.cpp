#include "runtime/device/queues.hpp"

#include <algorithm>
#include <heddle/elements/error.hpp>
#include <utility>

namespace heddle::detail {
namespace {

/// The compute queue is full at `max_milestones` times `milestone_interval` commands.
constexpr int milestone_interval = 1024;
constexpr std::size_t max_milestones = 8;
constexpr std::size_t max_running_transfers = 64, remembered_epochs = 64;
/// A buffer that was copied is likely to be copied again soon. If not, markers only cost time.
constexpr int marked_runs = 8;

}  // namespace

void Queues::count_command() {
  if (++commands_since_milestone_ < milestone_interval) return;
  commands_since_milestone_ = 0;
  milestones_.push_back(mark_compute());
  if (milestones_.size() <= max_milestones) return;
  const MarkerRef oldest = std::move(milestones_.front());
  milestones_.pop_front();
  oldest->wait();
}

void Queues::await_transfers(Buffer::Usage& usage, bool writes) {
  if (usage.epochs_to_end > 0) {
    has_used_streamed_ = true;
    if (std::max(usage.read_in, usage.written_in) != epoch_ && !usage.upload) --usage.epochs_to_end;
  }
  if (usage.upload) {
    backend_.await(Queue::compute, *usage.upload);
    usage.upload = nullptr;
    usage.written_in = epoch_;  // a later download follows the upload by way of this epoch
  }
  if (writes && usage.download) {
    backend_.await(Queue::compute, *usage.download);
    usage.download = nullptr;
  }
}

MarkerRef Queues::mark_compute() {
  epoch_ends_.push_back(backend_.mark());
  if (epoch_ends_.size() > remembered_epochs) epoch_ends_.pop_front();
  ++epoch_;
  has_used_streamed_ = false;
  return epoch_ends_.back();
}

MarkerRef Queues::end_of_epoch(std::uint64_t epoch) {
  if (epoch == epoch_) return mark_compute();
  const std::uint64_t age = std::min<std::uint64_t>(epoch_ - epoch, epoch_ends_.size());
  return epoch_ends_[epoch_ends_.size() - age];
}

MarkerRef Queues::transfer(Buffer& buffer, const Transfer& transfer) {
  // The user's own commands on it are in the compute queue, unseen.
  if (buffer.shared_cells) return transfer_in_order(buffer, transfer);
  Buffer::Usage& usage = buffer.usage;
  const bool writes = transfer.direction == Queue::upload;
  if (const auto epoch = std::max(usage.written_in, writes ? usage.read_in : 0); epoch > 0) {
    backend_.await(transfer.direction, *end_of_epoch(epoch));
  }
  if (const MarkerRef& other = writes ? usage.download : usage.upload) {
    backend_.await(transfer.direction, *other);
  }
  usage.epochs_to_end = marked_runs;
  return (writes ? usage.upload : usage.download) =
             queue_pieces(transfer.direction, buffer, transfer);
}

MarkerRef Queues::transfer_in_order(Buffer& buffer, const Transfer& transfer) {
  use(buffer, transfer.direction == Queue::upload);
  return queue_pieces(Queue::compute, buffer, transfer);
}

MarkerRef Queues::queue_pieces(Queue queue, Buffer& buffer, const Transfer& transfer) {
  forget_finished();
  while (!has_room_for_transfer()) {
    const Running oldest = std::move(running_.front());
    running_.pop_front();
    oldest.end->wait();
  }
  for (const MarkerRef& marker : transfer.after) backend_.await(queue, *marker);
  auto* next = static_cast<std::byte*>(transfer.host);
  MarkerRef end;
  for (const Rows& rows : transfer.pieces) {
    try {
      end = transfer.direction == Queue::upload ? backend_.write(queue, buffer, rows, next)
                                                : backend_.read(queue, buffer, rows, next);
    } catch (const Error&) {
      // Earlier pieces still use the host's memory.
      if (end) end->wait();
      throw;
    }
    next += rows.length * rows.rows;
  }
  running_.push_back(
      {end, {transfer.owner, next - static_cast<std::byte*>(transfer.host), transfer.user}});
  return end;
}

bool Queues::has_room_for_transfer() const {
  AbandonedMemory abandoned;
  for (const Running& each : running_) abandoned.add(each.host);
  return running_.size() < max_running_transfers && !abandoned.is_too_much();
}

void Queues::forget_finished() {
  std::erase_if(running_, [](const Running& each) { return each.end->is_reached(); });
}

std::vector<MarkerRef> Queues::transfers() {
  forget_finished();
  std::vector<MarkerRef> ends;
  ends.reserve(running_.size());
  for (const Running& each : running_) ends.push_back(each.end);
  return ends;
}

}  // namespace heddle::detail
