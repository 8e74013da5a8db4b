// The kernels of `inject` and of a probe at points; see elements/handover.hpp.
#include <heddle/algebra/points.hpp>
#include <heddle/runtime/algorithms/probe.hpp>

#include "elements/fail.hpp"
#include "elements/kernel_recorder.hpp"
#include "elements/recorder.hpp"
#include "elements/substitute.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/series.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/memory/held_walls.hpp"
#include "runtime/points/point_set.hpp"
#include "runtime/program/submit.hpp"

namespace heddle::detail {
namespace points {
namespace {

using algorithms::CellReader;
using algorithms::Memory;
using algorithms::Value;
using algorithms::Values;
using Role = Handover::Role;

/// As many as a tile can have, unless that takes much memory.
std::int64_t steps_to_make_room_for(std::int64_t cells) {
  return std::clamp<std::int64_t>((1 << 22) / cells, 4, 64);
}

/// By this view, `set_boundary` finds the Programs whose weights have the old rules built in.
ViewRef with_built_in_rules(View field, const Tables& tables) {
  for (int along = 0; along < field.grid->shape.rank; ++along) {
    const int axis = field.placement.axes[along].source;
    if (axis >= 0 && tables.passes_ends[axis]) field.built_in_rules |= 1 << along;
  }
  return std::make_shared<const View>(std::move(field));
}

/// What the other kind of subscript may be, at a row or column.
class Span {
 public:
  Span(const Spans& spans, const Value& place) {
    if (spans.run == 0) return;
    for (const auto* bounds : {&spans.lows, &spans.highs})
      ends_.push_back(
          Memory(make_table(Type::i32, std::as_bytes(std::span(*bounds))))[place / spans.run]);
  }

  Value holding(const Value& other) const {
    return ends_.empty() ? other
                         : algorithms::least(algorithms::greatest(other, ends_[0]), ends_[1]);
  }

 private:
  Values ends_;
};

Value row_times(const Tables& tables, const Value& row, const CellReader& amounts) {
  const Memory starts(tables.row_starts);
  const Span points(tables.points_of_rows, row);
  const algorithms::Variable sum(Value(0).as(tables.row_weights->placement.type));
  algorithms::loop(starts[row], starts[row + 1], 1, [&](const Value& entry) {
    const Value amount = amounts.at({points.holding(Memory(tables.row_points)[entry])});
    sum.set(sum.get() + Memory(tables.row_weights)[entry] * amount);
  });
  return sum.get();
}

Value column_times(const Tables& tables, int rank, const Value& point,
                   Callback<Value(const Value&)> value_in) {
  const int corners = 1 << rank;
  const Span rows(tables.rows_of_points, point);
  Value sum = 0;
  for (int corner = 0; corner < corners; ++corner) {
    const Value entry = point * corners + corner;
    const Value weight = Memory(tables.column_weights)[entry];
    const Value value = value_in(rows.holding(Memory(tables.column_cells)[entry]));
    // A cell of weight 0 plays no part, even if it is NaN.
    sum = corner == 0 ? weight * value : algorithms::choose(weight == 0, sum, sum + weight * value);
  }
  return sum;
}

/// The kernels of one statement.
class Kernels {
 public:
  Kernels(const ViewRef& field, PointSet& points, Where where)
      : tables_(points.tables_for(*field, where)),
        field_(with_built_in_rules(*field, tables_)),
        points_(points.size()),
        where_(where),
        is_on_ranks_(is_distributed(*field->grid)) {}

  void inject(const NodeRef& amounts) {
    if (amounts->shaped == nullptr) {
      // Only the rank that has a cell takes part, so all need the amount as a Scalar.
      const CellReader amount =
          is_on_ranks_ ? CellReader(amounts, *field_, CellReader::Writes::any_cell, where_)
                       : CellReader::for_one_use(amounts, *field_, where_);
      values_ = tables_.row_sums;
      at_cells([&](const Values& cell, const Value& row, const Value& /*step*/) {
        add_to(cell, Memory(values_)[row] * amount.at({}));
      });
    } else {
      make_values();
      record_with(spreading_of(amounts), [&] {
        spread(is_on_ranks_ ? CellReader(algorithms::evaluated(amounts, where_))
                            : CellReader::for_one_use(amounts, *field_, where_));
      });
      at_cells([&](const Values& cell, const Value& row, const Value& step) {
        add_to(cell, Memory(values_)[place_of(row, step)]);
      });
    }
    restore_walls();
  }

  void probe(const ViewRef& series) {
    restore_walls();
    make_values();
    at_cells([&](const Values& cell, const Value& row, const Value& step) {
      Memory(values_).store({place_of(row, step)}, Memory(field_).load(cell));
    });
    if (is_on_ranks_) {
      // So that only the samples go to the ranks of the series.
      const ViewRef samples = algorithms::workspace(device_of(field_), type(), points_);
      collect(
          [&](const Value& point, const Value& sample) { Memory(samples).store({point}, sample); });
      return submit_probe(series, make_read(samples), where_);
    }
    collect([&](const Value& point, const Value& sample) {
      Memory(series).store({point, algorithms::present_slot(*series, where_)}, sample);
    });
    note_probe(series, where_);
  }

