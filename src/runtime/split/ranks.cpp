#include "runtime/split/ranks.hpp"

#include <algorithm>

#include "elements/fail.hpp"

namespace heddle::detail {

void Ranks::together(const char* what, Callback<void()> work) {
  std::string message;
  bool has_failed = false;
  try {
    work();
  } catch (const std::exception& error) {
    message = error.what();
    has_failed = true;
  }
  const std::vector<Words> all = gather({has_failed}, {what, 0, message});
  const auto is_failure = [](const Words& words) { return words[0] != 0; };
  const auto first = static_cast<int>(std::ranges::find_if(all, is_failure) - all.begin());
  if (first == count) return;
  message = broadcast(std::move(message), first, what);
  if (std::ranges::all_of(all, is_failure)) throw Error(message);
  fail("on rank {}: {}", first, message);
}

void Ranks::or_abort(Callback<void()> work) {
  if (count == 1 || is_closed) return work();
  try {
    work();
  } catch (const std::exception& error) {
    abort(error.what());
  }
}

std::string Ranks::broadcast(std::string text, int from, const char* what) {
  text.resize(gather({text.size()}, {what})[from][0]);
  std::vector<Message> messages;
  for (int peer = 0; peer < count; ++peer) {
    if (peer != rank && (rank == from || peer == from)) {
      messages.push_back({peer, rank == from, text.data(), std::ssize(text)});
    }
  }
  pass(messages, {what});
  return text;
}

std::uint64_t fingerprint(std::span<const std::int64_t> figures, std::uint64_t seed) {
  for (const std::int64_t figure : figures) {
    seed = (seed + 0x9e3779b97f4a7c15 + static_cast<std::uint64_t>(figure)) * 0xbf58476d1ce4e5b9;
    seed ^= seed >> 31;
  }
  return seed;
}

}  // namespace heddle::detail
