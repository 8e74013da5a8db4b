#include "runtime/memory/host_block.hpp"

#include <algorithm>
#include <cstring>

#include "elements/addressing.hpp"
#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "elements/strided_copy.hpp"
#include "runtime/device/exit.hpp"

namespace heddle::detail {

std::vector<MarkerRef> HostBlock::predecessors(bool writes) {
  const std::scoped_lock lock(mutex_);
  if (writer_ && writer_->is_reached()) writer_ = nullptr;
  std::erase_if(readers_, [](const MarkerRef& reader) { return reader->is_reached(); });
  std::vector<MarkerRef> markers = writes ? readers_ : std::vector<MarkerRef>{};
  if (writer_) markers.push_back(writer_);
  return markers;
}

void HostBlock::record(MarkerRef end, bool writes) {
  const std::scoped_lock lock(mutex_);
  if (!writes) return readers_.push_back(std::move(end));
  writer_ = std::move(end);
  readers_.clear();
}

std::shared_ptr<void> host_memory(DeviceState& device, Callback<std::shared_ptr<void>()> allocate,
                                  Where where) {
  const auto guard = device.lock();
  try {
    return allocate();
  } catch (const Error& error) {
    fail(where, "{}", error.what());
  }
}

void refuse_host_bytes(std::int64_t bytes, Where where) {
  fail(where, "the host is out of memory: it cannot allocate {} bytes. Copy one view at a time",
       bytes);
}

HostBlock& live_block(const HostRef& block) {
  if (!block) fail("this HostArray or Pending has been moved from");
  return *block;
}

HostRef make_host_block(const Device& device, std::int64_t count, std::int64_t cell_bytes,
                        Where where) {
  if (count < 0 || count > max_field_bytes / cell_bytes) {
    fail(where, "a HostArray cannot have {} cells", count);
  }
  DeviceState& state = state_of(device);
  std::shared_ptr<void> memory = host_memory(
      state, [&] { return state.backend().allocate_host(count * cell_bytes); }, where);
  std::memset(memory.get(), 0, count * cell_bytes);
  return std::make_shared<HostBlock>(Inside::handle(device), std::move(memory), count, cell_bytes);
}

std::int64_t host_count(const HostRef& block) { return live_block(block).count; }

void* host_access(const HostRef& block, bool writes) {
  for (const MarkerRef& marker : live_block(block).predecessors(writes)) marker->wait();
  block->device->check_results().throw_failure();
  return block->memory.get();
}

bool is_ready(const HostRef& block) { return live_block(block).predecessors(false).empty(); }

void assemble_cells(std::span<const StagedPart> parts, void* cells, std::int64_t cell_bytes) {
  for (const auto& [block, offset] : parts) {
    const auto* from = static_cast<const std::byte*>(host_access(block, false));
    if (block->count == 0) continue;
    if (block->cell_bytes == cell_bytes) {
      std::memcpy(cells, from, block->count * cell_bytes);
    } else {
      const auto size = static_cast<int>(block->cell_bytes);
      copy_strided(integer_type(size, false), static_cast<std::byte*>(cells) + offset, cell_bytes,
                   from, size, block->count);
    }
  }
}

void submit_host_task(std::vector<HostUse> uses, std::function<void(std::span<void* const>)> work) {
  require_not_recording("on_host()", {});
  std::vector<MarkerRef> after;
  std::vector<HeldMemory> held;
  std::vector<void*> starts;
  for (const auto& [block, writes] : uses) {
    std::ranges::copy(live_block(block).predecessors(writes), std::back_inserter(after));
    starts.push_back(block->memory.get());
    held.push_back({block->memory, block->count * block->cell_bytes, block});
  }
  const std::shared_ptr<DeviceState>& device = uses.front().block->device;
  finish_when_thread_ends(device);
  const MarkerRef end = device->host_tasks().add([work = std::move(work), starts] { work(starts); },
                                                 std::move(after), std::move(held));
  for (const auto& [block, writes] : uses) block->record(end, writes);
  if (device->is_synchronous()) end->wait();
}

}  // namespace heddle::detail
