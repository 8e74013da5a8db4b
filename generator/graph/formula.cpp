#include "generator/graph/formula.hpp"

#include <algorithm>
#include <boost/container_hash/hash.hpp>

#include "elements/op_table.hpp"
#include "generator/graph/costs.hpp"
#include "generator/graph/term_walk.hpp"

namespace heddle::detail {

std::size_t Formula::Hash::operator()(const Term& term) const {
  std::size_t hash = boost::hash_value(std::tuple(term.op, term.type, term.bits));
  boost::hash_range(hash, term.operands.begin(), term.operands.end());
  return hash;
}

std::size_t Formula::Hash::operator()(const Access& access) const {
  std::size_t hash = boost::hash_value(std::tuple(access.version, access.placement.byte_offset));
  for (const AxisMap& map : access.placement.axes) boost::hash_combine(hash, map.origin);
  return hash;
}

TermId Formula::add(const Term& term) {
  // The table has an entry for each operand, so it counts from the first term that it knows.
  TermIds operands = term.operands;
  for (TermId& operand : operands) operand = std::max(operand - first_compared_, 0);
  TermId& id =
      term_ids_.entry(Hash()(term), operands, [&](TermId known) { return terms_[known] == term; });
  if (id == no_term) {
    id = size();
    terms_.push_back(term);
  }
  return id;
}

TermId Formula::apply(Op op, TermId a, TermId b) {
  return add({op, is_comparison(op) ? Type::boolean : terms_[a].type, {a, b}});
}

TermId Formula::select(TermId condition, TermId if_true, TermId if_false) {
  return add({Op::select, terms_[if_true].type, {condition, if_true, if_false}});
}

TermId Formula::constant(Type type, Number value) {
  return add({Op::constant, type, {}, literal_of(type, value)});
}

TermId Formula::read(const Access& access) {
  const auto [entry, is_new] = read_ids_.try_emplace(access, size());
  if (is_new) {
    terms_.push_back({Op::read, bits_type(access.placement.type), {}, accesses_.size()});
    accesses_.push_back(access);
  }
  return entry->second;
}

TermId Formula::coordinate(const AxisMap& map) {
  const TermId origin = constant(Type::i64, Number(map.origin));
  if (map.source < 0) return origin;
  return apply(Op::add, apply(Op::multiply, cell(map.source), index(map.step)), origin);
}

TermId Formula::is_within(TermId position, Interval cells) {
  const TermId has_begun = apply(Op::less_equal, index(cells.begin), position);
  return apply(Op::bit_and, has_begun, apply(Op::less, position, index(cells.end)));
}

TermId Formula::decode(TermId bits, Type stored) {
  if (stored == Type::f16) return add({Op::from_half, Type::f32, {bits}});
  return stored == Type::boolean ? apply(Op::not_equal, bits, constant(Type::u8, {})) : bits;
}

TermId Formula::encode(TermId value, Type stored) {
  if (stored == Type::f16) return add({Op::to_half, Type::u16, {value}});
  return stored == Type::boolean ? add({Op::convert, Type::u8, {value}}) : value;
}

void Formula::forget_terms() {
  first_compared_ = size();
  term_ids_ = {};
  read_ids_ = {};
}

void Formula::replace_with_read(TermId term, const Access& access) {
  terms_[term] = {Op::read, terms_[term].type, {}, accesses_.size()};
  accesses_.push_back(access);
}

TermId Formula::step_index(const StepCount& count) {
  const TermId step = add({Op::step_index, Type::i64});
  if (count.program == 0) return step;
  const TermId lead = add({Op::step_index, Type::i64, {}, static_cast<unsigned>(count.program)});
  const TermId first = apply(Op::add, apply(Op::multiply, step, index(count.rate)), lead);
  return apply(Op::max, apply(Op::add, first, index(count.offset)), index(0));
}

TermId Formula::gather(Access first, TermId elements) {
  for (int axis = 0; axis < max_rank; ++axis) {
    if (first.spread[axis] == 0)
      first.spread[axis] = first.grid->shape[axis] - first.placement.axes[axis].origin;
  }
  const TermId start = read(first);
  return add({Op::load, terms_[start].type, {start, elements}});
}

TermId Formula::elements(const Access& access, int axis, TermId cells) {
  return apply(Op::multiply, cells, index(access.stride(axis)));
}

std::vector<TermId> Formula::with_data(std::span<const TermId> terms) const {
  std::vector<TermId> data;
  if (terms.empty()) return data;
  // Terms are in order, so only this stretch of them can be without.
  std::vector<bool> without(terms.back() - terms.front() + 1);
  const auto is_without = [&](TermId id) {
    return id >= terms.front() && without[id - terms.front()];
  };
  for (const TermId id : terms) {
    const Term& term = terms_[id];
    const bool has_data =
        term.op == Op::read
            ? access(id).grid == nullptr || access(id).grid->shape.rank > 0
            : term.op != Op::shift && !std::ranges::all_of(term.operands, is_without);
    if (has_data) {
      data.push_back(id);
    } else {
      without[id - terms.front()] = true;
    }
  }
  return data;
}

Formula::Effort Formula::effort(std::span<const TermId> terms) const {
  const std::vector<TermId> data = with_data(terms);
  Effort effort;
  for (const TermId id : data) {
    const Term& term = terms_[id];
    // A choice by coordinates is made only near an edge.
    if (term.op == Op::read ||
        (term.op == Op::select && !std::ranges::binary_search(data, term.operands[0]))) {
      continue;
    }
    ++effort.operations;
    effort.cost += cost_of(term.op, term.type);
  }
  return effort;
}

std::vector<TermId> Formula::needed_by(std::span<const TermId> roots) const {
  return TermWalk().new_terms(*this, roots);
}

std::vector<TermId> Formula::reads_needed_by(std::span<const TermId> roots) const {
  std::vector<TermId> reads = needed_by(roots);
  std::erase_if(reads, [&](TermId id) { return terms_[id].op != Op::read; });
  return reads;
}

}  // namespace heddle::detail
