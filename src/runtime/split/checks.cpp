#include "runtime/split/checks.hpp"

#include <charconv>
#include <set>

#include "elements/fail.hpp"
#include "runtime/split/ranks.hpp"

namespace heddle::detail {
namespace {

constexpr std::string_view heading = "checked mode: ";

/// As a check names it.
std::string place_of(const Statement& statement) {
  const auto& assignment = std::get<FieldAssignment>(statement.action);
  return assignment.reduction ? "a reduction over " + describe(*assignment.value->shaped)
                              : describe(*assignment.target);
}

/// The message with the whole's shape and coordinates; empty if it is not about this share.
std::string in_whole(const std::string& message, const Share& share) {
  const std::string local = place_of(share.local) + ", at (";
  const std::size_t start = message.find(local);
  const std::string before = message.substr(0, start);
  if (start == std::string::npos || !(before.ends_with(" for ") || before.ends_with(" in ")))
    return {};
  std::vector<std::int64_t> cell(std::get<FieldAssignment>(share.local.action).shape().rank);
  const char *next = &message[start + local.size()], *const end = message.data() + message.size();
  for (std::size_t axis = 0; axis < cell.size(); ++axis) {
    next = std::from_chars(next + (axis > 0 ? 2 : 0), end, cell[axis]).ptr;
    cell[axis] += share.part[axis].begin;
  }
  return fmt::format("{}{}, at {}{}", before, place_of(*share.whole), describe(cell), next + 1);
}

/// Rewrites the message, and returns which of the shares has failed.
std::size_t trace(std::string& message, const std::vector<Share>& shares, int rank) {
  std::size_t first = shares.size();
  std::set<std::string> versions;
  for (std::size_t k = shares.size(); k-- > 0;) {
    if (!message.ends_with(located("", shares[k].whole->where))) continue;
    if (std::string whole = in_whole(message, shares[k]); !whole.empty()) {
      versions.insert(std::move(whole));
      first = k;
    }
  }
  if (versions.size() == 1) message = *versions.begin();
  // Statements of one line may look alike on a rank, and not in the whole.
  if (versions.size() > 1) message += fmt::format("; these figures are of rank {}'s part", rank);
  return first;
}

}  // namespace

HeldFailure::HeldFailure(DeviceState& device) : device_(device), message_(take()) {}

/// Reports it as a kernel would.
HeldFailure::~HeldFailure() {
  if (message_.empty()) return;
  try {
    CheckResults& results = device_.check_results();
    const auto checks = std::make_shared<KernelChecks>();
    checks->checks.push_back({message_, 0, {}});
    const std::array<std::uint32_t, 2> tag_and_check{results.tag_for(checks), 0};
    device_.backend().set(*results.record(), std::as_bytes(std::span(tag_and_check)));
  } catch (const std::exception& error) {
    device_.ranks->abort(fmt::format("{}{}; and then {}", heading, message_, error.what()));
  }
}

std::string HeldFailure::take() {
  std::string message;
  device_.ranks->or_abort([&] {
    try {
      device_.check_results().throw_failure();
    } catch (const Error& error) {
      if (!std::string_view(error.what()).starts_with(heading)) throw;
      message = error.what() + heading.size();
    }
  });
  return message;
}

void HeldFailure::agree(Callback<std::vector<Share>()> shares) {
  constexpr std::uint64_t none = -1;
  Ranks& ranks = *device_.ranks;
  std::string found = take();
  const std::uint64_t order = found.empty() ? none : trace(found, shares(), ranks.rank);
  const std::vector<Ranks::Words> all = ranks.gather({order}, {"a checked statement"});
  const auto first = std::ranges::min_element(all);
  if (first->front() == none) return;
  found =
      ranks.broadcast(std::move(found), static_cast<int>(first - all.begin()), "a failed check");
  if (message_.empty()) message_ = std::move(found);
}

}  // namespace heddle::detail
