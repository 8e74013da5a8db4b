#include <heddle/runtime/algorithms/prefix_sum.hpp>

#include "elements/fail.hpp"
#include "elements/substitute.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/algorithms/exact_totals.hpp"
#include "runtime/algorithms/floating_scan.hpp"
#include "runtime/algorithms/launch_shape.hpp"
#include "runtime/algorithms/scan.hpp"

namespace heddle::detail {
namespace algorithms {
namespace {

void sum_floats(Prefix prefix, const ViewRef& result, const NodeRef& values, Where where) {
  const CellReader terms(values, *result, CellReader::Writes::same_cell, where);
  const auto term = [&](const Value& i) { return terms.at({i}); };
  submit_floating_scan(device_of(result),
                       {result->shape[0], values->type, prefix, term, result, where});
}

/// The transpose sums from the other end.
void sum_floats_backwards(Prefix prefix, const ViewRef& result, const ViewRef& values,
                          Where where) {
  const std::int64_t count = result->shape[0];
  const Type type = values->placement.type;
  const ViewRef sums = workspace(device_of(result), type, count);
  const auto term = [&](const Value& i) { return Memory(values)[count - 1 - i.as(Type::i64)]; };
  submit_floating_scan(device_of(result), {count, type, prefix, term, sums, where});
  const auto reverse = [&](const Values& cell) {
    Memory(result).store(cell, Memory(sums)[count - 1 - cell[0]]);
  };
  for_each_cell(result->shape, reverse, where);
}

}  // namespace
}  // namespace algorithms

void submit_prefix_sum(Prefix prefix, const ViewRef& result, const NodeRef& values, Where where) {
  using algorithms::CellReader;
  using algorithms::Value;
  const View& target = algorithms::writable(result, where);
  if (algorithms::shape_of(values, "a prefix sum", where) != target.shape) {
    fail(where, "shapes differ: {} is to hold the prefix sum of an expression of {}",
         describe(target), describe(*values->shaped));
  }
  if (target.shape[0] == 0) return;

  if (is_floating(values->type)) {
    const auto apply = [=](const Substitute::Application& map) {
      map.is_transposed ? algorithms::sum_floats_backwards(prefix, map.to[0], map.from[0], where)
                        : algorithms::sum_floats(prefix, map.to[0], make_read(map.from[0]), where);
    };
    return record_with({{result}, {values}, apply, target.shape},
                       [&] { algorithms::sum_floats(prefix, result, values, where); });
  }
  const CellReader terms(values, target, CellReader::Writes::same_cell, where);
  const auto term = [&](const Value& i) { return terms.at({i}); };

  const auto emit = [&](const Value& i, const Value& before, const Value& own) {
    const Value is_last = i == algorithms::argument(target.shape[0] - 1);
    algorithms::Memory(result).store({i}, exact_prefix(prefix, before, own, is_last));
  };
  algorithms::submit_scan(device_of(result), {target.shape[0], values->type, term, emit, where});
}

ViewRef submit_compaction(const ViewRef& result, const NodeRef& values, const NodeRef& keep,
                          Where where) {
  using algorithms::argument;
  using algorithms::CellReader;
  using algorithms::Memory;
  using algorithms::Value;
  const View& target = algorithms::writable(result, where);
  const Shape& shape = algorithms::shape_of(keep, "the condition of compact", where);
  if (values->shaped != nullptr && values->shaped->shape != shape) {
    fail(where, "shapes differ: compact has values of {} and a condition of {}",
         describe(*values->shaped), describe(*keep->shaped));
  }
  const Device device = device_of(result);
  ViewRef count = make_scalar(device, Type::i64);
  if (shape.cells() == 0) {
    assign(count, Value(0).node(), where);
    return count;
  }

  const CellReader kept(keep, target, CellReader::Writes::any_cell, where);
  const CellReader source(values, target, CellReader::Writes::any_cell, where, keep);
  const Type counter = algorithms::counter_type(shape.cells());
  const auto cell = [&](const Value& i) { return algorithms::cell_at(i, shape.used()); };
  const auto term = [&](const Value& i) { return kept.at(cell(i)).as(counter); };
  const auto emit = [&](const Value& i, const Value& before, const Value& own) {
    const Value room = argument(target.shape[0]);
    when((own == 1) & (before.as(Type::i64) < room),
         [&] { Memory(result).store({before}, source.at(cell(i))); });
    when(i == argument(shape.cells() - 1), [&] {
      const Value total = (before + own).as(Type::i64);
      Memory(count).store({}, required(total, total <= room, Requirement::has_room));
    });
  };
  algorithms::submit_scan(device, {shape.cells(), counter, term, emit, where});
  return count;
}

}  // namespace heddle::detail
