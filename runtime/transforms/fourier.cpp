#include "runtime/transforms/fourier.hpp"

#include <algorithm>
#include <heddle/solvers/transforms.hpp>

#include "elements/fail.hpp"
#include "elements/recorder.hpp"
#include "elements/substitute.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/distributed/hooks.hpp"

namespace heddle::detail {
namespace transforms {
namespace {

using algorithms::CellReader;
using algorithms::choose;
using algorithms::Memory;

Type computed_type(const Parts& parts) { return loaded_type(parts[0]->placement.type); }

void assign_scaled(const Parts& target, const Values& values, double scale, Where where) {
  std::vector<Assignment> assignments;
  for (std::size_t k = 0; k < target.size(); ++k)
    assignments.push_back({target[k], (scale == 1 ? values[k] : values[k] * scale).node()});
  assign(assignments, where);
}

/// The fields that hold the values, if those are no more than that, and the library could read them
/// while it writes `result`.
std::optional<Parts> fields_holding(const Values& values, const Parts& result) {
  Parts fields;
  for (const Value& value : values) {
    const NodeRef& node = value.node();
    if (node->op != Op::read || node->shaped == nullptr ||
        !CellReader::reads_directly(node, **node->view(), CellReader::Writes::same_cell))
      return std::nullopt;
    fields.push_back(*node->view());
  }
  const auto is_same = [](const ViewRef& a, const ViewRef& b) {
    return a->grid == b->grid && a->placement == b->placement;
  };
  const auto is_written = [&](const ViewRef& field) {
    return std::ranges::any_of(result, [&](auto& part) { return part->grid == field->grid; });
  };
  if (!std::ranges::equal(fields, result, is_same) && std::ranges::any_of(fields, is_written))
    return std::nullopt;
  return is_reachable(fields) ? std::optional(fields) : std::nullopt;
}

bool try_library(FourierKind kind, const Parts& from, const Parts& to, bool divides,
                 const Caller& caller) {
  const auto call = LibraryCall::plan(kind, from, to, divides, caller);
  if (call) call->submit();
  return call.has_value();
}

/// A real transform, into `result` itself if the library can reach that.
bool try_library_into(FourierKind kind, const Parts& from, const Parts& result,
                      const Caller& caller) {
  if (try_library(kind, from, result, false, caller)) return true;
  const WorkField work(device_of(result[0]), computed_type(result), static_cast<int>(result.size()),
                       result[0]->shape);
  if (!try_library(kind, from, work.parts(), false, caller)) return false;
  assign_scaled(result, values_of(work.parts()), 1, caller.where);
  return true;
}

/// Copies the values to `cells`, and transforms those into `result`.
bool try_through(FourierKind kind, const Parts& cells, const Parts& result, const Values& values,
                 double scale, const Caller& caller) {
  const auto call = LibraryCall::plan(kind, cells, result, false, caller);
  if (!call) return false;
  assign_scaled(cells, values, scale, caller.where);
  call->submit();
  return true;
}

/// For one cell there is nothing to do. Throws if the library has no plan that is right.
void transform_in_work(FourierKind kind, const WorkField& work, const Values& values, double scale,
                       const Caller& caller) {
  const View& cells = *work.parts()[0];
  if (cells.shape.cells() == 1) return assign_scaled(work.parts(), values, scale, caller.where);
  if (try_through(kind, work.parts(), work.parts(), values, scale, caller)) return;
  fail(caller.where, "{} is refused: the library of {} gives wrong values for {}", caller.name,
       storage_of(*cells.grid).device->info().name, describe(cells.shape));
}

Parts first_cells(const Parts& parts, const Shape& shape) {
  Parts boxes;
  for (const ViewRef& part : parts)
    boxes.push_back(box_view(part, Coordinates{}, shape.extents, {}));
  return boxes;
}

/// The first plane along x, and the last if `length` is even, hold each wave and its opposite.
/// NumPy ignores what is not conjugate between the two, and the libraries do not.
void make_conjugate(const Parts& spectrum, std::int64_t length, Where where) {
  const Shape& shape = spectrum[0]->shape;
  Shape planes = shape;
  planes.extents[0] = 2 - length % 2;
  const auto average = [&](Values cell) {
    cell[0] = cell[0] * (length / 2);
    Values opposite = cell;
    Value lead = Value(0).as(Type::i64);
    for (int axis = 1; axis < shape.rank; ++axis) {
      opposite[axis] = choose(cell[axis] == 0, cell[axis], shape[axis] - cell[axis]);
      lead = lead * shape[axis] + cell[axis] - opposite[axis];
    }
    algorithms::when(lead <= 0, [&] {
      const Memory re(spectrum[0]), im(spectrum[1]);
      const Value even = (re.load(cell) + re.load(opposite)) * 0.5;
      const Value odd = (im.load(cell) - im.load(opposite)) * 0.5;
      re.store(opposite, even);
      im.store(opposite, -odd);
      re.store(cell, even);
      im.store(cell, odd);
    });
  };
  algorithms::for_each_cell(planes, average, where);
}

/// The part of all the waves of `signal` that a cell of its half spectrum stands for.
Value share_of_waves(const ViewRef& half, const Shape& signal) {
  const Value one = Value(1 / static_cast<double>(signal.cells())).as(half->placement.type);
  return choose(Value(make_coordinate(half, 0)) * 2 % signal[0] == 0, one, one * 2);
}

}  // namespace

void check_transform(const Parts& result, const Values& values, const Shape& shape,
                     const Caller& caller) {
  const auto [name, where] = caller;
  algorithms::require_outside_kernel(name, where);
  const View& target = algorithms::writable(result[0], where);
  const DeviceState& device = *storage_of(*target.grid).device;
  if (is_on_ranks(*target.grid)) {
    fail(where, "{} does not work on a distributed device, such as that of {}: use a plain one",
         name, describe(target));
  }
  if (device.target().architecture == Architecture::fpga)
    fail(where, "{} does not work on an FPGA, such as {}", name, device.info().name);
  for (const Value& value : values) {
    check_origin(*value.node(), where);
    const View* shaped = value.node()->shaped;
    if (shaped == nullptr) continue;
    check_same_device(*target.grid, *shaped->grid, where);
    if (shaped->shape != shape) {
      fail(where, "shapes differ: {} into {} takes an expression of {}, not of {}", name,
           describe(target), describe(shape), describe(*shaped));
    }
  }
}

Values values_of(const Parts& parts) {
  Values values;
  for (const ViewRef& part : parts) values.emplace_back(make_read(part));
  return values;
}

Shape halved(Shape shape) {
  if (shape[0] > 0) shape.extents[0] = shape[0] / 2 + 1;
  return shape;
}

void complex_transform(FourierKind kind, const Parts& result, const Values& values,
                       const Caller& caller) {
  const Shape& shape = result[0]->shape;
  const bool divides = kind == FourierKind::inverse;
  const double scale = divides ? 1 / static_cast<double>(shape.cells()) : 1;
  if (shape.cells() == 1) return assign_scaled(result, values, 1, caller.where);
  const auto fields = fields_holding(values, result);
  if (fields && try_library(kind, *fields, result, divides, caller)) return;
  if (try_through(kind, result, result, values, scale, caller)) return;
  const WorkField work(device_of(result[0]), computed_type(result), 2, shape);
  if (try_through(kind, work.parts(), result, values, scale, caller)) return;
  transform_in_work(kind, work, values, scale, caller);
  assign_scaled(result, values_of(work.parts()), 1, caller.where);
}

void real_transform(const Parts& result, const Value& values, const Caller& caller) {
  constexpr FourierKind kind = FourierKind::real_forward;
  const Device device = device_of(result[0]);
  const Shape shape = values.node()->shaped->shape;
  Value signal = values;
  std::optional<WorkField> copy;
  if (shape[0] > 1) {
    const auto field = fields_holding({values}, result);
    if (field && try_library_into(kind, *field, result, caller)) return;
    const Parts& dense = copy.emplace(device, values.type(), 1, shape).parts();
    assign_scaled(dense, {values}, 1, caller.where);
    if (try_library_into(kind, dense, result, caller)) return;
    signal = values_of(dense)[0];
  }
  const WorkField whole(device, values.type(), 2, shape);
  transform_in_work(FourierKind::forward, whole, {signal, Value(0).as(values.type())}, 1, caller);
  assign_scaled(result, values_of(first_cells(whole.parts(), halved(shape))), 1, caller.where);
}

void real_from_spectrum(const ViewRef& result, const WorkField& spectrum, const Caller& caller) {
  const Shape& shape = result->shape;
  const Parts& half = spectrum.parts();
  if (shape[0] > 1 && try_library_into(FourierKind::real_inverse, half, {result}, caller)) return;
  // The real part of a wave is that of its opposite, so the stored one counts for both.
  const Type type = computed_type(half);
  const WorkField whole(device_of(result), type, 2, shape);
  const Value zero = Value(0).as(type), x = make_coordinate(half[0], 0);
  const Value waves = choose(x * 2 % shape[0] == 0, Value(1).as(type), 2);
  assign_scaled(whole.parts(), {zero, zero}, 1, caller.where);
  const Values stored = values_of(half);
  assign_scaled(first_cells(whole.parts(), halved(shape)), {stored[0] * waves, stored[1] * waves},
                1, caller.where);
  transform_in_work(FourierKind::inverse, whole, values_of(whole.parts()), 1, caller);
  assign(result, make_read(whole.parts()[0]), caller.where);
}

}  // namespace transforms

void submit_fft(Direction direction, const std::vector<ViewRef>& result, const Leaves& values) {
  using namespace transforms;
  const bool is_inverse = direction == Direction::inverse;
  const Caller caller{is_inverse ? "inverse_fft" : "fft", values.where};
  const Values parts(values.nodes.begin(), values.nodes.end());
  check_transform(result, parts, result[0]->shape, caller);
  if (result[0]->shape.cells() == 0) return;
  const auto apply = [=](const Substitute::Application& map) {
    const auto cells = static_cast<double>(map.to[0]->shape.cells());
    Values from = values_of({map.from.begin(), map.from.end()});
    for (Value& part : from)
      part = map.is_transposed ? part * (is_inverse ? 1 / cells : cells) : part;
    complex_transform(is_inverse != map.is_transposed ? FourierKind::inverse : FourierKind::forward,
                      {map.to.begin(), map.to.end()}, from, caller);
  };
  record_with({result, {values.nodes.begin(), values.nodes.end()}, apply, result[0]->shape}, [&] {
    complex_transform(is_inverse ? FourierKind::inverse : FourierKind::forward, result, parts,
                      caller);
  });
}

void submit_real_fft(const std::vector<ViewRef>& result, const NodeRef& values, Where where) {
  using namespace transforms;
  const Caller caller{"real_fft", where};
  const Shape& shape = algorithms::shape_of(values, caller.name, where);
  check_transform(result, {values}, shape, caller);
  if (result[0]->shape != halved(shape)) {
    fail(where, "shapes differ: real_fft of {} gives {}, but the result is {}", describe(shape),
         describe(halved(shape)), describe(*result[0]));
  }
  if (shape.cells() == 0) return;
  const auto apply = [=](const Substitute::Application& map) {
    if (!map.is_transposed)
      return submit_real_fft({map.to.begin(), map.to.end()}, make_read(map.from[0]), where);
    Leaves spectrum{{}, where};
    for (const ViewRef& part : map.from)
      spectrum.nodes.push_back((make_read(part) / share_of_waves(part, map.to[0]->shape)).node());
    submit_inverse_real_fft(map.to[0], spectrum);
  };
  record_with({result, {values}, apply, shape}, [&] { real_transform(result, values, caller); });
}

void submit_inverse_real_fft(const ViewRef& result, const Leaves& values) {
  using namespace transforms;
  const Caller caller{"inverse_real_fft", values.where};
  const Shape& shape = live(result, caller.where).shape;
  const Values parts(values.nodes.begin(), values.nodes.end());
  check_transform({result}, parts, halved(shape), caller);
  if (shape.cells() == 0) return;
  const auto apply = [where = caller.where](const Substitute::Application& map) {
    if (!map.is_transposed)
      return submit_inverse_real_fft(map.to[0],
                                     {{make_read(map.from[0]), make_read(map.from[1])}, where});
    submit_real_fft({map.to.begin(), map.to.end()}, make_read(map.from[0]), where);
    for (const ViewRef& part : map.to)
      assign(part, (make_read(part) * share_of_waves(part, map.from[0]->shape)).node(), where);
  };
  record_with({{result}, {values.nodes.begin(), values.nodes.end()}, apply, halved(shape)}, [&] {
    const WorkField spectrum(device_of(result), parts[0].type(), 2, halved(shape));
    assign_scaled(spectrum.parts(), parts, 1 / static_cast<double>(shape.cells()), caller.where);
    make_conjugate(spectrum.parts(), shape[0], caller.where);
    real_from_spectrum(result, spectrum, caller);
  });
}

}  // namespace heddle::detail