 private:
  Type type() const { return loaded_type(field_->placement.type); }
  /// A cell's steps lie side by side, so a tile waits for memory only in its first.
  Value place_of(const Value& row, const Value& step) const {
    return row.as(Type::i64) * steps_ + step;
  }

  void make_values() {
    steps_ = tables_.lookup && is_recording_program() ? steps_to_make_room_for(tables_.cells) : 1;
    values_ = algorithms::workspace(device_of(field_), type(), tables_.cells * steps_);
    set_name(values_, "point_values");
  }

  void add_to(const Values& cell, const Value& amount) const {
    Memory(field_).store(cell, Memory(field_).load(cell) + amount);
  }

  /// A wall's cells have the value of their rule, which a subscript does not know.
  void restore_walls() const {
    const Grid& grid = *field_->grid;
    for (int along = 0; along < grid.shape.rank; ++along) {
      const int axis = field_->placement.axes[along].source;
      if ((axis < 0 || tables_.meets_ends[axis]) &&
          (grid.holds_wall(along, Side::low) || grid.holds_wall(along, Side::high)))
        return store_held_walls(field_, where_);
    }
  }

  void submit_kernel(Handover handover, std::int64_t count,
                     Callback<void(const Value& item, const Value& step)> body) const {
    const auto with_ids = [&](std::span<const NodeRef> ids) { body(ids[0], ids[1]); };
    ItemKernel kernel = record_kernel({2, {count, 1, 1, 1}}, std::nullopt, with_ids, where_);
    handover.values = values_.get();
    handover.most_steps = values_ == tables_.row_sums ? INT64_MAX : steps_;
    kernel.handover = std::make_shared<const Handover>(std::move(handover));
    Statement statement{std::move(kernel), where_};
    submit({&statement, 1});
  }

  void at_cells(
      Callback<void(const Values& cell, const Value& row, const Value& step)> body) const {
    const int rank = field_->shape.rank;
    submit_kernel({.field = field_.get(),
                   .table = tables_.cell_table.get(),
                   .lookup = tables_.lookup,
                   .rank_starts = tables_.rank_starts},
                  tables_.cells, [&](const Value& row, const Value& step) {
                    Values cell;
                    for (int axis = 0; axis < rank; ++axis)
                      cell.push_back(Memory(tables_.cell_table)[row * rank + axis].as(Type::i64));
                    body(cell, row, step);
                  });
  }

  void spread(const CellReader& amounts) const {
    submit_kernel({Role::before}, tables_.cells, [&](const Value& row, const Value& step) {
      Memory(values_).store({place_of(row, step)}, row_times(tables_, row, amounts));
    });
  }

  Substitute spreading_of(const NodeRef& amounts) const {
    const auto apply = [tables = tables_, rank = field_->shape.rank,
                        where = where_](const Substitute::Application& map) {
      const Memory from = map.from[0], to = map.to[0];
      const auto multiply = [&](const Values& item) {
        to.store(item, map.is_transposed
                           ? column_times(tables, rank, item[0],
                                          [&](const Value& row) { return from[row.as(Type::i64)]; })
                           : row_times(tables, item[0], CellReader(map.from[0])));
      };
      algorithms::for_each_cell(map.to[0]->shape, multiply, where);
    };
    const ViewRef first_steps =
        box_view(values_, Coordinates{}, values_->shape.used(), where_, {&steps_, 1});
    return {{first_steps}, {amounts}, apply, amounts->shaped->shape};
  }

  void collect(Callback<void(const Value& point, const Value& sample)> store) const {
    submit_kernel({Role::after}, points_, [&](const Value& point, const Value& step) {
      const auto value_in = [&](const Value& row) { return Memory(values_)[place_of(row, step)]; };
      store(point, column_times(tables_, field_->shape.rank, point, value_in));
    });
  }

  const Tables& tables_;
  ViewRef field_;
  std::int64_t points_;
  Where where_;
  bool is_on_ranks_;
  ViewRef values_;
  std::int64_t steps_ = 1;
};

}  // namespace
}  // namespace points

PointsRef make_points(const Device& device, int rank, std::vector<double> coordinates,
                      Where where) {
  return std::make_shared<PointSet>(device, rank, std::move(coordinates), where);
}

std::int64_t point_count(const PointSet& points) { return points.size(); }

NodeRef point_number(const PointSet& points) { return make_coordinate(points.numbers(), 0); }

void submit_injection(const ViewRef& field, PointSet& points, const NodeRef& amounts, Where where) {
  algorithms::require_outside_kernel("inject", where);
  algorithms::writable(field, where);
  if (amounts->shaped != nullptr && amounts->shaped->shape != points.numbers()->shape) {
    fail(where,
         "shapes differ: inject needs one amount, or one for each of its {} points, but has an "
         "expression of {}",
         points.size(), describe(*amounts->shaped));
  }
  if (points.size() > 0) points::Kernels(field, points, where).inject(amounts);
}

void submit_point_probe(const ViewRef& series, const ViewRef& field, PointSet& points,
                        Where where) {
  if (const Shape shape = algorithms::sample_shape(series, where); shape[0] != points.size()) {
    fail(where, "shapes differ: {} holds {} samples for each step, but there are {} points",
         describe(*series), shape[0], points.size());
  }
  live(field, where);
  if (points.size() > 0) points::Kernels(field, points, where).probe(series);
}

}  // namespace heddle::detail
