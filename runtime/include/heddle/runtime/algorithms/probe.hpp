// Time series, recorded in a Program's body. The last axis of `series` is time: each step writes
// at `step_index()` modulo its length, so a long run can be read a batch at a time. A run that
// would overwrite a sample that nothing has read throws before it starts.
#pragma once

#include <heddle/runtime/algorithms/writable.hpp>
#include <vector>

namespace heddle {
namespace detail {

void submit_probe(const ViewRef& series, const NodeRef& values, Where where);
/// `cells` holds the coordinates of one cell after another.
void submit_cell_probe(const ViewRef& series, const ViewRef& field, Integers cells, Where where);

}  // namespace detail

/// `series` has one axis more than `values`: an `Array` for a `Scalar`, two axes for a line.
template <detail::WritableField F>
void probe(F&& series, const detail::AssignedTo<F>& values) {
  detail::submit_probe(detail::Inside::handle(series), values.value, values.where);
}

/// One cell of `field`.
template <detail::WritableArray F, int N>
void probe(F&& series, const Field<detail::Cell<F>, N>& field,
           const std::type_identity_t<detail::PerAxis<N>>& cell,
           detail::Where where = detail::Where::current()) {
  using namespace detail;
  submit_cell_probe(Inside::handle(series), Inside::handle(field), cell, where);
}

/// Several cells of `field`. `series` has the shape `{cells.size(), steps}`.
template <detail::WritableField F, int N>
  requires(detail::rank_of<std::remove_reference_t<F>> == 2)
void probe(F&& series, const Field<detail::Cell<F>, N>& field,
           const std::vector<std::array<std::int64_t, std::size_t{N}>>& cells,
           detail::Where where = detail::Where::current()) {
  using namespace detail;
  std::vector<std::int64_t> coordinates;
  for (const auto& cell : cells) coordinates.insert(coordinates.end(), cell.begin(), cell.end());
  submit_cell_probe(Inside::handle(series), Inside::handle(field), coordinates, where);
}

}  // namespace heddle
