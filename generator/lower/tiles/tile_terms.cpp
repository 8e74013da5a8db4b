#include "generator/lower/tiles/tile_terms.hpp"

#include <algorithm>

#include "generator/lower/folds.hpp"

namespace heddle::detail {

TileTerms::TileTerms(Builder& builder, KernelOperands& operands, const Cascade& cascade, int width,
                     bool by_lane, const Context& context)
    : b_(builder),
      operands_(operands),
      cascade_(cascade),
      width_(width),
      by_lane_(by_lane),
      reporter_(builder, operands, context),
      vectors_{.width = width, .prefers_unaligned = !by_lane},
      vector_access_(builder, operands, vectors_, context.options),
      element_access_(builder, operands, elements_, context.options) {
  use_row(0);
}

void TileTerms::use_row(int row) {
  row_ = &rows_[row_number_ = row];
  row_->values.resize(cascade_.formula.size(), no_value);
  row_->lanes.resize(cascade_.formula.size());
}

/// Beyond the end of an axis that does not wrap, no value is used, and any cell will do.
Value TileTerms::into_domain(Value coordinate, int axis, std::int64_t unit) {
  const std::int64_t extent = cascade_.domain[axis];
  const Range inside{0, round_up(extent, unit) - unit}, known = b_.range(coordinate);
  if (!cascade_.wraps[axis] || (known.low >= 0 && known.high <= inside.high)) {
    return clamp(b_, coordinate, inside);
  }
  const Value raised = b_.plus(coordinate, round_up(std::max<std::int64_t>(-known.low, 0), extent));
  return b_.assume(b_.apply(Op::modulo, raised, b_.index(extent)), inside);
}

void TileTerms::move_to(Value x, Value y, Value z) {
  Position& position = row_->position;
  position.fill(b_.index(0));
  row_->wrapped_x.clear();
  if (cascade_.domain.rank == 3) position[1] = into_domain(y, 1, 1);
  position[cascade_.stream_axis()] = into_domain(z, cascade_.stream_axis(), 1);
  const Range known = b_.range(x);
  const bool stays_inside = known.low >= 0 && known.high + width_ <= cascade_.domain[0];
  if (cascade_.wraps[0] && cascade_.domain[0] % width_ != 0 && !stays_inside) {
    for (int lane = 0; lane < width_; ++lane)
      row_->wrapped_x.push_back(into_domain(b_.plus(x, lane), 0, 1));
  } else {
    position[0] = into_domain(x, 0, width_);
  }
}

Value TileTerms::touches(const Box& box) {
  const auto is_within = [&](Value at, int axis, int reach) {
    return b_.is_within(at, {box[axis].begin - reach, box[axis].end - 1});
  };
  Value touches =
      row_->wrapped_x.empty() ? is_within(row_->position[0], 0, width_ - 1) : b_.boolean(false);
  for (const Value x : row_->wrapped_x) touches = b_.apply(Op::bit_or, touches, is_within(x, 0, 0));
  for (int axis = 1; axis < cascade_.domain.rank; ++axis)
    touches = b_.both(touches, is_within(row_->position[axis], axis, 0));
  return touches;
}

Value TileTerms::is_marked(const Box& box, const ListedCells& listed) {
  const CellLookup& lookup = listed.lookup;
  const auto in_box = [&](int axis) {
    const bool is_wrapped = axis == 0 && !row_->wrapped_x.empty();
    const Value at = is_wrapped ? row_->wrapped_x[0] : row_->position[axis];
    return clamp(b_, b_.plus(at, -box[axis].begin), {0, box[axis].size() - 1});
  };
  Value word = b_.plus(operands_.first_element(listed.table), lookup.marks_at);
  const auto move_on = [&](Value cell, std::int64_t cells_each, std::int64_t words_each) {
    const Value count = b_.apply(Op::divide, cell, b_.index(cells_each));
    word = b_.apply(Op::add, word, b_.times(count, words_each));
  };
  const Value plane = in_box(cascade_.stream_axis());
  move_on(in_box(0), CellLookup::mark_width, 1);
  if (cascade_.domain.rank == 3) move_on(in_box(1), CellLookup::mark_rows, lookup.marks_a_row());
  move_on(plane, CellLookup::planes_a_word, lookup.marks_a_plane());
  const Value bit = b_.apply(Op::bit_and, plane, b_.index(CellLookup::planes_a_word - 1));
  const Value marks = b_.load(operands_.memory(listed.table), word);
  const Value own = b_.apply(Op::shift_right, marks, b_.convert(Type::i32, bit));
  return b_.apply(Op::not_equal, b_.apply(Op::bit_and, own, b_.constant(Type::i32, 1)),
                  b_.constant(Type::i32, 0));
}

void TileTerms::set(TermId term, Value value) {
  row_->values[term] = value;
  row_->lanes[term].clear();
}

Value TileTerms::lane_of(TermId term, int lane) {
  return row_->lanes[term].empty() ? b_.extract(row_->values[term], lane) : row_->lanes[term][lane];
}

Value TileTerms::load(const Access& input) {
  b_.memory(operands_.memory(input)).is_invariant = true;
  const Box box = box_of(cascade_.domain);
  if (row_->wrapped_x.empty()) return vector_access_.load(input, row_->position, box, from_memory);
  Values lanes;
  Position position = row_->position;
  for (const Value x : row_->wrapped_x) {
    position[0] = x;
    lanes.push_back(element_access_.load(input, position, box, from_memory));
  }
  return b_.compose(lanes);
}

Value TileTerms::gather(const Term& term) {
  Values lanes(b_[row_->values[term.operands.back()]].lanes);
  for (int lane = 0; lane < std::ssize(lanes); ++lane)
    lanes[lane] = lane_of(term.operands.back(), lane);
  return operands_.gather(cascade_.formula, term, std::move(lanes));
}

Value TileTerms::coordinate(int axis, Values& lanes) {
  const Values& wrapped = row_->wrapped_x;
  if (axis != 0) return row_->position[axis];
  for (int lane = 0; by_lane_ && lane < width_; ++lane)
    lanes.push_back(wrapped.empty() ? b_.plus(row_->position[0], lane) : wrapped[lane]);
  return wrapped.empty() ? b_.ramp(row_->position[0], 1, width_) : b_.compose(wrapped);
}

Value TileTerms::choose_by_lane(const Term& select) {
  const Values& conditions = row_->lanes[select.operands[0]];
  const Value if_true = row_->values[select.operands[1]],
              if_false = row_->values[select.operands[2]];
  if (std::ranges::count(conditions, conditions[0]) == width_) {
    return b_.select(conditions[0], if_true, if_false);
  }
  Values lanes;
  for (int lane = 0; lane < width_; ++lane) {
    const Value chosen = b_.extract(if_true, lane);
    lanes.push_back(b_.select(conditions[lane], chosen, b_.extract(if_false, lane)));
  }
  return b_.compose(lanes);
}

bool TileTerms::is_never_this_row(const Term& test) const {
  if (test.op != Op::equal || rows_an_item_ == 1 || y_->wraps) return false;
  const Term &cell = cascade_.formula[test.operands[0]],
             &number = cascade_.formula[test.operands[1]];
  if (cell.op != Op::coordinate || cell.bits != 1 || number.op != Op::constant) return false;
  for (std::int64_t tile = 0; tile < y_->count; ++tile) {
    const auto row =
        static_cast<std::int64_t>(number.bits - static_cast<std::uint64_t>(tile * y_->stride));
    if (row >= 0 && row < y_->size && row % rows_an_item_ == row_number_) return false;
  }
  return true;
}

Value TileTerms::evaluate(TermId id, Callback<Value(TermId)> source) {
  const Term& term = cascade_.formula[id];
  Values& lanes = row_->lanes[id];
  lanes.clear();
  if (term.op == Op::read) {
    const Access& access = cascade_.formula.access(id);
    return access.grid == nullptr ? source(id) : load(access);
  }
  if (term.op == Op::load) return gather(term);
  if (is_never_this_row(term)) return b_.boolean(false);
  if (term.op == Op::coordinate) return coordinate(static_cast<int>(term.bits), lanes);
  const auto has_lanes = [&](TermId operand) { return !row_->lanes[operand].empty(); };
  const auto is_geometry = [&](TermId operand) {
    return has_lanes(operand) || b_[row_->values[operand]].lanes == 1;
  };
  const auto apply = [&](int lane) {
    Values operands;
    for (const TermId each : term.operands)
      operands.push_back(lane >= 0 && has_lanes(each) ? row_->lanes[each][lane]
                                                      : row_->values[each]);
    return operands_.evaluate(cascade_.formula, term, std::move(operands));
  };
  if (!is_floating(term.type) && std::ranges::any_of(term.operands, has_lanes) &&
      std::ranges::all_of(term.operands, is_geometry)) {
    for (int lane = 0; lane < width_; ++lane) lanes.push_back(apply(lane));
    return b_.compose(lanes);
  }
  return term.op == Op::select && has_lanes(term.operands[0]) ? choose_by_lane(term) : apply(-1);
}

void TileTerms::evaluate(std::span<const TermId> terms, Callback<Value(TermId)> source) {
  for (const TermId id : terms) row_->values[id] = evaluate(id, source);
}

void TileTerms::emit(const Cascade::Emission& emission, Value owns) {
  const int memory = operands_.memory(emission.target, true);
  for (int lane = 0; lane < width_; ++lane) {
    b_.branch(b_.both(lane_of(emission.counts, lane), b_.extract(owns, lane)), [&] {
      const Value at = b_.apply(Op::add, operands_.first_element(emission.target),
                                lane_of(emission.elements, lane));
      b_.store(memory, at, lane_of(emission.bits, lane));
    });
  }
}

/// What a tile computes for other cells than its own may be anything.
void TileTerms::check_and_emit(const Cascade::Part& part, Callback<Value()> owns) {
  const Values& values = row_->values;
  for (const Cascade::StepCheck& check : part.checks) {
    b_.branch(b_.any_lane(values[check.fails]), [&] {
      Values numbers;
      for (const TermId number : check.numbers) numbers.push_back(values[number]);
      const Value counts = b_.both(values[check.counts], owns());
      reporter_.report(b_.both(values[check.fails], counts), check.check, numbers, check.step);
    });
  }
  for (const Cascade::Emission& emission : part.emissions) emit(emission, owns());
}

}  // namespace heddle::detail
