// A cosine or sine transform is a gather, one Fourier transform over all axes, and another gather.
// Along an axis each gather takes one or two weighted cells, and over several it takes their
// products. Type 1 extends the values by their symmetry. The others reorder them, with the even
// cells first and the odd ones backwards after them (Makhoul, 1980), and a sine is a cosine with
// one end reversed and alternating signs at the other.
#include <heddle/solvers/transforms.hpp>

#include "elements/fail.hpp"
#include "elements/substitute.hpp"
#include "runtime/algorithms/cell_reader.hpp"
#include "runtime/transforms/fourier.hpp"

namespace heddle::detail {
namespace transforms {
namespace {

using algorithms::choose;

/// A complex number, of which one part may be known to be 0.
struct Weight {
  std::optional<Value> re = {}, im = {};
};
using Part = std::optional<Value>;

Part times(const Part& a, const Part& b) { return a && b ? Part(*a * *b) : std::nullopt; }
Part plus(const Part& a, const Part& b) { return a && b ? *a + *b : a ? a : b; }
Part negated(const Part& a) { return a ? Part(-*a) : std::nullopt; }
Weight conjugate(const Weight& a) { return {a.re, negated(a.im)}; }
Weight operator*(const Weight& a, const Weight& b) {
  return {plus(times(a.re, b.re), negated(times(a.im, b.im))),
          plus(times(a.re, b.im), times(a.im, b.re))};
}

struct Tap {
  Value cell;
  Weight weight;
};
using Taps = std::vector<Tap>;

/// The two gathers along one axis.
struct Line {
  bool is_sine;
  int type;
  std::int64_t n;
  Type real;

  /// Of the Fourier transform.
  std::int64_t length() const { return type > 1 ? n : is_sine ? 2 * (n + 1) : 2 * (n - 1); }
  /// What a transform and its transpose multiply by.
  std::int64_t gain() const { return type > 1 ? 2 * n : length(); }

  Taps before(const Value& m) const {
    if (type == 1) return {extended(m)};
    if (type == 3) {
      const Weight turn = conjugate(clockwise(m, 2 * n));
      const Weight of_opposite{{}, choose(m == 0, number(0), -1)};
      return {{reversed(m), turn}, {reversed(opposite(m)), turn * of_opposite}};
    }
    const Value is_even = m < (n + 1) / 2;
    const Value cell = choose(is_even, m * 2, 2 * n - 1 - m * 2);
    const Weight sign{is_sine == (type == 2) ? choose(is_even, number(1), -1) : number(1)};
    return {{cell, type == 2 ? sign : sign * clockwise(m, n)}};
  }

  /// Only the real part of the sum counts, so along x one of two conjugate taps stands for both.
  Taps after(const Value& k, bool is_along_x) const {
    if (type == 1) return {is_sine ? Tap{k + 1, {{}, number(1)}} : Tap{k, {number(1)}}};
    if (type == 3) {
      const Value is_even = k % 2 == 0;
      return {{choose(is_even, k / 2, n - 1 - k / 2),
               {is_sine ? choose(is_even, number(1), -1) : number(1)}}};
    }
    const Value wave = reversed(k);
    const Weight turn = type == 2 ? clockwise(wave, 2 * n) : clockwise(wave * 2 + 1, 4 * n);
    const Value other = type == 2 ? opposite(wave) : n - 1 - wave;
    if (!is_along_x) return {{wave, turn}, {other, conjugate(turn)}};
    const Value is_stored = wave <= n / 2;
    return {{choose(is_stored, wave, other),
             {*turn.re * 2, *turn.im * choose(is_stored, number(2), -2)}}};
  }

 private:
  Value number(int x) const { return Value(x).as(real); }
  Value reversed(const Value& k) const { return is_sine ? n - 1 - k : k; }
  Value opposite(const Value& k) const { return choose(k == 0, k, n - k); }

  /// exp(-i pi k / parts).
  Weight clockwise(const Value& k, std::int64_t parts) const {
    const NodeRef angle = (k.as(real) / parts).node();
    return {make_op(Op::cospi, real, angle), -Value(make_op(Op::sinpi, real, angle))};
  }

