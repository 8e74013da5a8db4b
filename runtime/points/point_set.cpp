#include "runtime/points/point_set.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/distributed/distribution.hpp"
#include "runtime/distributed/hooks.hpp"
#include "runtime/points/cell_table.hpp"

namespace heddle::detail {
namespace points {
namespace {

/// So that every place in a table fits an i32.
constexpr std::int64_t max_points = std::int64_t{1} << 26;

class TableMaker {
 public:
  TableMaker(const View& field, const Device& device, Where where)
      : field_(field), device_(device), where_(where) {}

  Tables make(std::span<const double> coordinates) && {
    const int rank = field_.shape.rank;
    std::vector<Weight> weights = weights_of(coordinates, field_, where_);
    // Each rank's cells lie together. A cell adds up its points in their order.
    std::ranges::stable_sort(weights, {}, [&](const Weight& each) {
      const auto [x, y, z, w] = each.cell;
      return std::tuple(owner_of(each.cell), w, z, y, x);
    });
    add_rows(weights);
    add_columns(weights, std::ssize(coordinates) / rank);
    add_cells();
    if (is_distributed(*field_.grid)) add_spans(weights, std::ssize(coordinates) / rank);
    for (std::size_t k = 0; k < coordinates.size(); ++k) {
      const int axis = static_cast<int>(k) % rank;
      tables_.passes_ends[axis] |=
          coordinates[k] < 0 || coordinates[k] > static_cast<double>(field_.shape[axis] - 1);
    }
    return std::move(tables_);
  }

 private:
  std::int64_t owner_of(const Coordinates& cell) const {
    if (!is_distributed(*field_.grid)) return 0;
    const Box own = moved(box_of(Shape{}), field_.placement.in_grid(cell));
    const Boxes& boxes = distribution_of(*field_.grid).partition.boxes();
    const auto has_it = [&](const Box& box) { return !is_empty(overlap(box, own)); };
    return std::ranges::find_if(boxes, has_it) - boxes.begin();
  }

  template <class T>
  ViewRef uploaded(const std::vector<T>& entries, const char* name) const {
    const std::int64_t count = std::ssize(entries);
    ViewRef array = make_field(device_, cell_type_of<T>, {&count, 1}, {}, where_);
    set_name(array, fmt::format("point_{}", name));
    write_cells(array, entries.data(), count, where_);
    return array;
  }

  ViewRef in_field_type(const std::vector<double>& entries, const char* name) const {
    return field_.placement.type == Type::f64
               ? uploaded(entries, name)
               : uploaded(std::vector<float>(entries.begin(), entries.end()), name);
  }

  void add_rows(std::span<const Weight> sorted) {
    std::vector<std::int32_t> points;
    std::vector<double> weights, sums;
    for (const auto& [point, cell, weight] : sorted) {
      if (cells_.empty() || cells_.back() != cell) {
        cells_.push_back(cell);
        starts_.push_back(static_cast<std::int32_t>(points.size()));
        sums.push_back(0);
      }
      points.push_back(static_cast<std::int32_t>(point));
      weights.push_back(weight);
      sums.back() += weight;
    }
    starts_.push_back(static_cast<std::int32_t>(points.size()));
    tables_.row_starts = uploaded(starts_, "starts");
    tables_.row_points = uploaded(points, "numbers");
    tables_.row_weights = in_field_type(weights, "shares");
    tables_.row_sums = in_field_type(sums, "sums");
  }

