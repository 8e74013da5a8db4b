// The matrix is the product of two recurrences, y = f + r * y(-1) and x = y + r * x(1), whose first
// values come from the rules. They are written with 1 - r, which keeps a leak that 2 + leak loses.
#include "runtime/poisson/recurrences.hpp"

#include <algorithm>
#include <heddle/runtime/for_each.hpp>

#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/launch_shape.hpp"

namespace heddle::detail::algorithms::poisson {
namespace {

/// `carried`, less the share `loss` of it, plus `source`.
Value passed_on(const Value& carried, const Value& loss, const Value& source) {
  return fused(-loss, carried, source) + carried;
}

/// What a stretch of m cells does to the values that enter it.
struct Damping {
  Value loss;     // 1 - r^m
  Value squares;  // the sum of r^(2i) for i < m

  Damping then(const Damping& next) const {
    return {passed_on(loss, next.loss, next.loss),
            squares + (1 - loss) * (1 - loss) * next.squares};
  }
  Damping times(std::int64_t count) const {
    if (count == 1) return *this;
    const Damping half = times(count / 2), even = half.then(half);
    return count % 2 == 0 ? even : even.then(*this);
  }
};

/// The numbers of one line.
class Recurrence {
 public:
  Recurrence(const Operator& op, const Value& leak)
      : op_(op),
        k_(op.factor_along(op.rank() - 1)),
        excess_(leak + square_root(leak) * square_root(leak + k_ * 4)),
        scale_(ratio(op.constant(2), excess_ + k_ * 2)) {}

  Value f(const Value& b) const { return -scale_ * b; }
  Value r() const { return k_ * scale_; }
  Value loss() const { return excess_ * scale_ * 0.5; }
  Damping over(std::int64_t cells) const { return Damping{loss(), op_.constant(1)}.times(cells); }

  /// `y` before the line and `x` after it, from the last `y` and the first `x` if both were 0.
  std::pair<Value, Value> entering(const Value& last_y, const Value& first_x) const {
    const Axis& axis = op_.axes.back();
    const Damping all = over(axis.cells);
    const Value x_of_y = r() * all.squares;
    if (axis.wraps) {
      const Value y = choose(Value(0) < all.loss, last_y / all.loss, -first_x / all.squares);
      return {y, ratio(first_x + y * x_of_y, all.loss)};
    }
    // The rules say that y = low * (first x), and high * x = ghost * (last y).
    const double low_drop = axis.drop(Side::low), high_drop = axis.drop(Side::high),
                 ghost = 1 - high_drop;
    const Value low = loss() - low_drop, high = loss() + r() * high_drop, kept = 1 - all.loss;
    const Value determinant = high * (loss() * all.squares + x_of_y * low_drop) +
                              kept * kept * (high_drop + low_drop * ghost);
    return {ratio(low * (high * first_x + kept * ghost * last_y), determinant),
            ratio(((1 - low * x_of_y) * last_y + kept * low * first_x) * ghost, determinant)};
  }

 private:
  const Operator& op_;
  Value k_, excess_, scale_;
};

/// For each chunk of an item's line, the last `y` and first `x` that it gives if nothing enters it.
/// `join` puts the values that do enter in their place.
class ChunkEnds {
 public:
  ChunkEnds(const ChunkPlan& plan, Type type, Value line, Where where)
      : plan_(plan),
        line_(std::move(line)),
        y_(local_array(type, plan.chunks * plan.lines, where)),
        x_(local_array(type, plan.chunks * plan.lines, where)) {}

  Value y(const Value& chunk) const { return y_[slot(chunk)]; }
  Value x(const Value& chunk) const { return x_[slot(chunk)]; }
  void set_y(const Value& chunk, const Value& value) const { y_.store({slot(chunk)}, value); }
  void set_x(const Value& chunk, const Value& value) const { x_.store({slot(chunk)}, value); }

