#include "generator/transform/cascade.hpp"

#include <algorithm>
#include <map>
#include <ranges>

#include "generator/graph/term_walk.hpp"

namespace heddle::detail {
namespace {

void number_levels(Cascade& cascade) {
  for (int level = 0; level < std::ssize(cascade.levels); ++level) {
    for (const Cascade::Part& part : cascade.levels[level].parts) {
      for (const int value : part.values) cascade.values[value].level = level;
    }
  }
}

void widen_halo(Cascade::Level& source, const Cascade::Level& reader, const Coordinates& offsets) {
  for (int axis = 0; axis < max_rank; ++axis) {
    std::int64_t &before = source.halo_before[axis], &after = source.halo_after[axis];
    before = std::max(before, reader.halo_before[axis] - offsets[axis]);
    after = std::max(after, reader.halo_after[axis] + offsets[axis]);
  }
}

/// Gives each part the terms that it needs and that no part before it leaves for all cells.
class PartTerms {
 public:
  explicit PartTerms(const Cascade& cascade) : cascade_(cascade) {}

  void find(Cascade::Level& level) {
    known_.restart();
    for (Cascade::Part& part : level.parts) {
      const std::vector<TermId> roots = cascade_.roots_of(part);
      if (!part.guard) {
        part.terms = known_.new_terms(cascade_.formula, roots);
        continue;
      }
      part.terms = known_.new_terms(cascade_.formula, needed_outside(part, unknown(roots)));
      part.guarded_terms = unknown(roots);
      for (const int value : part.values)
        known_.mark(cascade_.formula, cascade_.values[value].bits);
    }
  }

 private:
  std::vector<TermId> unknown(std::span<const TermId> roots) {
    return known_.terms_left(cascade_.formula, roots);
  }

  /// What the other cells take, and what items pass to each other, which all must do.
  std::vector<TermId> needed_outside(const Cascade::Part& part, std::vector<TermId> terms) const {
    std::erase_if(terms, [&](TermId term) {
      const auto read = cascade_.read_of(term);
      return !read || !cascade_.is_sideways(*read);
    });
    const auto is_own = [&](TermId term) {
      return std::ranges::any_of(part.values,
                                 [&](int value) { return cascade_.values[value].bits == term; });
    };
    for (const int value : part.values) {
      const TermId otherwise = cascade_.formula[cascade_.values[value].bits].operands[2];
      if (!is_own(otherwise)) terms.push_back(otherwise);
    }
    return terms;
  }

