#include "runtime/distributed/ledger.hpp"

#include <cstring>

namespace heddle::detail {
namespace {

std::uint64_t mixed(std::uint64_t seed, std::uint64_t figure) {
  seed = (seed + 0x9e3779b97f4a7c15 + figure) * 0xbf58476d1ce4e5b9;
  return seed ^ (seed >> 31);
}

}  // namespace

std::uint64_t fingerprint(std::span<const std::int64_t> figures, std::uint64_t seed) {
  for (const std::int64_t figure : figures) seed = mixed(seed, static_cast<std::uint64_t>(figure));
  return seed;
}

std::uint64_t fingerprint_of_bytes(std::string_view bytes, std::uint64_t seed) {
  return mixed(seed, std::hash<std::string_view>{}(bytes));
}

void Ledger::note(Topic topic, std::uint64_t digest) {
  const std::uint64_t what = fingerprint_of_bytes(topic.what);
  const std::uint64_t line =
      fingerprint_of_bytes(topic.where.file_name(), mixed(what, topic.where.line()));
  const auto [place, is_new] = places_.try_emplace(line, sums_.size());
  if (is_new) {
    topics_.push_back(topic);
    sums_.push_back({.what = what, .line = line, .first = digest});
  }
  Sums& sums = sums_[place->second];
  ++sums.count;
  sums.all = mixed(sums.all, digest);
  // Ranks may make one call from different lines.
  digest_ = mixed(mixed(digest_, what), digest);
}

std::string Ledger::packed() const {
  return {reinterpret_cast<const char*>(sums_.data()), sums_.size() * sizeof(Sums)};
}

std::optional<Ledger::Topic> Ledger::first_difference(std::string_view packed,
                                                      bool are_in_step) const {
  for (std::size_t k = 0; k < std::min(sums_.size(), packed.size() / sizeof(Sums)); ++k) {
    const Sums& own = sums_[k];
    Sums other;
    std::memcpy(&other, &packed[k * sizeof other], sizeof other);
    if (own.what != other.what || (!are_in_step && own.line != other.line)) break;
    if (own.first != other.first || (own.count == other.count && own.all != other.all))
      return topics_[k];
  }
  return std::nullopt;
}

}  // namespace heddle::detail
