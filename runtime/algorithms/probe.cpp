#include <heddle/runtime/algorithms/probe.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/series.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace algorithms {

Shape sample_shape(const ViewRef& series, Where where) {
  require_outside_kernel("probe", where);
  const Nesting around = nesting();
  if (!around.is_in_program) fail(where, "probe belongs in a Program's body, which has steps");
  if (around.is_in_loop)
    fail(where,
         "a probe has one slot for a step, so it cannot stand in a loop: put it after the "
         "repeat_until");
  Shape shape = writable(series, where).shape;
  if (shape[--shape.rank] == 0) fail(where, "{} has room for no step", describe(*series));
  shape.extents[shape.rank] = 1;
  return shape;
}

Value present_slot(const View& series, Where where) {
  const Value step = step_index_node(where);
  const std::int64_t period = nesting().period;
  return (period > 1 ? step / period : step) % series.shape[series.shape.rank - 1];
}

namespace {

void record_samples(const ViewRef& series, Callback<Value(const Values&)> sample, Where where) {
  const Shape shape = sample_shape(series, where);
  const auto store = [&](const Values& cell) {
    Values place = cell;
    place.push_back(present_slot(*series, where));
    Memory(series).store(place, sample(cell));
  };
  for_each_cell(shape, store, where);
  if (shape.cells() > 0) note_probe(series, where);
}

/// The listed cells, side by side, so that no rank has to hold the box around them.
NodeRef collected(const ViewRef& field, Integers cells, const Shape& shape, Where where) {
  const int rank = field->shape.rank;
  const ViewRef all =
      workspace(device_of(field), loaded_type(field->placement.type), shape.cells());
  for (std::int64_t k = 0; k < shape.cells(); ++k) {
    ViewRef row = field;
    for (int axis = rank; axis-- > 1;) row = slice_view(row, axis, cells[k * rank + axis], where);
    const auto cell_of = [&](const ViewRef& line, std::int64_t x) {
      return box_view(line, std::array{x}, std::array{x + 1}, where);
    };
    assign(cell_of(all, k), make_read(cell_of(row, cells[k * rank])), where);
  }
  return make_read(all);
}

}  // namespace
}  // namespace algorithms

void submit_probe(const ViewRef& series, const NodeRef& values, Where where) {
  using algorithms::CellReader;
  const Shape shape = algorithms::sample_shape(series, where);
  const Shape given = values->shaped != nullptr ? values->shaped->shape : Shape{};
  if (given != shape) {
    fail(where, "shapes differ: {} holds {} for each step, but the probe gives {}",
         describe(*series), describe(shape), describe(given));
  }
  // The rank that has the slot needs the samples, and not all that they are computed from.
  const bool is_computed_first =
      is_distributed(*series->grid) && values->shaped != nullptr && values->op != Op::read;
  const CellReader source(
      is_computed_first ? make_read(algorithms::evaluated(values, where)) : values, *series,
      CellReader::Writes::any_cell, where);
  const auto sample = [&](const algorithms::Values& cell) { return source.at(cell); };
  algorithms::record_samples(series, sample, where);
}

void submit_cell_probe(const ViewRef& series, const ViewRef& field, Integers cells, Where where) {
  using algorithms::CellReader;
  using algorithms::Values;
  const Shape shape = algorithms::sample_shape(series, where);
  const Shape& bounds = live(field, where).shape;
  const int rank = bounds.rank;
  if (std::ssize(cells) != rank * shape.cells()) {
    fail(where, "{} holds {} cells for each step, but the probe lists {}", describe(*series),
         shape.cells(), std::ssize(cells) / rank);
  }
  for (std::int64_t i = 0; i < std::ssize(cells); ++i) {
    if (cells[i] < 0 || cells[i] >= bounds[static_cast<int>(i % rank)]) {
      fail(where, "the probe's cell {} lies outside {}",
           describe(cells.subspan(i - i % rank, rank)), describe(*field));
    }
  }

  if (is_distributed(*series->grid) && shape.rank > 0)
    return submit_probe(series, algorithms::collected(field, cells, shape, where), where);
  const CellReader source(make_read(field), *series, CellReader::Writes::any_cell, where);
  const auto sample = [&](const Values& which) {
    if (which.empty()) return source.at(Values(cells.begin(), cells.end()));
    const algorithms::Memory table = make_table(Type::i64, std::as_bytes(cells));
    Values cell;
    for (int axis = 0; axis < rank; ++axis) cell.push_back(table[which[0] * rank + axis]);
    return source.at(cell);
  };
  algorithms::record_samples(series, sample, where);
}

}  // namespace heddle::detail
