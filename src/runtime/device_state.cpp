#include "runtime/device_state.hpp"

#include <algorithm>
#include <cstdlib>

#include "elements/fail.hpp"
#include "runtime/exit.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t cached_modules = 512, cached_plans = 1024;
constexpr std::size_t max_spares = 1024;
constexpr std::int64_t free_spare_bytes = std::int64_t{16} << 20;
/// The queue is full at `max_milestones` times `milestone_interval` commands.
constexpr int milestone_interval = 1024;
constexpr std::size_t max_milestones = 8;
/// Host memory of writes that are still queued counts as this many commands.
constexpr int weight_of_kept_memory = 256;

}  // namespace

DeviceState::DeviceState(std::unique_ptr<Backend> backend, const Target& target)
    : backend_(std::move(backend)),
      info_(backend_->info()),
      target_(target),
      modules_(cached_modules),
      plans_(cached_plans) {
  info_.has_double = target.has_double;
  info_.local_memory_bytes = target.local_memory_bytes;
  info_.max_group_size = target.max_group_size;
}

DeviceState::~DeviceState() {
  if (is_exiting() || statistics_.launches == 0) return;
  try {
    wait();
  } catch (const Error&) {
    // Nobody is left to read the result.
  }
}

void DeviceState::wait() {
  auto guard = lock();
  const auto marker = backend_->mark();
  const auto passed = std::exchange(milestones_, {});
  const auto kept = std::exchange(kept_, {});
  queued_since_milestone_ = 0;
  guard.unlock();
  marker->wait();
}

Statistics DeviceState::statistics() {
  const auto guard = lock();
  return statistics_;
}

void DeviceState::count_queued() {
  finish_when_thread_ends(shared_from_this());
  if (++queued_since_milestone_ < milestone_interval) return;
  queued_since_milestone_ = 0;
  milestones_.push_back({backend_->mark(), std::exchange(kept_, {})});
  if (milestones_.size() > max_milestones) {
    milestones_.front().marker->wait();
    milestones_.pop_front();
  }
}

void DeviceState::keep_while_queued(std::shared_ptr<const void> memory) {
  kept_.push_back(std::move(memory));
  queued_since_milestone_ += weight_of_kept_memory;
}

std::shared_ptr<Module> DeviceState::module_for(const std::string& source) {
  auto guard = lock();
  if (auto module = modules_.find(source)) return module;
  guard.unlock();

  const std::string key = backend_->binary_identity() + source;
  const auto binary = disk_cache_.find(key);
  auto module = binary ? backend_->load(*binary) : nullptr;
  const bool was_on_disk = module != nullptr;
  if (!was_on_disk) {
    module = backend_->build(source);
    if (disk_cache_.is_enabled()) disk_cache_.insert(key, backend_->binary_of(*module));
  }

  guard.lock();
  ++(was_on_disk ? statistics_.disk_hits : statistics_.builds);
  modules_.insert(source, module);
  return module;
}

BufferRef DeviceState::allocate(std::int64_t bytes, Callback<std::string()> what) {
  if (bytes > info_.max_allocation_bytes) {
    fail("{} needs {} bytes, and {} allows {} in one allocation", what(), bytes, info_.name,
         info_.max_allocation_bytes);
  }
  if (statistics_.allocated_bytes + bytes > info_.memory_bytes) drop_spares(0);
  if (statistics_.allocated_bytes + bytes > info_.memory_bytes) {
    fail("{} needs {} bytes, and {} has {}, of which {} are in use", what(), bytes, info_.name,
         info_.memory_bytes, statistics_.allocated_bytes);
  }
  BufferRef buffer;
  for (bool may_retry = true; !buffer; may_retry = false) {
    try {
      buffer = backend_->allocate(bytes);
    } catch (const Error& error) {
      if (!may_retry) fail("{} needs {} bytes on {}: {}", what(), bytes, info_.name, error.what());
      // Queued work may be all that still holds released memory.
      drop_spares(0);
      backend_->mark()->wait();
    }
  }
  statistics_.allocated_bytes += bytes;
  count_queued();
  return buffer;
}

BufferRef DeviceState::borrow(std::int64_t bytes) {
  const auto found = std::find_if(spares_.rbegin(), spares_.rend(),
                                  [&](const BufferRef& spare) { return spare->bytes() == bytes; });
  if (found == spares_.rend())
    return allocate(bytes, [] { return std::string("a second buffer"); });
  BufferRef buffer = std::move(*found);
  spares_.erase(std::next(found).base());
  spare_bytes_ -= bytes;
  return buffer;
}

void DeviceState::release(BufferRef buffer, bool keep_as_spare) {
  if (keep_as_spare) {
    spare_bytes_ += buffer->bytes();
    spares_.push_back(std::move(buffer));
  } else {
    statistics_.allocated_bytes -= buffer->bytes();
  }
  // Spares serve the fields in use, so they go when those do.
  drop_spares(free_spare_bytes + 2 * (statistics_.allocated_bytes - spare_bytes_));
}

void DeviceState::drop_spares(std::int64_t bytes_to_keep) {
  while (spare_bytes_ > bytes_to_keep || spares_.size() > max_spares) {
    spare_bytes_ -= spares_.front()->bytes();
    statistics_.allocated_bytes -= spares_.front()->bytes();
    spares_.pop_front();
  }
}

void dump_source(const std::string& source, std::string_view name) {
  const char* folder = std::getenv("HEDDLE_DUMP");
  if (folder == nullptr || *folder == '\0') return;
  const auto path = std::filesystem::path(folder) / fmt::format("{}-{}.cl", name, digest(source));
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (!error) error = replace_file(path, source);
  if (error) fail("HEDDLE_DUMP: cannot write {}: {}", path.string(), error.message());
  using std::filesystem::perms;
  std::filesystem::permissions(path, perms::group_read | perms::others_read,
                               std::filesystem::perm_options::add, error);
}

}  // namespace heddle::detail
