#include "generator/schedule/cascade_traits.hpp"

#include <algorithm>

#include "generator/graph/costs.hpp"
#include "generator/schedule/tile_rates.hpp"

namespace heddle::detail {
namespace {

double words_of(Type type) { return static_cast<double>(ceil_div(size_of(type), 4)); }

/// For each term, a bit for each axis whose coordinate it depends on.
std::vector<unsigned> axes_of_terms(const Formula& formula) {
  std::vector<unsigned> axes(formula.size());
  for (TermId id = 0; id < formula.size(); ++id) {
    if (formula[id].op == Op::coordinate) axes[id] = 1U << formula[id].bits;
    for (const TermId operand : formula[id].operands) axes[id] |= axes[operand];
  }
  return axes;
}

void count_terms(const Cascade& cascade, std::span<const TermId> terms,
                 std::span<const unsigned> axes, const Target& target, CascadeTraits& traits) {
  const Formula& formula = cascade.formula;
  const std::vector<TermId> data = formula.with_data(terms);
  traits.cost += formula.effort(terms).cost;
  traits.live_words = std::max<double>(traits.live_words, most_live_words(formula, terms));
  for (const TermId id : data) {
    const Term& term = formula[id];
    if (term.op == Op::read && formula.access(id).grid != nullptr) ++traits.direct_reads;
    if (has_branch(term.op)) {
      ++(target.has_estimates() && has_estimate(term.op, term.type) ? traits.estimates
                                                                    : traits.branching_operations);
    }
    if (term.op != Op::select || std::ranges::binary_search(data, term.operands[0])) continue;
    const unsigned along = axes[term.operands[0]];
    const bool is_one_edge = std::has_single_bit(along);
    ++(is_one_edge ? traits.choices[along >> cascade.stream_axis() != 0 ? 2 : along >> 1]
                   : traits.choices_in_every_lane);
  }
}

int widest_bytes(const Cascade& cascade) {
  int bytes = 1;
  for (const Cascade::Level& level : cascade.levels) {
    for (const int value : level.values) bytes = std::max(bytes, size_of(cascade.type_of(value)));
    for (const Cascade::Part& part : level.parts) {
      for (const TermId id : part.terms) {
        const Term& term = cascade.formula[id];
        if (term.op == Op::read && cascade.formula.access(id).moves_along(0))
          bytes = std::max(bytes, size_of(term.type));
      }
    }
  }
  return bytes;
}

}  // namespace

CascadeTraits::CascadeTraits(const Cascade& cascade, const Target& target)
    : work(cascade.work()),
      rank(cascade.domain.rank),
      totals(static_cast<double>(cascade.totals.size())) {
  natural_width = target.architecture == Architecture::gpu
                      ? std::min(gpu::vector_bytes / widest_bytes(cascade), 4)
                      : std::min(cpu::vector_bytes / widest_bytes(cascade), 16);
  for (const Cascade::Result& result : cascade.results) {
    if (result.value < 0) continue;
    written_bytes += size_of(result.target.placement.type) *
                     static_cast<double>(cells_in(result.box)) / static_cast<double>(work.cells);
    results += cascade.is_sparse(result.box) ? 0 : 1;
  }
  const std::vector<unsigned> axes = axes_of_terms(cascade.formula);
  for (const Cascade::Level& level : cascade.levels) {
    value_accesses += static_cast<double>(level.reads.size() + level.values.size());
    if (level.is_load) {
      loaded_words += words_of(cascade.type_of(level.values.front()));
      continue;
    }
    ++levels;
    double words = 0;
    for (const Cascade::Part& part : level.parts) {
      count_terms(cascade, part.terms, axes, target, *this);
      guarded_terms += static_cast<double>(part.guarded_terms.size());
      if (part.guard) {
        ++(cascade.is_rare(part) ? rare_guards : guards);
        if (!cascade.is_rare(part)) {
          often_guarded_terms += static_cast<double>(part.guarded_terms.size()) *
                                 (part.guard->listed ? cascade.share_of(part) : 1);
        }
        continue;
      }
      emissions += static_cast<double>(part.emissions.size());
      for (const int value : part.values) words += words_of(cascade.type_of(value));
    }
    widest_level = std::max(widest_level, words);
  }
}

}  // namespace heddle::detail