  /// A point takes its cells in the order of the field, whoever owns them.
  void add_columns(std::span<const Weight> sorted, std::int64_t count) {
    const std::int64_t corners = std::int64_t{1} << field_.shape.rank;
    std::vector<std::int32_t> rows(cells_.size()), cells(count * corners), taken(count);
    std::vector<double> weights(cells.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::ranges::sort(rows, {}, [&](std::int32_t row) { return cells_[row]; });
    for (const std::int32_t row : rows) {
      for (std::int32_t k = starts_[row]; k < starts_[row + 1]; ++k) {
        const std::int64_t point = sorted[k].point, place = point * corners + taken[point]++;
        cells[place] = row;
        weights[place] = sorted[k].weight;
      }
    }
    tables_.column_cells = uploaded(cells, "corners");
    tables_.column_weights = in_field_type(weights, "weights");
  }

  void add_spans(std::span<const Weight> sorted, std::int64_t points) {
    const std::int64_t runs = std::min(16 * ranks_of(*field_.grid).count, 1024);
    const auto start = [&](std::int64_t count) {
      Spans spans{ceil_div(count, runs)};
      spans.lows.assign(ceil_div(count, spans.run), std::numeric_limits<std::int32_t>::max());
      spans.highs.resize(spans.lows.size());
      return spans;
    };
    const auto include = [](Spans& spans, std::int64_t place, std::int64_t other) {
      std::int32_t &low = spans.lows[place / spans.run], &high = spans.highs[place / spans.run];
      low = std::min(low, static_cast<std::int32_t>(other));
      high = std::max(high, static_cast<std::int32_t>(other));
    };
    tables_.points_of_rows = start(tables_.cells);
    tables_.rows_of_points = start(points);
    for (std::int64_t row = 0; row < tables_.cells; ++row) {
      for (std::int32_t k = starts_[row]; k < starts_[row + 1]; ++k) {
        include(tables_.points_of_rows, row, sorted[k].point);
        include(tables_.rows_of_points, sorted[k].point, row);
      }
    }
  }

  void add_cells() {
    constexpr std::int64_t most = std::numeric_limits<std::int32_t>::max();
    const int rank = field_.shape.rank;
    CellTable table = coordinates_of(cells_, rank);
    if (is_distributed(*field_.grid)) {
      const auto owner = [&](const Coordinates& cell) { return owner_of(cell); };
      for (int k = 0; k <= ranks_of(*field_.grid).count; ++k)
        tables_.rank_starts.push_back(std::ranges::lower_bound(cells_, k, {}, owner) -
                                      cells_.begin());
    } else if (rank <= 3) {
      tables_.lookup = add_lookup(table, cells_, rank);
    }
    if (std::max(std::ssize(table), std::ranges::max(field_.shape.extents)) > most)
      fail(where_, "{} is too large for these points: their tables have 32 bits", describe(field_));
    tables_.cells = std::ssize(cells_);
    tables_.cell_table = uploaded(table, "cells");
    for (const Coordinates& cell : cells_) {
      for (int axis = 0; axis < rank; ++axis)
        tables_.meets_ends[axis] |= cell[axis] == 0 || cell[axis] == field_.shape[axis] - 1;
    }
  }

  const View& field_;
  const Device& device_;
  Where where_;
  Tables tables_;
  std::vector<Coordinates> cells_;
  std::vector<std::int32_t> starts_;
};

}  // namespace
}  // namespace points

PointSet::PointSet(const Device& device, int rank, std::vector<double> coordinates, Where where)
    : coordinates_(std::move(coordinates)) {
  algorithms::require_outside_kernel("Points", where);
  const std::int64_t count = std::ssize(coordinates_) / rank;
  if (count > points::max_points)
    fail(where, "there are {} points, and the limit is {}", count, points::max_points);
  const auto bad =
      std::ranges::find_if_not(coordinates_, [](double x) { return std::isfinite(x); });
  if (const std::int64_t point = (bad - coordinates_.begin()) / rank; point < count) {
    fail(where, "point {}, at ({}), lies outside any field: a coordinate is NaN or infinite", point,
         fmt::join(std::span(coordinates_).subspan(point * rank, rank), ", "));
  }
  run_unrecorded([&] { numbers_ = make_field(device, {}, {&count, 1}, {}, where); });
  set_name(numbers_, "points");
}

const points::Tables& PointSet::tables_for(const View& field, Where where) {
  check_same_device(*field.grid, *numbers_->grid, where);
  Kind kind{points::Frame(field), loaded_type(field.placement.type), {}, {}};
  if (is_distributed(*field.grid)) {
    kind.grid = field.grid->shape;
    kind.axes = field.placement.axes;
  }
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(known_, kind, &std::pair<Kind, points::Tables>::first);
  if (found != known_.end()) return found->second;
  run_unrecorded([&] {
    known_.emplace_back(kind,
                        points::TableMaker(field, device_of(numbers_), where).make(coordinates_));
  });
  return known_.back().second;
}

}  // namespace heddle::detail
