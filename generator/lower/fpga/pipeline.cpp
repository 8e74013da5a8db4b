#include "generator/lower/fpga/pipeline.hpp"

#include <algorithm>
#include <limits>

namespace heddle::detail {
namespace {

/// The grid's coordinates that the stream's reads need, less those whose values are thrown away.
Interval needed_cells(const Stream& stream, int axis) {
  Interval cells{std::numeric_limits<std::int64_t>::max(),
                 std::numeric_limits<std::int64_t>::min()};
  for (const auto& [access, box] : stream.taps) cells = hull(cells, access.reach(axis, box));
  const Access& any = stream.taps.front().access;
  if (any.folds[axis][0] == Fold::any) cells.begin = std::max<std::int64_t>(cells.begin, 0);
  if (any.folds[axis][1] == Fold::any) cells.end = std::min(cells.end, any.grid->shape[axis]);
  return cells;
}

/// Runs `body` at the positions in these ranges, where it knows that they are.
void within(Builder& b, Position position, const std::array<Range, max_rank>& ranges,
            Callback<void(const Position&)> body) {
  Value inside = b.boolean(true);
  for (int axis = 0; axis < max_rank; ++axis) {
    if (ranges[axis].empty()) return;
    inside = b.both(inside, b.is_within(position[axis], ranges[axis]));
  }
  b.branch(inside, [&] {
    for (int axis = 0; axis < max_rank; ++axis)
      position[axis] = b.refine(position[axis], ranges[axis]);
    body(position);
  });
}

}  // namespace

Pipeline::Pipeline(Builder& builder, KernelOperands& operands, VectorAccess& cells,
                   const Stage& stage, const Sweep& sweep, int width)
    : builder_(builder),
      operands_(operands),
      cells_(cells),
      stage_(stage),
      sweep_(sweep),
      width_(width),
      streams_(find_streams(sweep, width, [&](const Access& access) {
        return !builder.memory(operands.memory(access)).written;
      })) {
  for (const Stream& stream : streams_.all) {
    const Access& access = stream.taps.front().access;
    lines_.emplace_back(builder, operands.name_of(*access.grid) + "_line",
                        streams_.delay(stream, stream.low) + width,
                        builder.constant(bits_type(access.placement.type), 0));
  }
  for (const Reduction& reduction : stage.reductions) {
    reductions_.emplace_back(builder, reduction.kind, stage.formula[reduction.value].type);
  }
  for (int axis = 0; sweep.rank > 1 && axis < sweep.rank; ++axis) {
    const Type type =
        streams_.extents[axis] < std::numeric_limits<std::int32_t>::max() ? Type::i32 : Type::i64;
    coordinates_.push_back(
        builder.declare(std::string("next_") + "xyzw"[axis], 1, builder.constant(type, 0)));
  }
}

Position Pipeline::take_step(Value counter) {
  Builder& b = builder_;
  Position step{counter, b.index(0), b.index(0), b.index(0)};
  Value carries = b.boolean(true);
  for (int axis = 0; axis < std::ssize(coordinates_); ++axis) {
    const std::int64_t last = streams_.extents[axis] / (axis == 0 ? width_ : 1) - 1;
    const int variable = coordinates_[axis];
    const Value at = step[axis] = b.assume(b.convert(Type::i64, b.get(variable)), {0, last});
    const Value is_last = b.apply(Op::equal, at, b.index(last));
    const Value next = b.select(carries, b.select(is_last, b.index(0), b.plus(at, 1)), at);
    b.set(variable, b.convert(b.memory(variable).type, next));
    carries = b.both(carries, is_last);
  }
  step[0] = b.times(step[0], width_);
  return step;
}

Value Pipeline::feed(const Stream& stream, const Position& step) {
  Builder& b = builder_;
  Access source = stream.taps.front().access;
  Box box = box_of(Shape{});
  std::array<Range, max_rank> ranges{};
  for (int axis = 0; axis < sweep_.rank; ++axis) {
    const std::int64_t origin = source.placement.axes[axis].origin =
        stream.high[axis] - streams_.lead[axis];
    const Interval cells = needed_cells(stream, axis);
    box[axis] = {cells.begin - origin, cells.end - origin};
    ranges[axis] = {box[axis].begin, box[axis].end - 1};
  }
  const int fresh = b.declare(operands_.name_of(*source.grid) + "_fresh", width_,
                              b.constant(bits_type(source.placement.type), 0));
  if (box[0].size() <= 0) return b.get(fresh);
  // Vectors that cross a face are read apart from the rest, which are one load.
  const std::int64_t origin = source.placement.axes[0].origin;
  const std::int64_t begin = floor_div(box[0].begin, width_) * width_,
                     end = round_up(box[0].end, width_);
  const std::int64_t first_whole = std::clamp(round_up(-origin, width_), begin, end);
  const std::int64_t end_whole =
      std::clamp(floor_div(source.grid->shape[0] - origin, width_) * width_, first_whole, end);
  for (const Interval part :
       {Interval{begin, first_whole}, Interval{first_whole, end_whole}, Interval{end_whole, end}}) {
    ranges[0] = {part.begin, part.end - width_};
    within(b, step, ranges,
           [&](const Position& at) { b.set(fresh, cells_.load(source, at, box, from_memory)); });
  }
  return b.get(fresh);
}

void Pipeline::emit(Callback<void(const Position&)> body) {
  Builder& b = builder_;
  const std::int64_t steps = Shape{max_rank, streams_.extents}.cells() / width_;
  hinted_loop(b, LoopHint::pipeline, steps, "step", [&](Value counter) {
    Position at = take_step(counter);
    for (std::size_t k = 0; k < lines_.size(); ++k)
      lines_[k].push(feed(streams_.all[k], at), width_);
    std::array<Range, max_rank> ranges{};
    for (int axis = 0; axis < max_rank; ++axis) {
      at[axis] = b.named(b.plus(at[axis], -streams_.lead[axis]), std::string(1, "xyzw"[axis]));
      ranges[axis] = {0, sweep_.extents[axis] - 1};
    }
    within(b, at, ranges, body);
  });
  for (std::size_t k = 0; k < reductions_.size(); ++k) {
    const Value total = reductions_[k].total();
    for (const Access& target : stage_.reductions[k].targets) {
      const int memory = operands_.memory(target);
      b.store(memory, b.index(0), b.convert(b.memory(memory).type, total));
    }
  }
}

Value Pipeline::tap(const Access& access) {
  for (std::size_t k = 0; k < lines_.size(); ++k) {
    const Stream& stream = streams_.all[k];
    if (std::ranges::find(stream.taps, access, &Sweep::Load::access) == stream.taps.end()) continue;
    const std::int64_t first =
        streams_.delay(stream, stream.low) - streams_.delay(stream, access.origins());
    Values lanes;
    for (int lane = 0; lane < width_; ++lane) lanes.push_back(lines_[k].at(first + lane));
    return builder_.compose(lanes);
  }
  return no_value;
}

void Pipeline::reduce(std::span<const Value> terms, Value inside) {
  for (std::size_t k = 0; k < reductions_.size(); ++k)
    reductions_[k].add(terms[stage_.reductions[k].value], inside, width_);
}

}  // namespace heddle::detail
