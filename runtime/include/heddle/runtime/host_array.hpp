// Host memory whose copies, and the host's own work on it, overlap the device's.
#pragma once

#include <functional>
#include <heddle/runtime/view_ref.hpp>
#include <new>
#include <vector>

namespace heddle {
namespace detail {

struct HostBlock;
using HostRef = std::shared_ptr<HostBlock>;

template <class Cells, class T>
concept HostRange = std::constructible_from<std::span<T>, std::remove_reference_t<Cells>&>;

/// A vector of bool has no memory to copy to.
template <class T>
using HostCell = std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>;

[[noreturn]] void refuse_host_bytes(std::int64_t bytes, Where where);

/// `std::vector<T>(arguments...)`, which has `count` cells, or an Error if the host has no room.
template <class T, class... Arguments>
std::vector<T> host_vector(std::int64_t count, Where where, const Arguments&... arguments) {
  try {
    return std::vector<T>(arguments...);
  } catch (const std::bad_alloc&) {
    refuse_host_bytes(count * std::int64_t{sizeof(T)}, where);
  }
}

/// A vector whose memory `fill` writes.
template <class T>
std::vector<T> filled_vector(std::int64_t count, Callback<void(void*)> fill, Where where) {
  auto cells = host_vector<HostCell<T>>(count, where, static_cast<std::size_t>(count));
  fill(cells.data());
  if constexpr (std::same_as<T, bool>) {
    return host_vector<bool>(count, where, cells.begin(), cells.end());
  } else {
    return cells;
  }
}

HostRef make_host_block(const Device& device, std::int64_t count, std::int64_t cell_bytes,
                        Where where);
std::int64_t host_count(const HostRef& block);
/// Waits for queued work that writes the block; or, with `writes`, that touches it.
void* host_access(const HostRef& block, bool writes);
bool is_ready(const HostRef& block);

void upload(const ViewRef& view, const HostRef& block, Where where);
void download(const ViewRef& view, const HostRef& block, Where where);
HostRef download_staged(const ViewRef& view, Where where);

/// The members of a cell that were downloaded one by one, and where each goes within it.
struct StagedPart {
  HostRef block;
  std::int64_t offset = 0;
};
void assemble_cells(std::span<const StagedPart> parts, void* cells, std::int64_t cell_bytes);

struct HostUse {
  HostRef block;
  bool writes = false;
};
/// `work` gets the start of each block.
void submit_host_task(std::vector<HostUse> uses, std::function<void(std::span<void* const>)> work);

}  // namespace detail

/// Zero-filled host memory that suits a device: pinned for a GPU, and otherwise whole pages.
/// Touching it waits for the copies and tasks that are queued on it, so take a span anew after
/// each.
template <class T>
class HostArray {
  static_assert(std::is_trivially_copyable_v<T>, "heddle: a HostArray holds a field's cells");

 public:
  using value_type = T;  // NOLINT(readability-identifier-naming)

  HostArray(const Device& device, std::int64_t size, detail::Where where = detail::Where::current())
      : handle_(detail::make_host_block(device, size, sizeof(T), where)) {}
  HostArray(HostArray&&) noexcept = default;
  HostArray& operator=(HostArray&&) noexcept = default;

  std::int64_t size() const { return detail::host_count(handle_); }
  T* data() { return static_cast<T*>(detail::host_access(handle_, true)); }
  const T* data() const { return static_cast<const T*>(detail::host_access(handle_, false)); }
  T* begin() { return data(); }
  T* end() { return data() + size(); }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size(); }
  T& operator[](std::int64_t i) { return data()[i]; }
  const T& operator[](std::int64_t i) const { return data()[i]; }

 private:
  friend detail::Inside;
  detail::HostRef handle_;
};

/// Cells on their way to the host. Any thread may ask for them.
template <class T>
class Pending {
 public:
  Pending(detail::Inside /*key*/, std::vector<detail::StagedPart> parts)
      : parts_(std::move(parts)) {}

  /// Whether `get` would return without waiting.
  bool is_ready() const {
    for (const auto& part : parts_) {
      if (!detail::is_ready(part.block)) return false;
    }
    return true;
  }

  std::vector<T> get(detail::Where where = detail::Where::current()) const {
    const std::int64_t count = detail::host_count(parts_.empty() ? nullptr : parts_.front().block);
    const auto fill = [&](void* cells) { detail::assemble_cells(parts_, cells, sizeof(T)); };
    return detail::filled_vector<T>(count, fill, where);
  }

 private:
  std::vector<detail::StagedPart> parts_;
};

/// Queues `task(spans...)` on another thread, after the work that is queued on these HostArrays.
/// It gets a span of each: one to read if the array is const, and otherwise one to write.
template <class Task, class... Array>
  requires(sizeof...(Array) > 0)
void on_host(Task task, Array&... arrays) {
  const auto call = [&]<std::size_t... K>(std::index_sequence<K...>) {
    return [task = std::move(task), sizes = std::array{static_cast<std::size_t>(arrays.size())...}](
               std::span<void* const> starts) mutable {
      task(std::span(static_cast<decltype(std::declval<Array&>().data())>(starts[K]), sizes[K])...);
    };
  };
  detail::submit_host_task({{detail::Inside::handle(arrays), !std::is_const_v<Array>}...},
                           call(std::index_sequence_for<Array...>{}));
}

}  // namespace heddle
