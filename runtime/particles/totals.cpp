#include "runtime/particles/totals.hpp"

#include <heddle/runtime/reductions.hpp>

#include "elements/fail.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/distributed/scalars.hpp"
#include "runtime/particles/statements.hpp"
#include "runtime/solvers/failure.hpp"

namespace heddle::detail::particles {
namespace {

using Terms = std::vector<std::pair<ReductionKind, Value>>;

ViewRef scalar_of(const Device& device, const Value& value, Where where) {
  ViewRef scalar = make_scalar(device, value.type());
  assign(scalar, value.node(), where);
  return scalar;
}

/// Each term is an expression of the set's arrays. If it `counts`, the particles come last.
std::vector<ViewRef> totals_of(const ParticleSet& set, const Terms& terms, bool counts,
                               Where where) {
  std::vector<Reducing> reductions;
  const Value is_live = Value(make_coordinate(set.marks, 0)) < set.count().as(Type::i64);
  for (const auto& [kind, term] : terms) {
    reductions.push_back(
        {kind, choose(is_live, term, algorithms::identity(kind, term.type())).node(), where});
  }
  std::vector<ViewRef> totals;
  if (!terms.empty()) totals = submit_reductions(reductions);
  if (counts) totals.push_back(scalar_of(set.device, set.count().as(Type::i64), where));
  if (set.ranks == nullptr) return totals;
  Reductions parts;
  for (std::size_t k = 0; k < totals.size(); ++k)
    parts.emplace_back(k < terms.size() ? terms[k].first : ReductionKind::sum, totals[k]);
  combine_reductions(parts, *set.ranks);
  return totals;
}

Value floating_sum(const ParticleSet& set, const ViewRef& values, Where where) {
  const std::vector<ViewRef> ends = totals_of(
      set, {{ReductionKind::min, make_read(values)}, {ReductionKind::max, make_read(values)}}, true,
      where);
  const auto low = [&] { return least(make_read(ends[0]), Value(0)); };
  const auto high = [&] { return greatest(make_read(ends[1]), Value(0)); };
  const ViewRef peak = scalar_of(set.device, greatest(-low(), high()), where);
  const FixedPoint fixed(peak, ends.back(), 2, nullptr, where);
  Terms terms;
  for (const Value& word : fixed.words_of(fixed.scaled(make_read(values))))
    terms.emplace_back(ReductionKind::sum, word.bits_as(Type::u64));
  Values words;
  for (const ViewRef& total : totals_of(set, terms, false, where))
    words.push_back(Value(make_read(total)).bits_as(Type::i64));
  return choose(is_finite(Value(make_read(peak))), fixed.value_of(words), low() + high());
}

Value total_of_array(const ParticleSet& set, ReductionKind kind, const ViewRef& array,
                     Where where) {
  const bool is_real = is_floating(array->placement.type);
  if (kind == ReductionKind::sum && is_real) return floating_sum(set, array, where);
  const Value total = make_read(totals_of(set, {{kind, make_read(array)}}, false, where).front());
  return is_real ? choose(total == 0, 0, total)
                 : total;  // which zero it finds depends on the order
}

}  // namespace

Bounds bounds_of(const ParticleSet& set, std::span<const ViewRef> values, Where where) {
  if (values.front()->shape.rank == 0)
    return {totals_of(set, {}, true, where).back(), {values.begin(), values.end()}};
  Terms terms;
  for (const ViewRef& array : values)
    terms.emplace_back(ReductionKind::max, magnitude(Value(make_read(array))));
  const std::vector<ViewRef> totals = totals_of(set, terms, true, where);
  return {totals.back(), {totals.begin(), totals.end() - 1}};
}

FixedPoint::FixedPoint(const ViewRef& peak, const ViewRef& count, int words, const char* complaint,
                       Where where)
    : words_(words) {
  const Type type = peak->placement.type;
  for (ViewRef& factor : factors_) factor = make_scalar(device_of(peak), type);
  const auto choose_scale = [&] {
    const Value terms = make_read(count);
    const Value largest = choose(terms == 0, 0, magnitude(Value(make_read(peak))));
    Value is_usable = is_finite(largest);
    if (complaint != nullptr)
      is_usable = failing_unless(is_usable.node(), is_usable.node(), complaint, {});
    const Value exponent =
        choose(is_usable & (0 < largest), make_op(Op::ilogb, Type::i32, largest.node()), 0);
    const Value count_bits = 64 - Value(make_op(Op::clz, Type::i64, terms.node())).as(Type::i32);
    // The first words add up to less than 2^62. A particle has up to 27 second ones in a cell.
    const Value shift = 61 - count_bits - exponent, second = 58 - count_bits, half = shift / 2;
    const std::array<Value, factors> powers{half,         shift - half, -half,
                                            half - shift, second,       -second};
    const Value one = choose(is_usable, Value(1).as(type), 0);
    for (std::size_t k = 0; k < factors; ++k)
      Memory(factors_[k]).store({}, make_op(Op::ldexp, type, one.node(), powers[k].node()));
  };
  on_one_item(choose_scale, where);
}

Value FixedPoint::scaled(const Value& term) const {
  return term * make_read(factors_[up]) * make_read(factors_[further_up]);
}

Values FixedPoint::words_of(const Value& scaled) const {
  // On PoCL a conversion that rounds takes several times as long as these sums, which give its
  // bits.
  const auto nearest = [on_gpu = is_gpu(device_of(factors_[up]))](const Value& value) -> Value {
    if (on_gpu) return make_convert(Type::i64, value.node(), Rounding::nearest);
    const Value whole = Value(1 / algorithms::epsilon_of(value.type())).as(value.type());
    const Value shift = make_op(Op::copysign, value.type(), whole.node(), value.node());
    return choose(magnitude(value) < whole, value + shift - shift, value).as(Type::i64);
  };
  if (words_ == 1) return {nearest(scaled)};
  const Value first = nearest(scaled);
  return {first, nearest((scaled - first.as(scaled.type())) * make_read(factors_[to_second]))};
}

Value FixedPoint::value_of(const Values& words) const {
  const Type type = factors_[up]->placement.type;
  Value total = words[0].as(type);
  if (words_ == 2) total = total + words[1].as(type) * make_read(factors_[from_second]);
  return total * make_read(factors_[down]) * make_read(factors_[further_down]);
}

}  // namespace heddle::detail::particles