  const Cascade& cascade_;
  TermWalk known_;
};

}  // namespace

TermId Cascade::read(int value, const Coordinates& offsets) {
  Access access{nullptr, value, {.axes = {}, .type = type_of(value)}, {}};
  for (int axis = 0; axis < max_rank; ++axis) access.placement.axes[axis].origin = offsets[axis];
  return formula.read(access);
}

TermId Cascade::read_total(int total) {
  const Type type = formula[totals[total].value].type;
  return formula.read({nullptr, no_version - 1 - total, {.axes = {}, .type = type}, {}});
}

std::optional<Cascade::Read> Cascade::read_of(TermId term) const {
  if (formula[term].op != Op::read) return std::nullopt;
  const Access& access = formula.access(term);
  if (access.grid != nullptr || access.version < 0) return std::nullopt;
  return Read{access.version, access.origins()};
}

double Cascade::share_of(const Part& part) const {
  if (!part.guard) return 1;
  std::int64_t cells = cells_in(part.guard->box);
  if (const auto& listed = part.guard->listed)
    cells = std::min(cells, listed->lookup.cells * CellLookup::mark_width * CellLookup::mark_rows);
  return static_cast<double>(cells) / static_cast<double>(domain.cells());
}

KernelWork Cascade::work() const {
  KernelWork work{domain.cells(), steps};
  const auto bytes_of = [&](const Access& access, double share) {
    const auto cells = static_cast<double>(access.grid->shape.cells());
    return size_of(access.placement.type) *
           std::min(cells / static_cast<double>(work.cells), share);
  };
  std::map<Version, double> inputs;
  const auto add = [&](std::span<const TermId> terms, double share) {
    const auto [operations, cost] = formula.effort(terms);
    work.operations_per_cell += share * operations;
    work.cost_per_cell += share * cost;
    for (const TermId term : terms) {
      if (formula[term].op != Op::read || read_of(term)) continue;
      const Access& input = formula.access(term);
      const bool moves = input.moves_along(0) || input.moves_along(1) || input.moves_along(2);
      if (moves) inputs[input.version] = std::max(inputs[input.version], bytes_of(input, share));
    }
  };
  for (const Level& level : levels) {
    for (const Part& part : level.parts) {
      add(part.terms, 1);
      add(part.guarded_terms, share_of(part));
      work.operations_per_cell += share_of(part) * static_cast<double>(part.totals.size());
      work.cost_per_cell +=
          share_of(part) * 2 * static_cast<double>(part.totals.size() + part.emissions.size());
    }
  }
  for (const auto& [version, bytes] : inputs) work.bytes_per_cell += bytes;
  for (const Result& result : results) {
    if (result.value >= 0) work.bytes_per_cell += bytes_of(result.target, 1);
  }
  return work;
}

std::vector<TermId> Cascade::roots_of(const Part& part) const {
  std::vector<TermId> roots;
  for (const int value : part.values) roots.push_back(values[value].bits);
  for (const StepCheck& check : part.checks) {
    check.add_roots_to(roots);
    roots.push_back(check.counts);
  }
  for (const Emission& each : part.emissions)
    roots.insert(roots.end(), {each.elements, each.bits, each.counts});
  for (const int total : part.totals)
    roots.insert(roots.end(), {totals[total].value, totals[total].counts});
  return roots;
}

void Cascade::keep_what_is_needed() {
  std::ranges::stable_partition(levels, &Level::is_load);
  number_levels(*this);
  std::vector<bool> is_needed(values.size());
  for (const Result& result : results) {
    if (result.value >= 0) is_needed[result.value] = true;
  }
  TermWalk walk;
  PartTerms part_terms(*this);
  for (Level& level : std::views::reverse(levels)) {
    walk.restart();
    const auto need = [&](std::span<const TermId> roots) {
      for (const TermId term : walk.new_terms(formula, roots)) {
        const auto read = read_of(term);
        if (!read) continue;
        level.reads.push_back(*read);
        is_needed[read->value] = true;
        widen_halo(levels[values[read->value].level], level, read->offsets);
      }
    };
    for (Part& part : std::views::reverse(level.parts)) {
      for (const int value : std::views::reverse(part.values)) {
        // Within its level, a value is taken as a term.
        const TermId bits = values[value].bits;
        if (part.guard && walk.has_seen(bits)) is_needed[value] = true;
        if (part.guard && is_needed[value]) need({&bits, 1});
      }
      std::erase_if(part.values, [&](int value) { return !is_needed[value]; });
      need(roots_of(part));
    }
    std::erase_if(level.parts, [&](const Part& part) { return roots_of(part).empty(); });
    if (!level.parts.empty() && level.parts.back().guard) level.parts.emplace_back();
    for (const Part& part : level.parts)
      level.values.insert(level.values.end(), part.values.begin(), part.values.end());
    part_terms.find(level);
    for (int axis = 0; axis < max_rank; ++axis) {
      halo_before[axis] = std::max(halo_before[axis], level.halo_before[axis]);
      halo_after[axis] = std::max(halo_after[axis], level.halo_after[axis]);
    }
  }
  std::erase_if(levels, [](const Level& level) { return level.parts.empty(); });
  number_levels(*this);
  std::vector<TermId> roots = roots_of(tail);
  for (const Result& result : results) {
    if (result.value < 0) roots.push_back(result.bits);
  }
  tail.terms = formula.needed_by(roots);
}

}  // namespace heddle::detail
