#include "generator/lower/tiles/tile_tail.hpp"

#include <fmt/format.h>

namespace heddle::detail {

void run_tail(Builder& b, KernelOperands& operands, TileTerms& terms, const Cascade& cascade,
              const Values& totals) {
  const Value zero = b.index(0);
  terms.move_to(zero, zero, zero);
  terms.evaluate(cascade.tail.terms, [&](TermId read) {
    return b.convert(cascade.formula[read].type, totals[cascade.total_of(read)]);
  });
  terms.check_and_emit(cascade.tail, [&] { return terms.first_lane(); });
  for (const Cascade::Result& result : cascade.results) {
    if (result.value < 0)
      b.store(operands.memory(result.target, true, "_next"), zero, terms[result.bits]);
  }
}

Kernel lower_tile_tail(const Cascade& cascade, const TileBuffers& buffers, const Context& context) {
  Builder b;
  KernelOperands operands(b, context, buffers.slots);
  TileTerms terms(b, operands, cascade, 1, false, context);
  const Target& target = context.target;
  const std::int64_t groups = buffers.partials.front().grid->shape[0];
  const std::int64_t size =
      target.architecture != Architecture::gpu
          ? 1
          : power_of_two_at_most(std::min({groups, target.max_chosen_group(), std::int64_t{128}}));
  const Value item = b.named(b.id(Code::local_id, 0, size), "item");
  std::vector<Accumulator> accumulators;
  for (const Cascade::Total& total : cascade.totals) {
    accumulators.emplace_back(b, total.kind, cascade.formula[total.value].type, 1,
                              ceil_div(groups, size), Architecture::gpu);
  }
  b.loop(item, b.index(groups), b.index(size), "group", [&](Value group) {
    for (std::size_t k = 0; k < accumulators.size(); ++k) {
      const Access& partial = buffers.partials[k];
      accumulators[k].add(b.decode(b.load(operands.memory(partial), group), partial.placement.type),
                          b.boolean(true));
    }
  });
  Values totals;
  for (Accumulator& accumulator : accumulators) totals.push_back(accumulator.total());
  Accumulator::combine_group(b, accumulators, totals, item, size);
  b.branch(b.apply(Op::equal, item, b.index(0)),
           [&] { run_tail(b, operands, terms, cascade, totals); });
  b.kernel().geometry[0] = {size, 1};
  b.kernel().work = {.cells = groups};
  b.kernel().summary = fmt::format("Combines the partial results of {} tiles.", groups);
  return std::move(b.kernel());
}

}  // namespace heddle::detail
