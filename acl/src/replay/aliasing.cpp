#include "replay/aliasing.hpp"

#include <mutex>

#include "runtime/storage.hpp"

namespace acl::detail {

Accesses::Array& Accesses::entry(const Storage& storage) {
  const auto found = std::ranges::find(arrays_, &storage, &Array::storage);
  return found != arrays_.end() ? *found : arrays_.emplace_back(Array{&storage});
}

void Accesses::read(const Storage& storage, const std::optional<Affine>& subscript) {
  entry(storage).reads.push_back(subscript);
}

void Accesses::write(const Storage& storage, const std::optional<Affine>& subscript,
                     bool is_certain) {
  Array& array = entry(storage);
  array.writes.push_back(subscript);
  array.is_certainly_written = array.is_certainly_written || is_certain;
}

std::vector<Accesses::Hazard> Accesses::hazards(std::int64_t size) const {
  std::vector<Hazard> found;
  for (const Array& array : arrays_) {
    if (!array.is_certainly_written) continue;
    const std::optional<Affine>& written = array.writes.front();
    if (!written || written->items == 0 ||
        std::ranges::count(array.writes, written) != std::ssize(array.writes))
      continue;
    const auto may_meet_another = [&](const std::optional<Affine>& read) {
      if (!read || !read->differs_by_constant(*written)) return true;
      const std::int64_t distance = read->constant - written->constant;
      return distance != 0 && distance % written->items == 0 &&
             std::abs(distance / written->items) < size;
    };
    if (std::ranges::any_of(array.reads, may_meet_another))
      found.push_back({array.storage, *written});
  }
  return found;
}

core::ViewRef spare_like(const Storage& storage, int ordinal) {
  using Key = std::tuple<const heddle::DeviceInfo*, TypeID, std::int64_t, int>;
  static std::mutex mutex;
  static auto& spares = *new std::map<Key, std::weak_ptr<const core::View>>;
  const heddle::Device device = core::device_of(storage.view);
  const std::scoped_lock lock(mutex);
  std::erase_if(spares, [](const auto& entry) { return entry.second.expired(); });
  auto& shared = spares[{&device.info(), storage.type, storage.size, ordinal}];
  core::ViewRef spare = shared.lock();
  if (!spare)
    shared = spare = core::make_workspace(device, cell_of(storage.type), {&storage.size, 1});
  return spare;
}

}  // namespace acl::detail