namespace heddle::detail {

ViewRef count_particles(ParticleSet& set, Where where) {
  ViewRef result = make_scalar(set.device, Type::i64);
  const auto count = [result, where](ParticleSet& own) {
    assign(result, make_read(particles::totals_of(own, {}, true, where).back()), where);
  };
  set.locally(count, where, {}, {result});
  return result;
}

std::vector<ViewRef> reduce_particles(ParticleSet& set, ReductionKind kind, const HostLayout& form,
                                      ParticleValues values, Where where) {
  std::vector<Type> types;
  for (const auto& leaf : form.leaves) {
    if (kind == ReductionKind::sum && !is_floating(leaf.type) && size_of(leaf.type) < 4)
      fail(where, "a part of this sum is a {}, which cannot hold it: cast it to 32 or 64 bits",
           name_of(leaf.type));
    types.push_back(loaded_type(leaf.type));
  }
  std::vector<ViewRef> results;
  for (const ViewRef& array : particles::stored_values(set, types, values, where)) {
    const ViewRef result = make_scalar(set.device, form.leaves[results.size()].type);
    const auto reduce = [=](ParticleSet& own) {
      assign(result, particles::total_of_array(own, kind, array, where).node(), where);
    };
    set.locally(reduce, where, {}, {results.emplace_back(result)});
  }
  return results;
}

}  // namespace heddle::detail
