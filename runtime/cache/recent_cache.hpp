#pragma once

#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>

namespace heddle::detail {

/// Keeps the values that were used most recently.
template <class Value>
class RecentCache {
 public:
  explicit RecentCache(std::size_t capacity) : capacity_(capacity) {}

  /// Null if it is not there.
  std::shared_ptr<Value> find(std::string_view key) {
    const auto found = index_.find(key);
    if (found == index_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->second;
  }

  void insert(const std::string& key, std::shared_ptr<Value> value) {
    if (index_.contains(key)) return;
    entries_.emplace_front(key, std::move(value));
    index_.emplace(entries_.front().first, entries_.begin());
    if (entries_.size() > capacity_) {
      index_.erase(entries_.back().first);
      entries_.pop_back();
    }
  }

 private:
  using Entries = std::list<std::pair<std::string, std::shared_ptr<Value>>>;

  std::size_t capacity_;
  Entries entries_;  // most recent first
  std::unordered_map<std::string_view, typename Entries::iterator> index_;
};

}  // namespace heddle::detail
