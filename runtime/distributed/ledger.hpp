// What a rank's calls have been passed since the ranks last met. Only its digest travels, with
// messages that go anyway. The rest is for finding the line when digests differ.
#pragma once

#include <heddle/elements/operand.hpp>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

namespace heddle::detail {

// These are the same for equal figures or bytes in every process.
std::uint64_t fingerprint(std::span<const std::int64_t> figures, std::uint64_t seed = 0);
std::uint64_t fingerprint_of_bytes(std::string_view bytes, std::uint64_t seed = 0);

class Ledger {
 public:
  struct Topic {
    const char* what = "";  // in the plural, as in "different numbers"
    Where where;
  };

  void note(Topic topic, std::uint64_t digest);
  std::uint64_t digest() const { return digest_; }

  /// For another rank's `first_difference`.
  std::string packed() const;
  /// Unless the ranks are in step, one may have got further or made other calls, and neither of
  /// those counts.
  std::optional<Topic> first_difference(std::string_view packed, bool are_in_step) const;

 private:
  /// One for each topic, however long a loop runs.
  struct Sums {
    std::uint64_t what = 0, line = 0;
    std::uint64_t count = 0, first = 0, all = 0;
  };

  std::uint64_t digest_ = 0;
  std::vector<Topic> topics_;
  std::vector<Sums> sums_;
  std::unordered_map<std::uint64_t, std::size_t> places_;  // by line
};

}  // namespace heddle::detail
