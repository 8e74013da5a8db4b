#include "runtime/cache/build_turn.hpp"

#include <map>

#include "runtime/cache/disk_cache.hpp"

namespace heddle::detail {

std::shared_ptr<BuildTurn> BuildTurn::of(const std::string& key) {
  struct Registry {
    std::mutex mutex;
    std::map<std::string, std::weak_ptr<BuildTurn>> turns;
  };
  static auto* const registry = new Registry;  // never destroyed: a thread may outlive main
  const std::string name = digest(key);
  const std::scoped_lock lock(registry->mutex);
  std::erase_if(registry->turns, [](const auto& entry) { return entry.second.expired(); });
  std::weak_ptr<BuildTurn>& known = registry->turns[name];
  auto turn = known.lock();
  if (!turn) known = turn = std::make_shared<BuildTurn>();
  return turn;
}

}  // namespace heddle::detail
