// Points, and their tables on the device for each kind of field that they have met.
#pragma once

#include <deque>
#include <heddle/runtime/view_ref.hpp>
#include <mutex>

#include "elements/handover.hpp"
#include "runtime/points/weights.hpp"

namespace heddle::detail {
namespace points {

/// For each run of so many rows or columns, the least and the greatest of the other kind that have
/// weights there. It changes no subscript, but shows which values a rank's items need.
struct Spans {
  std::int64_t run = 0;  // or 0, on one device
  std::vector<std::int32_t> lows = {}, highs = {};
};

/// The matrix of weights, with a row for each listed cell and a column for each point.
struct Tables {
  std::int64_t cells = 0;
  ViewRef cell_table;
  std::optional<CellLookup> lookup;
  std::vector<std::int64_t> rank_starts;
  /// Where each row starts, and where the last ends; each entry's point and weight; each row's sum.
  ViewRef row_starts, row_points, row_weights, row_sums;
  /// Each column has a place for every corner of a cell. Those that it does not need have weight 0.
  ViewRef column_cells, column_weights;
  Spans points_of_rows, rows_of_points;
  /// Along which axes a listed cell is an outermost one, and a point lies beyond those.
  std::array<bool, max_rank> meets_ends{}, passes_ends{};
};

}  // namespace points

class PointSet {
 public:
  PointSet(const Device& device, int rank, std::vector<double> coordinates, Where where);

  std::int64_t size() const { return numbers_->shape[0]; }
  /// It has a cell for each point.
  const ViewRef& numbers() const { return numbers_; }
  /// There must be a point. Throws if one lies outside the field.
  const points::Tables& tables_for(const View& field, Where where);

 private:
  struct Kind {
    points::Frame frame;
    Type type;
    /// Which say who owns each cell, on a distributed device.
    Shape grid;
    std::array<AxisMap, max_rank> axes;

    bool operator==(const Kind&) const = default;
  };

  std::vector<double> coordinates_;
  ViewRef numbers_;
  std::mutex mutex_;
  std::deque<std::pair<Kind, points::Tables>> known_;
};

}  // namespace heddle::detail
