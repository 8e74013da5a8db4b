#include "runtime/algebra/axis_tables.hpp"

#include <cmath>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/memory/storage.hpp"

namespace heddle::detail {
namespace {

/// The cells beyond each wall that have weights, for the differences of differences.
constexpr std::int64_t weight_margin = 64;

double width_at(const AxisCells& cells, std::int64_t i, bool on_faces) {
  const std::int64_t before = on_faces ? i - 1 : i;
  const double width = cells.is_stretched() ? cells.position(before + 1, !on_faces) -
                                                  cells.position(before, !on_faces)
                                            : cells.spacing();
  return on_faces && !cells.is_periodic && (i == 0 || i == cells.cells) ? width / 2 : width;
}

class TableMaker {
 public:
  TableMaker(const View& model, Type type, int axis, Where where)
      : device_(Inside{}, storage_of(*model.grid).device),
        type_(type),
        axis_(axis),
        shared_cells_(model.staggering.domain->axes[axis]),
        on_faces_(model.staggering.is_on_faces(axis)),
        extent_(cells_.extent(on_faces_)),
        where_(where) {}

  /// Its rules give the mirrored cells beyond a wall.
  ViewRef geometry(AxisTable content) const {
    const bool are_positions = content == AxisTable::positions;
    // In the model's own domain it would own itself.
    const Staggering place{std::make_shared<DomainCells>(std::vector{shared_cells_}), on_faces_};
    ViewRef table = make_field(device_, {type_, size_of(type_)}, {&extent_, 1}, Boundary::mirror(),
                               where_, {}, place);
    table->grid->holds_positions = are_positions;
    if (are_positions && !cells_.is_periodic) {
      set_boundary(table, 0, Side::low, Boundary::dirichlet(cells_.low), where_);
      set_boundary(table, 0, Side::high, Boundary::dirichlet(cells_.high), where_);
    }
    std::vector<double> values(extent_);
    for (std::int64_t i = 0; i < extent_; ++i)
      values[i] = are_positions ? cells_.position(i, on_faces_) : width_at(cells_, i, on_faces_);
    fill(table, are_positions ? "position" : "width", values);
    return table;
  }

  /// A row for each weight.
  ViewRef weights(AxisTable content, int order) const {
    const std::int64_t margin = cells_.is_periodic ? 0 : weight_margin;
    const std::int64_t length = extent_ + 2 * margin;
    const ViewRef table =
        make_field(device_, {type_, size_of(type_)}, std::array<std::int64_t, 2>{length, order},
                   cells_.is_periodic ? Boundary::periodic() : Boundary::none(), where_);
    std::vector<double> values(length * order);
    for (std::int64_t i = 0; i < length; ++i) {
      const auto column = staggered_weights(cells_, i - margin, on_faces_, content, order);
      for (int row = 0; row < order; ++row) values[row * length + i] = column[row];
    }
    fill(table, content == AxisTable::average ? "average" : "difference", values);
    return box_view(table, std::array<std::int64_t, 2>{margin, 0},
                    std::array<std::int64_t, 2>{margin + extent_, order}, where_);
  }

 private:
  void fill(const ViewRef& table, const char* name, const std::vector<double>& values) const {
    set_name(table, fmt::format("{}_{}{}", name, "xyz"[axis_], on_faces_ ? "_faces" : ""));
    if (type_ == Type::f64) return write_cells(table, values.data(), std::ssize(values), where_);
    std::vector<float> singles;
    for (const double value : values) {
      if (!std::isfinite(singles.emplace_back(static_cast<float>(value))))
        fail(where_, "axis {} of this Domain needs the number {}, which float does not hold", axis_,
             value);
    }
    write_cells(table, singles.data(), std::ssize(singles), where_);
  }

  Device device_;
  Type type_;
  int axis_;
  std::shared_ptr<const AxisCells> shared_cells_;
  const AxisCells& cells_ = *shared_cells_;
  bool on_faces_;
  std::int64_t extent_;
  Where where_;
};

ViewRef table_for(const View& model, Type type, int axis, AxisTable content, int order,
                  Where where) {
  const DomainCells& domain = *model.staggering.domain;
  const int form = 2 * static_cast<int>(content) + model.staggering.is_on_faces(axis);
  const std::scoped_lock lock(domain.mutex);
  const DomainCells::TableKey key{storage_of(*model.grid).device.get(), type, axis, form, order};
  if (const auto known = domain.tables.find(key); known != domain.tables.end())
    return known->second;
  const TableMaker maker(model, type, axis, where);
  ViewRef table;
  run_unrecorded([&] {
    table = content < AxisTable::average ? maker.geometry(content) : maker.weights(content, order);
  });
  return domain.tables[key] = table;
}

}  // namespace

std::vector<double> staggered_weights(const AxisCells& cells, std::int64_t i, bool on_faces,
                                      AxisTable content, int order) {
  const std::int64_t first = i - order / 2 + (on_faces ? 0 : 1);
  std::vector<double> points(order);
  for (int k = 0; k < order; ++k) {
    points[k] = cells.is_stretched()
                    ? cells.position(first + k, !on_faces) - cells.position(i, on_faces)
                    : k - (order - 1) / 2.0;
  }
  std::vector<double> weights = interpolation_weights(points, 0);
  if (content == AxisTable::average) return weights;
  for (int k = 0; k < order; ++k) {
    long double growth = 0;  // of that point's polynomial, relative to its value
    for (int other = 0; other < order; ++other) growth -= other == k ? 0 : 1.0L / points[other];
    weights[k] *= static_cast<double>(growth / (cells.is_stretched() ? 1 : cells.spacing()));
  }
  return weights;
}

std::vector<NodeRef> table_reads(const View& model, Type type, int axis, AxisTable content,
                                 int order, Where where) {
  const ViewRef table = table_for(model, type, axis, content, order, where);
  std::vector<NodeRef> reads;
  for (std::int64_t row = 0; row < table->shape[1]; ++row) {
    const ViewRef line = table->shape.rank == 1 ? table : slice_view(table, 1, row, where);
    View spread =
        *broadcast_view(line, model.shape.used(), std::array<std::int64_t, 1>{axis}, where);
    spread.staggering = model.staggering;
    reads.push_back(make_read(std::make_shared<const View>(std::move(spread))));
  }
  return reads;
}

}  // namespace heddle::detail
