#include "generator/transform/cascade.hpp"

#include <algorithm>
#include <ranges>
#include <set>

namespace heddle::detail {
namespace {

void number_levels(Cascade& cascade) {
  for (int level = 0; level < std::ssize(cascade.levels); ++level) {
    for (const int value : cascade.levels[level].values) cascade.values[value].level = level;
  }
}

void widen_halo(Cascade::Level& source, const Cascade::Level& reader, const Coordinates& offsets) {
  for (int axis = 0; axis < max_rank; ++axis) {
    std::int64_t &before = source.halo_before[axis], &after = source.halo_after[axis];
    before = std::max(before, reader.halo_before[axis] - offsets[axis]);
    after = std::max(after, reader.halo_after[axis] + offsets[axis]);
  }
}

}  // namespace

std::optional<Cascade::Read> Cascade::read_of(TermId read) const {
  const Access& access = formula.access(read);
  if (access.version < first_value_version) return std::nullopt;
  return Read{access.version - first_value_version, access.origins()};
}

KernelWork Cascade::work() const {
  KernelWork work{domain.cells(), steps};
  std::set<Version> inputs;
  for (const Level& level : levels) {
    work.operations_per_cell += formula.operations(level.terms);
    for (const TermId term : level.terms) {
      if (formula[term].op != Op::read || read_of(term)) continue;
      const Access& input = formula.access(term);
      if (input.grid->shape.rank > 0 && inputs.insert(input.version).second)
        work.bytes_per_cell += input.bytes_per_cell(domain);
    }
  }
  for (const Result& result : results) {
    if (result.value >= 0) work.bytes_per_cell += result.target.bytes_per_cell(domain);
  }
  return work;
}

std::vector<TermId> Cascade::roots_of(const Level& level) const {
  std::vector<TermId> roots;
  roots.reserve(level.values.size() + level.checks.size());
  for (const int value : level.values) roots.push_back(values[value].bits);
  for (const StepCheck& check : level.checks) roots.push_back(check.fails);
  return roots;
}

void Cascade::keep_what_is_needed() {
  std::ranges::stable_partition(levels, &Level::is_load);
  number_levels(*this);
  std::vector<bool> is_needed(values.size());
  for (const Result& result : results) {
    if (result.value >= 0) is_needed[result.value] = true;
  }
  for (Level& level : std::views::reverse(levels)) {
    std::erase_if(level.values, [&](int value) { return !is_needed[value]; });
    level.terms = formula.needed_by(roots_of(level));
    for (const TermId term : level.terms) {
      const auto read = formula[term].op == Op::read ? read_of(term) : std::nullopt;
      if (!read) continue;
      level.reads.push_back(*read);
      is_needed[read->value] = true;
      widen_halo(levels[values[read->value].level], level, read->offsets);
    }
  }
  std::erase_if(levels, [](const Level& level) { return level.terms.empty(); });
  number_levels(*this);
}

}  // namespace heddle::detail