  void join(const Recurrence& line) const {
    const Damping each = line.over(plan_.cells);
    const Value x_of_y = line.r() * each.squares, zero = Value(0).as(x_of_y.type());
    const Variable carried(zero), first_x(zero), reach(zero + 1);
    loop(plan_.chunks, [&](const Value& chunk) {
      first_x.set(first_x.get() + reach.get() * fused(x_of_y, carried.get(), x(chunk)));
      carried.set(passed_on(carried.get(), each.loss, y(chunk)));
      reach.set(fused(-each.loss, reach.get(), reach.get()));
    });
    const auto [y_before, x_after] = line.entering(carried.get(), first_x.get());
    const Variable last(x_after);
    carried.set(y_before);
    loop(plan_.chunks, [&](const Value& chunk) {
      const Variable entering(carried.get());
      carried.set(passed_on(carried.get(), each.loss, y(chunk)));
      set_y(chunk, entering.get());
    });
    carried.set(last.get());
    loop(plan_.chunks, [&](const Value& from_end) {
      const Value chunk = plan_.chunks - 1 - from_end;
      const Variable entering(carried.get());
      carried.set(passed_on(carried.get(), each.loss, fused(x_of_y, y(chunk), x(chunk))));
      set_x(chunk, entering.get());
    });
  }

 private:
  Value slot(const Value& chunk) const { return chunk * plan_.lines + line_; }

  ChunkPlan plan_;
  Value line_;
  Memory y_, x_;
};

}  // namespace

std::optional<ChunkPlan> ChunkPlan::of(const Operator& op) {
  const std::int64_t length = op.axes.back().cells, size = size_of(op.type);
  constexpr std::int64_t bytes_in_an_item = 256, bytes_in_a_row = 128;
  ChunkPlan plan{bytes_in_an_item / size};
  while (length % plan.cells != 0) --plan.cells;
  plan.chunks = length / plan.cells;
  for (plan.lines = bytes_in_a_row / size; plan.lines > 0; plan.lines /= 2) {
    if (plan.chunks * plan.lines <= wide_group) return plan;
  }
  return {};
}

void solve_lines(const Operator& op, const ViewRef& values, Callback<Value(const Values&)> leak,
                 Where where) {
  const ChunkPlan plan = ChunkPlan::of(op).value();
  const Memory memory = values;
  Shape across = values->shape;
  across.extents[op.rank() - 1] = 1;
  const std::int64_t lines = across.cells();
  const bool is_whole = lines % plan.lines == 0;
  const auto body = [&](const Value& group, const Value& item) {
    const Value chunk = item / plan.lines, number = group * plan.lines + item % plan.lines;
    const Values first_cell = cell_at(is_whole ? number : least(number, lines - 1), across.used());
    const auto cell = [&](std::int64_t k) {
      Values all = first_cell;
      all.back() = chunk * plan.cells + k;
      return all;
    };
    Values ys;
    for (std::int64_t k = 0; k < plan.cells; ++k) ys.push_back(memory.load(cell(k)));
    const Recurrence line(op, leak(first_cell));
    const Value loss = line.loss();
    for (std::int64_t k = 0; k < plan.cells; ++k)
      ys[k] = k == 0 ? line.f(ys[k]) : passed_on(ys[k - 1], loss, line.f(ys[k]));
    Value x = ys.back();
    for (std::int64_t k = plan.cells - 1; k-- > 0;) x = passed_on(x, loss, ys[k]);

    const ChunkEnds ends(plan, op.type, item % plan.lines, where);
    ends.set_y(chunk, ys.back());
    ends.set_x(chunk, x);
    barrier();
    when(chunk == 0, [&] { ends.join(line); });
    barrier();

    const auto finish = [&] {
      Value entered = ends.y(chunk);
      for (Value& y : ys) y = y + (entered = fused(-loss, entered, entered));
      x = ends.x(chunk);
      for (std::int64_t k = plan.cells; k-- > 0;)
        memory.store(cell(k), x = passed_on(x, loss, ys[k]));
    };
    if (is_whole) return finish();
    when(number < lines, finish);
  };
  for_each_group(ceil_div(lines, plan.lines), plan.chunks * plan.lines, body, where);
}

}  // namespace heddle::detail::algorithms::poisson
