#include <heddle/runtime/algorithms/probe.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "runtime/algorithms/cells.hpp"

namespace heddle::detail {
namespace algorithms {
namespace {

/// The shape of what one step records.
Shape sample_shape(const ViewRef& series, Where where) {
  require_outside_kernel("probe", where);
  if (!is_recording_program()) fail(where, "probe belongs in a Program's body, which has steps");
  Shape shape = live(series, where).shape;
  if (shape[--shape.rank] == 0) fail(where, "{} has room for no step", describe(*series));
  shape.extents[shape.rank] = 1;
  return shape;
}

void record_samples(const ViewRef& series, Callback<Value(const Values&)> sample, Where where) {
  const Shape shape = sample_shape(series, where);
  const auto store = [&](const Values& cell) {
    Values place = cell;
    place.push_back(Value(step_index_node(where)) % series->shape[shape.rank]);
    Memory(series).store(place, sample(cell));
  };
  for_each_cell(shape, store, where);
}

}  // namespace
}  // namespace algorithms

void submit_probe(const ViewRef& series, const NodeRef& values, Where where) {
  using algorithms::Cells;
  const Shape shape = algorithms::sample_shape(series, where);
  const Shape given = values->shaped != nullptr ? values->shaped->shape : Shape{};
  if (given != shape) {
    fail(where, "shapes differ: {} holds {} for each step, but the probe gives {}",
         describe(*series), describe(shape), describe(given));
  }
  const Cells source(values, *series, Cells::Writes::any_cell, where);
  const auto sample = [&](const algorithms::Values& cell) { return source.at(cell); };
  algorithms::record_samples(series, sample, where);
}

void submit_cell_probe(const ViewRef& series, const ViewRef& field, Integers cells, Where where) {
  using algorithms::Cells;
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

  const Cells source(make_read(field), *series, Cells::Writes::any_cell, where);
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
