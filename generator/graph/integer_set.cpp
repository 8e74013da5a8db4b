#include "generator/graph/integer_set.hpp"

#include <algorithm>

namespace heddle::detail {
namespace {

/// Those from 0 to `period - 1`.
IntegerSet residues_of(const Facts& run, Wide period) {
  if (run.high - run.low >= period - 1) return IntegerSet({0, period - 1});
  const Wide low = (run.low % period + period) % period, high = low + run.high - run.low;
  IntegerSet residues({low, std::min(high, period - 1)});
  if (high >= period) residues.add({0, high - period});
  return residues;
}

/// A remainder has the sign of its dividend.
IntegerSet remainders_of(const Facts& run, Wide divisor) {
  IntegerSet all;
  if (run.high >= 0) all = residues_of({std::max<Wide>(run.low, 0), run.high}, divisor);
  if (run.low >= 0) return all;
  const IntegerSet sizes = residues_of({std::max<Wide>(-run.high, 1), -run.low}, divisor);
  for (const Facts& each : sizes.runs()) all.add({-each.high, -each.low});
  return all;
}

bool is_low_mask(const Facts& mask) {
  return mask.low == mask.high && mask.low >= 0 && (mask.low & (mask.low + 1)) == 0;
}

IntegerSet derive_from_runs(Op op, Type type, const Facts& a, const Facts& b) {
  if (op == Op::modulo && b.low == b.high && b.low > 0) return remainders_of(a, b.low);
  if (op == Op::bit_and && is_low_mask(b)) return residues_of(a, b.low + 1);
  if (op == Op::bit_and && is_low_mask(a)) return residues_of(b, a.low + 1);
  const Facts result = derive_facts(op, type, std::array{a, b}), any = facts_of_type(type);
  return IntegerSet(result.within(any) ? result : any);
}

}  // namespace

void IntegerSet::add(const Facts& run) {
  runs_.insert(std::ranges::upper_bound(runs_, run.low, {}, &Facts::low), {run.low, run.high});
  const auto gap_after = [](auto each) { return std::next(each)->low - each->high; };
  while (runs_.size() > 1) {
    auto closest = runs_.begin();
    for (auto each = closest; std::next(each) != runs_.end(); ++each) {
      if (gap_after(each) < gap_after(closest)) closest = each;
    }
    if (gap_after(closest) > 1 && runs_.size() <= max_runs) return;
    closest->high = std::max(closest->high, std::next(closest)->high);
    runs_.erase(std::next(closest));
  }
}

void IntegerSet::add(const IntegerSet& other) {
  for (const Facts& run : other.runs()) add(run);
}

IntegerSet derive_set(Op op, Type type, std::span<const IntegerSet> operands) {
  if (op == Op::require) return operands[0];
  IntegerSet all;
  if (op == Op::select) {
    if (operands[0].hull().high != 0) all.add(operands[1]);
    if (operands[0].hull().low == 0) all.add(operands[2]);
    return all;
  }
  if (is_floating(type) || operands.size() > 2) return IntegerSet(facts_of_type(type));
  for (const Facts& a : operands.front().runs()) {
    for (const Facts& b : operands.size() == 1 ? std::span(&a, 1) : operands.back().runs())
      all.add(derive_from_runs(op, type, a, b));
  }
  return all;
}

}  // namespace heddle::detail
