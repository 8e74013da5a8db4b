#include "runtime/device/device_state.hpp"

#include <algorithm>
#include <array>
#include <exception>
#include <utility>

#include "elements/fail.hpp"
#include "runtime/cache/build_turn.hpp"
#include "runtime/device/environment.hpp"
#include "runtime/device/exit.hpp"

namespace heddle::detail {
namespace {

constexpr std::size_t cached_modules = 512, cached_plans = 1024;
constexpr std::size_t max_spares = 1024;
constexpr std::int64_t free_spare_bytes = std::int64_t{16} << 20;
constexpr std::size_t max_staging_blocks = 8;

/// A misspelt word must not pass for a run without NaN.
bool asks_for_nan_checks() {
  const std::string word = environment_word("HEDDLE_CHECK");
  constexpr std::array known{"1", "on", "yes", "true", "nan"};
  if (is_switched_on("HEDDLE_CHECK") && std::ranges::count(known, word) == 0)
    fail("HEDDLE_CHECK is \"{}\", but must be 0, 1 or nan", environment("HEDDLE_CHECK"));
  return word == "nan";
}

}  // namespace

DeviceState::DeviceState(std::unique_ptr<Backend> backend, const Target& target)
    : backend_(std::move(backend)),
      info_(backend_->info()),
      target_(target),
      modules_(cached_modules),
      plans_(cached_plans),
      queues_(*backend_),
      is_synchronous_(is_switched_on("HEDDLE_SYNC")),
      checks_all_(is_switched_on("HEDDLE_CHECK")),
      checks_nan_(asks_for_nan_checks()) {
  info_.has_double = target.has_double;
  info_.local_memory_bytes = target.local_memory_bytes;
  info_.max_group_size = target.max_group_size;
}

DeviceState::~DeviceState() {
  if (!is_exiting() && first_thread_ != std::thread::id()) finish();
}

void DeviceState::wait() {
  wait_for_queues();
  check_results_.throw_failure();
  host_tasks_->wait();
}

void DeviceState::finish() noexcept {
  try {
    wait_for_queues();
    check_results_.warn_of_failure();
  } catch (const Error&) {
    // The device fails again for whoever uses it next.
  }
  host_tasks_->finish();
}

void DeviceState::wait_for_queues() {
  // A failure is thrown last: until the other queues have ended, they may use the host's memory.
  std::exception_ptr failure;
  const auto attempt = [&](const auto& call) {
    try {
      call();
    } catch (const Error&) {
      if (!failure) failure = std::current_exception();
    }
  };
  auto guard = lock();
  std::vector<MarkerRef> ends = queues_.transfers();
  // A driver may finish only when its queue is empty, which another thread can put off for ever.
  const bool needs_marker = has_several_threads_;
  if (needs_marker) attempt([&] { ends.push_back(queues_.mark_compute()); });
  guard.unlock();
  if (!needs_marker || failure) attempt([&] { backend_->finish(); });
  for (const MarkerRef& end : ends) attempt([&] { end->wait(); });
  if (failure) std::rethrow_exception(failure);
  if (!ends.empty() || is_profiling()) {
    guard.lock();
    queues_.transfers();  // lets go of the host memory of those that have ended
    stopwatch_.collect();
  }
}

void DeviceState::set_synchronous(bool on) {
  is_synchronous_ = on;
  if (on) wait();
}

Statistics DeviceState::statistics() {
  const auto guard = lock();
  return statistics_;
}

void DeviceState::count_queued() {
  if (thread_local std::uint64_t last_device = 0; last_device != serial_) {
    const auto thread = std::this_thread::get_id();
    if (first_thread_ == std::thread::id()) first_thread_ = thread;
    has_several_threads_ = has_several_threads_ || thread != first_thread_;
    finish_when_thread_ends(shared_from_this());
    last_device = serial_;
  }
  queues_.count_command();
  if (!is_synchronous_) return;
  backend_->finish();
  for (const MarkerRef& end : queues_.transfers()) end->wait();
}

void DeviceState::copy(Buffer& from, Buffer& to) {
  queues_.use(from, false);
  queues_.use(to, true);
  for (const Rows& rows : to.shared_cells.value_or(std::vector<Rows>{{0, from.bytes()}})) {
    backend_->copy(from, rows, to, rows.offset);
  }
  count_queued();
}

std::shared_ptr<void> DeviceState::staging(std::int64_t bytes) {
  queues_.transfers();
  for (const auto& [size, memory] : staging_) {
    if (size == bytes && memory.use_count() == 1) return memory;
  }
  if (staging_.size() == max_staging_blocks) staging_.pop_front();
  return staging_.emplace_back(bytes, backend_->allocate_host(bytes)).second;
}

std::shared_ptr<Module> DeviceState::module_for(const std::string& source,
                                                std::optional<Where> origin) {
  auto guard = lock();
  if (auto module = modules_.find(source)) return module;
  const std::string key = backend_->binary_identity() + source;
  const auto turn = BuildTurn::of(key);
  guard.unlock();

  std::unique_lock building(turn->mutex);
  std::shared_ptr<Module> module;
  bool was_on_disk = false;
  const auto load = [&] {
    const auto binary = disk_cache_.find(key);
    return binary ? backend_->load(*binary) : nullptr;
  };
  try {
    module = offline_flow_.module_for(source, *backend_);
    if (!module) module = load();
    // Other processes wait for this one's binary. PoCL crashes if they build while it gathers that.
    const std::optional<FileLock> builder = module ? std::nullopt : disk_cache_.lock(key);
    if (builder) module = load();
    was_on_disk = module != nullptr;
    if (!was_on_disk) module = backend_->build(source);
    if (!was_on_disk && builder && !std::exchange(turn->is_binary_taken, true))
      disk_cache_.insert(key, backend_->binary_of(*module));
  } catch (const Error& error) {
    fail(origin.value_or(Where()), "{}", error.what());
  }
  building.unlock();
  if (origin) build_counts_.add(*origin, source);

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
  backend_->submit();  // so that the retry cannot hide a failure of earlier work
  BufferRef buffer;
  for (bool may_retry = true; !buffer; may_retry = false) {
    try {
      buffer = backend_->allocate(bytes);
    } catch (const Error& error) {
      if (!may_retry) fail("{} needs {} bytes on {}: {}", what(), bytes, info_.name, error.what());
      // Queued work may be all that still holds released memory.
      drop_spares(0);
      backend_->finish();
    }
  }
  queues_.use(*buffer, true);
  count_queued();
  statistics_.allocated_bytes += bytes;
  return buffer;
}

bool DeviceState::has_room_for(std::int64_t bytes) {
  const auto guard = lock_behind_held_work();
  // The driver and other processes need some too.
  return statistics_.allocated_bytes - spare_bytes_ + bytes < info_.memory_bytes / 10 * 9;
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
  if (buffer->shared_cells) return;
  if (keep_as_spare) {
    spare_bytes_ += buffer->bytes();
    spares_.push_back(std::move(buffer));
  } else {
    statistics_.allocated_bytes -= buffer->bytes();
  }
  // Spares serve the fields in use, so they go when those do.
  drop_spares(free_spare_bytes + 2 * (statistics_.allocated_bytes - spare_bytes_));
}

void DeviceState::reclaim(const BufferRef& buffer) {
  if (std::erase(spares_, buffer) > 0) {
    spare_bytes_ -= buffer->bytes();
  } else {
    statistics_.allocated_bytes += buffer->bytes();
  }
}

const BufferRef& DeviceState::open_gate() {
  if (!open_gate_) {
    open_gate_ = allocate(sizeof(std::int32_t), [] { return std::string("a condition"); });
    disown(*open_gate_);
  }
  return open_gate_;
}

void DeviceState::disown(const Buffer& buffer) { statistics_.allocated_bytes -= buffer.bytes(); }

void DeviceState::drop_spares(std::int64_t bytes_to_keep) {
  while (spare_bytes_ > bytes_to_keep || spares_.size() > max_spares) {
    spare_bytes_ -= spares_.front()->bytes();
    statistics_.allocated_bytes -= spares_.front()->bytes();
    spares_.pop_front();
  }
}

}  // namespace heddle::detail
