#include "runtime/distributed/checks.hpp"

#include <set>

#include "elements/fail.hpp"

namespace heddle::detail {
namespace {

/// As a check's message ends.
std::string place_of(const Statement& statement) {
  const auto& assignment = std::get<FieldAssignment>(statement.action);
  return assignment.reduction ? "a reduction over " + describe(*assignment.value->shaped)
                              : describe(*assignment.target);
}

struct ShareNames {
  std::string line, local, whole;
  Box part;
};

void restate(Check& check, Coordinates& cell, std::span<const ShareNames> all, int rank) {
  std::set<std::pair<std::string, Coordinates>> versions;
  for (const auto& [line, local, whole, part] : all) {
    const std::size_t start = check.what.find(local);
    const std::string before = check.what.substr(0, start);
    if (line != located("", check.where) || start == std::string::npos || before.ends_with(") of "))
      continue;
    Coordinates in_whole{};
    for (int axis = 0; axis < check.rank; ++axis) in_whole[axis] = cell[axis] + part[axis].begin;
    versions.emplace(before + whole + check.what.substr(start + local.size()), in_whole);
  }
  if (versions.size() == 1) std::tie(check.what, cell) = *versions.begin();
  // Statements of one line may look alike on a rank, and not in the whole.
  if (versions.size() > 1) check.what = fmt::format("in rank {}'s part, {}", rank, check.what);
}

}  // namespace

Restatement restatement_for(std::span<const Share> shares, int rank) {
  std::vector<ShareNames> all;
  for (const auto& [whole, local, part] : shares)
    all.push_back({located("", whole->where), place_of(local), place_of(*whole), part});
  return std::make_shared<Restatement::element_type>(
      [all = std::move(all), rank](Check& check, Coordinates& cell) {
        restate(check, cell, all, rank);
      });
}

}  // namespace heddle::detail
