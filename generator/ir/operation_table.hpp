// Finds an equal operation among numbered ones, whose operands are earlier numbers.
//
// A hash table of millions misses the cache at each use. Most values have one user, which follows
// soon, so that one is kept beside the value, and only the rest are hashed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace heddle::detail {

class OperationTable {
 public:
  /// The entry whose number `is_equal` accepts; or a new one of -1, which the caller must set.
  template <class Operands, class IsEqual>
  int& entry(std::size_t full_hash, const Operands& operands, const IsEqual& is_equal) {
    const auto hash = static_cast<std::uint32_t>((full_hash * 0x9e3779b97f4a7c15) >> 32);
    const auto takes = [&](Slot& slot) {
      if (slot.number < 0) slot.hash = hash;
      return slot.number < 0 || (slot.hash == hash && is_equal(slot.number));
    };
    if (!operands.empty()) {
      const std::size_t newest = *std::max_element(operands.begin(), operands.end());
      if (newest >= first_users_.size()) first_users_.resize(2 * newest + 16);
      if (takes(first_users_[newest])) return first_users_[newest].number;
    }
    if (2 * hashed_ >= slots_.size()) grow();
    Slot& slot = probe(hash, takes);
    if (slot.number < 0) ++hashed_;
    return slot.number;
  }

 private:
  struct Slot {
    std::uint32_t hash = 0;
    int number = -1;
  };

  template <class Stops>
  Slot& probe(std::uint32_t hash, const Stops& stops) {
    const std::size_t mask = slots_.size() - 1;
    std::size_t place = hash & mask;
    while (!stops(slots_[place])) place = (place + 1) & mask;
    return slots_[place];
  }

  void grow() {
    const std::size_t size = std::max<std::size_t>(2 * slots_.size(), 64);
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(size))) {
      if (old.number >= 0) probe(old.hash, [](const Slot& slot) { return slot.number < 0; }) = old;
    }
  }

  std::vector<Slot> first_users_;  // by their newest operand
  std::vector<Slot> slots_;
  std::size_t hashed_ = 0;
};

}  // namespace heddle::detail