  Tap extended(const Value& m) const {
    const Value is_first_half = m * 2 <= length();
    const Value folded = choose(is_first_half, m, length() - m);
    if (!is_sine) return {folded, {number(1)}};
    const Value is_on_wall = folded % (n + 1) == 0;
    return {choose(is_on_wall, 0, folded - 1),
            {choose(is_on_wall, 0, choose(is_first_half, number(1), -1))}};
  }
};

/// Sets each cell of `target` to the sum over the products of each axis's taps.
void gather(const Parts& target, Callback<Taps(int axis, const Value&)> taps_along,
            Callback<Weight(const Values&)> source, double scale, Where where) {
  const auto set_cell = [&](const Values& cell) {
    std::vector<Taps> taps;
    for (std::size_t axis = 0; axis < cell.size(); ++axis)
      taps.push_back(taps_along(static_cast<int>(axis), cell[axis]));
    Values from = cell;
    const auto sum_from = [&](const auto& self, std::size_t axis) -> Weight {
      if (axis == cell.size()) return source(from);
      Weight sum;
      for (const Tap& tap : taps[axis]) {
        from[axis] = tap.cell;
        const Weight term = tap.weight * self(self, axis + 1);
        sum = {plus(sum.re, term.re), plus(sum.im, term.im)};
      }
      return sum;
    };
    const Weight total = sum_from(sum_from, 0);
    for (std::size_t k = 0; k < target.size(); ++k)
      algorithms::Memory(target[k]).store(cell, (k == 0 ? total.re : total.im).value() * scale);
  };
  algorithms::for_each_cell(target[0]->shape, set_cell, where);
}

void transform_lines(const ViewRef& result, const NodeRef& values, const std::vector<Line>& lines,
                     double scale, const Caller& caller) {
  const Device device = device_of(result);
  const int type = lines[0].type;
  Shape shape = result->shape;
  for (int axis = 0; axis < shape.rank; ++axis) shape.extents[axis] = lines[axis].length();

  const WorkField input(device, values->type, type <= 2 ? 1 : 2, type == 3 ? halved(shape) : shape);
  const algorithms::CellReader reader(values, *input.parts()[0],
                                      algorithms::CellReader::Writes::any_cell, caller.where);
  gather(
      input.parts(), [&](int axis, const Value& m) { return lines[axis].before(m); },
      [&](const Values& cell) { return Weight{reader.at(cell)}; }, 1, caller.where);

  std::optional<WorkField> apart;
  if (type != 4)
    apart.emplace(device, values->type, type == 3 ? 1 : 2, type == 3 ? shape : halved(shape));
  const Parts& output = apart ? apart->parts() : input.parts();
  if (type <= 2) real_transform(output, values_of(input.parts())[0], caller);
  if (type == 3) real_from_spectrum(output[0], input, caller);
  if (type == 4) complex_transform(FourierKind::forward, output, values_of(output), caller);

  const auto transformed = [&](const Values& cell) {
    Weight value{algorithms::Memory(output[0]).load(cell)};
    if (output.size() == 2) value.im = algorithms::Memory(output[1]).load(cell);
    return value;
  };
  gather(
      {result}, [&](int axis, const Value& k) { return lines[axis].after(k, axis == 0); },
      transformed, scale, caller.where);
}

/// Each is a symmetric matrix, but that types 1 and 3 give some ends of a line half the weight.
void transpose_lines(const ViewRef& to, const ViewRef& from, std::vector<Line> lines, double scale,
                     const Caller& caller) {
  const auto ends_times = [&](double factor, const ViewRef& field, int of_type) {
    Value value = make_read(field);
    for (int axis = 0; const Line& line : lines) {
      const Value cell = make_coordinate(field, axis++);
      const Value is_first = cell == 0, is_last = cell == line.n - 1;
      if (line.type == of_type)
        value = choose(line.is_sine ? is_last : is_first, value * factor, value);
      if (line.type == 1 && !line.is_sine)
        value = choose(is_first | is_last, value * factor, value);
    }
    return value.node();
  };
  for (Line& line : lines) line.type = line.type == 2 || line.type == 3 ? 5 - line.type : line.type;
  transform_lines(to, ends_times(2, from, 3), lines, scale, caller);
  assign(to, ends_times(0.5, to, 2), caller.where);
}

}  // namespace
}  // namespace transforms

void submit_symmetric_transform(Symmetry symmetry, Direction direction, const ViewRef& result,
                                const NodeRef& values, int type, Where where) {
  using namespace transforms;
  const bool is_sine = symmetry == Symmetry::sine, is_inverse = direction == Direction::inverse;
  constexpr std::array names{"cosine_transform", "inverse_cosine_transform", "sine_transform",
                             "inverse_sine_transform"};
  const Caller caller{names[2 * is_sine + is_inverse], where};
  const Shape& shape = live(result, where).shape;
  check_transform({result}, {values}, shape, caller);
  if (type < 1 || type > 4) fail(where, "{} has the types 1 to 4, not {}", caller.name, type);
  if (shape.cells() == 0) return;
  if (type == 1 && !is_sine && std::ranges::min(shape.used()) < 2) {
    fail(where, "{} of type 1 needs two cells along each axis, unlike {}", caller.name,
         describe(*result));
  }
  // Types 2 and 3 undo each other, and the other two themselves.
  if (is_inverse && (type == 2 || type == 3)) type = 5 - type;
  std::vector<Line> lines;
  double scale = 1;
  for (const std::int64_t extent : shape.used()) {
    lines.push_back({is_sine, type, extent, values->type});
    if (is_inverse) scale /= static_cast<double>(lines.back().gain());
  }
  const auto apply = [=](const Substitute::Application& map) {
    if (map.is_transposed) return transpose_lines(map.to[0], map.from[0], lines, scale, caller);
    transform_lines(map.to[0], make_read(map.from[0]), lines, scale, caller);
  };
  record_with({{result}, {values}, apply, shape},
              [&] { transform_lines(result, values, lines, scale, caller); });
}

}  // namespace heddle::detail
