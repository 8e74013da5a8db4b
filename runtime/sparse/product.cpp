// The product of a sparse matrix and a vector: a kernel for each level.
#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "elements/substitute.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/memory/storage.hpp"
#include "runtime/sparse/slices.hpp"

namespace heddle::detail {
namespace algorithms {
namespace {

/// A GPU's item hides the wait for memory by loading several entries before it uses the first.
std::int64_t entries_at_once(const SparseLevel& level, std::int64_t height) {
  constexpr std::int64_t most = 8;
  return height == 1 ? 1 : ceil_div(level.mean_width, ceil_div(level.mean_width, most));
}

/// The order of the terms is that of the entries, whatever the height.
Value sum_of_piece(const SparseLevel& level, std::int64_t height, const Value& piece,
                   const CellReader& vector) {
  const Memory starts = level.slice_starts, columns = level.columns, values = level.values;
  const Type type = level.values->placement.type;
  const std::int64_t at_once = entries_at_once(level, height);
  const Value end = starts[piece / height + 1];
  const Value begin = starts[piece / height] + (piece % height).as(end.type());
  const Variable total(Value(0).as(type));
  loop(begin, end, at_once * height, [&](const Value& counter) {
    const Value first = counter.as(end.type());
    Values is_real, indices, factors, cells;
    for (std::int64_t k = 0; k < at_once; ++k) {
      const Value is_inside =
          k == 0 ? Value(make_constant(Type::boolean, Number(1))) : first + k * height < end;
      const Value place = choose(is_inside, first + k * height, first);
      indices.push_back(columns[place]);
      factors.push_back(values[place]);
      is_real.push_back(height == 1 ? is_inside : is_inside & (padding_column < indices.back()));
    }
    for (std::int64_t k = 0; k < at_once; ++k)
      cells.push_back(vector.at({choose(is_real[k], indices[k], 0)}));
    // Padding is left out rather than multiplied, since the vector may hold NaN.
    Value sum = total.get();
    for (std::int64_t k = 0; k < at_once; ++k) {
      const Value more = make_op(Op::fma, type, factors[k].node(), cells[k].node(), sum.node());
      sum = choose(is_real[k], more, sum);
    }
    total.set(sum);
  });
  return total.get();
}

void multiply_level(const SparseLevel& level, std::int64_t height, const CellReader& vector,
                    const ViewRef& result, const ViewRef& partial_sums, Where where) {
  const auto for_piece = [&](const Values& cell) {
    const Value target = level.targets ? Memory(level.targets)[cell[0]] : cell[0];
    const Value sum = sum_of_piece(level, height, cell[0], vector);
    const auto finish_row = [&] { Memory(result).store({target}, sum); };
    if (!level.has_parts) return finish_row();
    when(target < 0, [&] { Memory(partial_sums).store({-1 - target}, sum); }).else_(finish_row);
  };
  Shape pieces{1};
  pieces.extents[0] = level.pieces;
  for_each_cell(pieces, for_piece, where);
}

void check_vector(const StoredMatrix& matrix, const Node& vector, Where where) {
  require_outside_kernel("a sparse product", where);
  check_origin(vector, where);
  const View* shaped = vector.shaped;
  if (shaped == nullptr || shaped->shape.rank != 1 || shaped->shape[0] != matrix.columns) {
    fail(where, "shapes differ: a sparse matrix of {} x {} multiplies an Array of {}, not {}",
         matrix.rows, matrix.columns, matrix.columns,
         shaped == nullptr ? "one value" : "an expression of " + describe(*shaped));
  }
  check_same_device(*matrix.diagonal->grid, *shaped->grid, where);
}

void multiply_into(const ViewRef& result, const StoredMatrix& matrix, const NodeRef& vector,
                   Where where) {
  if (matrix.levels.empty()) return assign(result, make_constant(vector->type, {}), where);
  // A formula is stored, or it would be computed again for each entry of its column.
  const NodeRef stored = vector->op == Op::read ? vector : make_read(evaluated(vector, where));
  const CellReader given(stored, *result, CellReader::Writes::any_cell, where);
  const ViewRef partial_sums = matrix.partial_sums > 0
                                   ? workspace(device_of(result), vector->type, matrix.partial_sums)
                                   : nullptr;
  for (const SparseLevel& level : matrix.levels) {
    const bool is_first = &level == &matrix.levels.front();
    multiply_level(level, matrix.height, is_first ? given : CellReader(partial_sums), result,
                   partial_sums, where);
  }
}

}  // namespace
}  // namespace algorithms

NodeRef sparse_product(const StoredMatrix& matrix, const NodeRef& vector, Where where) {
  using namespace algorithms;
  check_vector(matrix, *vector, where);
  const ViewRef result = workspace(device_of(matrix.diagonal), vector->type, matrix.rows);
  const auto apply = [matrix, where](const Substitute::Application& map) {
    multiply_into(map.to[0], map.is_transposed ? transpose_of(matrix, where) : matrix,
                  make_read(map.from[0]), where);
  };
  record_with({{result}, {vector}, apply, vector->shaped->shape},
              [&] { multiply_into(result, matrix, vector, where); });
  return make_read(result);
}

NodeRef sparse_diagonal(const StoredMatrix& matrix) { return make_read(matrix.diagonal); }

}  // namespace heddle::detail
