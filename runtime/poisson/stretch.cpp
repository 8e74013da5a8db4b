#include "runtime/poisson/stretch.hpp"

#include "elements/recorder.hpp"
#include "elements/types.hpp"

namespace heddle::detail::algorithms::poisson {

Stretch::Stretch(const AxisCells& cells, const Device& device, Type type, Where where) {
  for (std::int64_t i = 0; i < cells.cells; ++i)
    widths.push_back((cells.faces[i + 1] - cells.faces[i]) / cells.spacing());
  std::vector<double> continued = widths;
  continued.push_back(cells.is_periodic ? widths.front() : widths.back());
  double before = cells.is_periodic ? widths.back() : widths.front();
  for (const double width : continued) gaps.push_back((std::exchange(before, width) + width) / 2);

  const auto table_of = [&](const std::vector<double>& values) {
    return constant_table(device, type, std::array{cells.cells + 1}, values, where);
  };
  const auto inverses = [](std::vector<double> values) {
    for (double& value : values) value = 1 / value;
    return values;
  };
  width_table = table_of(continued);
  inverse_widths = table_of(inverses(continued));
  inverse_gaps = table_of(inverses(gaps));
}

ViewRef constant_table(const Device& device, Type type, Integers extents,
                       const std::vector<double>& values, Where where) {
  ViewRef table;
  run_unrecorded([&] {
    table = make_field(device, {type, size_of(type)}, extents, Boundary::none(), where);
    if (type == Type::f64) return write_cells(table, values.data(), std::ssize(values), where);
    const std::vector<float> singles(values.begin(), values.end());
    write_cells(table, singles.data(), std::ssize(singles), where);
  });
  return table;
}

}  // namespace heddle::detail::algorithms::poisson
